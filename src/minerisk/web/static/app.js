// What every page may have. Listeners are on the document, since parts of a page are redrawn.
//   <input data-upload="/address">   sends the chosen file
//   <button data-post="/address">    with data-method, data-confirm, and data-stay to stay here
//   <form data-send="/address">      sends its named fields as JSON; data-draft keeps them till then
// The reply {"next": "/address"} leads on. An empty one reloads the page.
import { attempt, draftOf, flush, keepDraft, refresh, send, unsent } from "./requests.js";

const RUNNING_MS = 400;
const IDLE_MS = 3000;
const partOf = (element) => element.closest("li, section, #job, form") ?? document.querySelector("main");

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

async function follow(response) {
  const next = response.status === 204 ? null : (await response.json()).next;
  if (next && next !== location.pathname + location.search) location.href = next;
  else location.reload();
}

on("change", "[data-upload]", (input) => {
  const [file] = input.files;
  input.value = ""; // So that the same file can be chosen again once it is corrected.
  if (!file) return;
  attempt(partOf(input), async () => {
    input.closest(".drop")?.querySelector("output").replaceChildren(file.name);
    if (file.size > Number(input.dataset.limit)) throw new Error(input.dataset.tooLarge);
    const address = new URL(input.dataset.upload, location);
    address.searchParams.set("name", file.name);
    await flush();
    await follow(await send(address, file));
  });
});
// On a slow computer, a file can be chosen before this script runs.
for (const input of document.querySelectorAll("[data-upload]")) {
  if (input.files.length) input.dispatchEvent(new Event("change", { bubbles: true }));
}
// The input lies over the whole zone, so a dropped file arrives as a change too.
for (const type of ["dragenter", "dragleave", "drop"]) {
  on(type, ".drop", (zone) => zone.classList.toggle("over", type === "dragenter"));
}

let isPosting = false;
on("click", "[data-post]", async (button, event) => {
  const { post, method, confirm: question, stay } = button.dataset;
  if (isPosting || event.detail > 1 || event.defaultPrevented) return; // A double click is one.
  if (question && !confirm(question)) return;
  isPosting = true;
  await attempt(partOf(button), async () => {
    await flush();
    const response = await send(post, undefined, method);
    await (stay === undefined ? follow(response) : showJob(true));
  });
  isPosting = false;
});

const namedFields = (form) => [...form.elements].filter((field) => field.name && field.type !== "file");
function valuesOf(form) {
  const fields = namedFields(form).filter((field) => field.type !== "radio" || field.checked);
  return Object.fromEntries(
    fields.map((field) => [field.name, field.type === "checkbox" ? field.checked : field.value]),
  );
}

on("submit", "[data-send]", (form, event) => {
  event.preventDefault();
  const part = form.querySelector("section") ?? form;
  if (part.ariaBusy === "true") return;
  attempt(part, async () => {
    const response = await send(form.dataset.send, valuesOf(form));
    if (form.dataset.draft) await keepDraft(form, {});
    await follow(response);
  });
});
on("input", "[data-send][data-draft]", (form) => keepDraft(form, valuesOf(form)));
for (const form of document.querySelectorAll("[data-send][data-draft]")) {
  const kept = draftOf(form);
  for (const field of namedFields(form).filter(({ name }) => Object.hasOwn(kept, name))) {
    if (field.type === "checkbox") field.checked = kept[field.name];
    else if (field.type === "radio") field.checked = kept[field.name] === field.value;
    else field.value = kept[field.name];
  }
}

on("click", "[data-lang]", (button) => {
  document.cookie = `minerisk-lang=${button.dataset.lang}; path=/; max-age=31536000; samesite=lax`;
  location.reload();
});

function showAlarm(text) {
  const bar = document.querySelector("#alarm-bar");
  if (bar.textContent !== text) Object.assign(bar, { textContent: text, hidden: !text });
}

let timer;
let hasQuit = false;
/** Keep the state of the last training true on this page, and send any choice that still waits. */
async function showJob(redraw = false) {
  let job = {};
  try {
    const mustRedraw = redraw || unsent().length > 0;
    const followed = document.querySelector(".job.running[data-follow]")?.dataset.job;
    job = await (await send("/job", undefined, "GET")).json();
    showAlarm(job.alarm ?? "");
    const state = job.state ? `${job.id} ${job.state}` : "";
    if (job.state === "done" && followed === String(job.id)) location.href = `/results/${job.id}`;
    else if (mustRedraw || state !== document.querySelector("#job").dataset.state) await refresh();
    for (const shown of document.querySelectorAll(`.job.running[data-job="${job.id}"]`)) {
      if (job.state !== "running") break;
      shown.querySelector("[data-message]").textContent = job.message;
      shown.querySelector("[data-warning]").textContent = job.warning;
      if (job.share) shown.querySelector("progress").value = job.share;
    }
  } catch (refusal) {
    document.querySelector("#offline").hidden = hasQuit || !refusal.unanswered;
  }
  clearTimeout(timer);
  const isUrgent = document.querySelector(".job.running, #offline:not([hidden])");
  if (!hasQuit) timer = setTimeout(showJob, isUrgent ? RUNNING_MS : IDLE_MS);
}

on("click", "#quit", async (button) => {
  if (!confirm(button.dataset.question)) return;
  hasQuit = true;
  clearTimeout(timer);
  await flush().then(() => send("/quit")).catch(() => null);
  const farewell = document.createElement("h1");
  farewell.className = "title";
  farewell.textContent = button.dataset.farewell;
  document.querySelector("main").replaceChildren(farewell);
});

// The token must not stay in the address bar, where it would be copied or bookmarked.
const here = new URL(location);
if (here.searchParams.has("token")) {
  here.searchParams.delete("token");
  history.replaceState(null, "", here);
}
// Back may bring a page from the browser's memory, with choices that have changed since.
addEventListener("pageshow", (event) => event.persisted && location.reload());
if (document.querySelector("#job")) showJob();
