// Talking to the app: requests, choices that wait until it has them, and redrawing a page.

const KEEPALIVE_BYTES = 30_000;

/** Send a file or JSON to the app. A refusal is thrown, as a sentence for the user. */
export async function send(address, body, method = "POST") {
  const isFile = body instanceof File;
  const content = isFile ? body : JSON.stringify(body);
  const response = await fetch(address, {
    method,
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: content,
    keepalive: content?.length < KEEPALIVE_BYTES / 3, // It then outlives the page.
  }).catch(() => null);
  if (response?.ok) {
    document.querySelector("#offline").hidden = true;
    return response;
  }
  // The same address then shows the sign-in page, and comes back after it.
  if (response?.status === 401 && address !== "/sign-in") location.reload();
  const refusal = await response?.json().catch(() => null);
  const error = new Error(refusal?.detail ?? document.body.dataset.unreachable);
  error.unanswered = !refusal || response.status === 401;
  error.controls = refusal?.controls ?? [];
  throw error;
}

/** Do some work for a part of the page, and show any refusal in that part. */
export async function attempt(part, work) {
  const error = part.querySelector(":scope > .error") ?? document.createElement("p");
  error.textContent = "";
  part.ariaBusy = "true";
  try {
    await work();
  } catch (refusal) {
    Object.assign(error, { className: "error", role: "alert", textContent: refusal.message });
    if (!error.isConnected) part.append(error);
    for (const name of refusal.controls ?? []) {
      document.getElementsByName(name)[0]?.closest("details")?.setAttribute("open", "");
    }
    error.scrollIntoView({ block: "nearest" });
  } finally {
    part.ariaBusy = "false";
  }
}

/** Wrap `work` so that calls never overlap, and the last run sees the last change. */
export function oneAtATime(work) {
  let running = null;
  let again = false;
  const repeat = async () => {
    try {
      do {
        again = false;
        await work(() => again);
      } while (again);
    } finally {
      running = null;
    }
  };
  return () => {
    again = true;
    return (running ??= Promise.resolve().then(repeat));
  };
}

// Choices wait in the tab's storage until the app has them. So they survive a reload that comes
// at once, a lost network and a restart.
const queueName = `unsent-${document.body.dataset.register}`;
export const unsent = () => JSON.parse(sessionStorage.getItem(queueName)) ?? [];
const store = (queue) => sessionStorage.setItem(queueName, JSON.stringify(queue));
let changes = 0;

export const flush = oneAtATime(async () => {
  while (unsent().length) {
    const { address, body } = unsent()[0];
    try {
      await send(address, body);
    } catch (refusal) {
      if (refusal.unanswered) document.querySelector("#offline").hidden = false;
      else store(unsent().slice(1));
      throw refusal;
    }
    store(unsent().slice(1));
  }
});

/** Queue a change. It replaces the last one, if that has the same `topic` and is not on its way. */
export function keep(address, body, topic = null) {
  const queue = unsent();
  const last = queue.length > 1 && queue.at(-1);
  if (topic && last.topic === topic && last.address === address) queue.pop();
  store([...queue, { address, body, topic }]);
  changes += 1;
  return flush();
}

/** Make `own` like `fresh` in place, so that focus, open lists and open details stay. */
function morph(own, fresh) {
  if (own.nodeName !== fresh.nodeName || own.id !== fresh.id) return own.replaceWith(fresh);
  if (own.nodeType !== Node.ELEMENT_NODE) {
    if (own.nodeValue !== fresh.nodeValue) own.nodeValue = fresh.nodeValue;
    return;
  }
  const { value, checked } = fresh;
  for (const name of own.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !["open", "aria-busy"].includes(name)) own.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (own.getAttribute(name) !== value) own.setAttribute(name, value);
  }
  const [olds, news] = [[...own.childNodes], [...fresh.childNodes]];
  news.forEach((node, place) => (olds[place] ? morph(olds[place], node) : own.append(node)));
  for (const node of olds.slice(news.length)) node.remove();
  const isTyping = own === document.activeElement && own.matches("input");
  if (own.matches("[type=checkbox], [type=radio]")) own.checked = checked;
  else if (own.matches("select, input:not([type=file])") && !isTyping && own.value !== value) {
    own.value = value;
  }
}

/** Draw the parts of the page that are marked data-live again, as the app now has them. */
export const refresh = oneAtATime(async () => {
  let before, html;
  do {
    await flush();
    before = changes;
    html = await (await send(location.pathname + location.search, undefined, "GET")).text();
  } while (before !== changes);
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const part of document.querySelectorAll("[data-live][id]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) morph(part, fresh);
  }
});

/** What was last typed into a form that has data-draft. */
export function draftOf(form) {
  const waiting = unsent().findLast(({ address }) => address === draftAddress(form));
  return waiting?.body ?? JSON.parse(form.dataset.kept);
}

export const keepDraft = (form, fields) => keep(draftAddress(form), fields, "draft").catch(() => null);
const draftAddress = (form) => `/drafts/${encodeURIComponent(form.dataset.draft)}`;
