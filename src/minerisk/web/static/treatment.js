// What would make the site safer. It is asked for apart from the grade, which must not wait for it.
import { attempt, draftOf, keepDraft, oneAtATime, send } from "./requests.js";

const PAUSE_MS = 250;
const site = document.querySelector("#site");
const form = document.querySelector("#treatment");
const plan = form.querySelector("#plan");
const goal = form.querySelector("#goal");
const boxes = [...form.querySelectorAll("[type=checkbox]")];
const choices = () => ({
  change: boxes.filter((box) => box.checked).map((box) => box.value),
  to: goal.value,
});

let edits = 0;
let timer;

const treat = oneAtATime(() =>
  attempt(plan.parentNode, async () => {
    const fields = [...site.querySelectorAll("[data-factor]")];
    const values = Object.fromEntries(fields.map((field) => [field.dataset.factor, field.value]));
    const [asked, before] = [choices(), edits];
    if (!asked.change.length || fields.every((field) => !field.value)) return;
    const html = await (await send(form.action, { values, ...asked })).text();
    const page = new DOMParser().parseFromString(html, "text/html");
    if (edits === before) plan.replaceChildren(...page.body.childNodes);
  }),
);

/** A plan must not outlive the values that it was made for. */
function changed() {
  edits += 1;
  plan.replaceChildren();
  clearTimeout(timer);
  timer = setTimeout(treat, PAUSE_MS);
}

site.addEventListener("input", changed);
for (const button of site.querySelectorAll("button")) button.addEventListener("click", changed);
form.addEventListener("input", () => {
  const ticks = boxes.map((box) => [`change ${box.value}`, box.checked]);
  keepDraft(form, { to: goal.value, ...Object.fromEntries(ticks) });
  changed();
});

const earlier = draftOf(form);
for (const box of boxes) box.checked = earlier[`change ${box.value}`] ?? box.checked;
goal.value = earlier.to ?? "";
changed();
