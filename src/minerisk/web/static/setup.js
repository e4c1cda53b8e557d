// The page that sets up a table and trains on it.
import { attempt, oneAtATime, send } from "./requests.js";

const form = document.querySelector("#setup");
const choices = document.querySelector("#choices");
const panel = document.querySelector("#train");
const [start, cancel, bar, status] = ["#start", "#cancel", "progress", "[role=status]"].map(
  (selector) => panel.querySelector(selector),
);
const warning = panel.querySelector(".callout");
const training = `${form.action}/training`;

function chosen() {
  const data = new FormData(form);
  const uses = [...form.querySelectorAll("[data-column]")].filter((select) => select.value);
  return {
    ...Object.fromEntries(data),
    grades: data.getAll("grades"),
    uses: Object.fromEntries(uses.map((select) => [select.dataset.column, select.value])),
  };
}

let saving;
let isOutdated = false;
/** Give the app the choices, and draw them again if one of them changes what is shown. */
const save = oneAtATime(async (isStale) => {
  const html = await (await send(form.action, chosen())).text();
  if (isStale() || !isOutdated) return;
  isOutdated = false;
  const focused = document.activeElement.id;
  const open = [...choices.querySelectorAll("details[open]")].map((details) => details.id);
  const typed = [...choices.querySelectorAll("[data-training]")];
  choices.innerHTML = html;
  for (const id of open) document.getElementById(id).open = true;
  for (const field of typed) document.getElementById(field.id).replaceWith(field);
  document.getElementById(focused)?.focus({ preventScroll: true });
});

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("change", ({ target }) => {
  if (target.matches("[data-training]")) return;
  // An order that was confirmed for one column says nothing of another.
  if (target.matches("#target, #preset, #reading *")) choices.querySelector("#order")?.remove();
  isOutdated = true;
  saving = attempt(panel, save);
});

form.addEventListener("click", ({ target }) => {
  if (!target.dataset.move) return;
  const item = target.closest("li");
  const edges = [...item.parentNode.children].map((each) => each.style.cssText);
  if (target.dataset.move === "up") item.previousElementSibling?.before(item);
  else item.nextElementSibling?.after(item);
  [...item.parentNode.children].forEach((each, place) => (each.style.cssText = edges[place]));
  form.elements.confirmed.checked = false;
  target.focus();
  saving = attempt(panel, save); // Or a reload would bring the earlier order back, confirmed.
});

function showRunning(running) {
  choices.disabled = start.hidden = running;
  cancel.hidden = bar.hidden = !running;
}

async function follow() {
  showRunning(true);
  try {
    for (;;) {
      const run = await (await send(training, undefined, "GET")).json();
      status.textContent = run.state === "failed" ? "" : run.message;
      warning.textContent = run.state === "running" ? run.warning : "";
      if (run.share) bar.value = run.share;
      else bar.removeAttribute("value");
      if (run.state === "failed") throw new Error(run.message);
      if (run.next) location.href = run.next;
      if (run.state !== "running") return;
      await new Promise((wake) => setTimeout(wake, 250));
    }
  } finally {
    showRunning(false);
  }
}

start.addEventListener("click", async () => {
  start.disabled = true;
  await saving;
  for (const field of form.querySelectorAll("details :invalid")) field.closest("details").open = true;
  if (form.reportValidity()) {
    // Without a confirmed order the app refuses, and says so where the order is set.
    const unconfirmed = !chosen().confirmed && choices.querySelector("#grades:not([hidden])");
    await attempt(unconfirmed || panel, async () => {
      await send(training, chosen());
      await follow();
    });
  }
  start.disabled = false;
});
cancel.addEventListener("click", () => send(training, undefined, "DELETE").catch(() => null));
if ("running" in panel.dataset) attempt(panel, follow);
