// The form for one site, which is graded again on every change.
import { attempt, draftOf, keepDraft, oneAtATime, send } from "./requests.js";

const RETRY_MS = 1000;
const form = document.querySelector("#site");
const panel = document.querySelector(".answer");
const fields = [...form.querySelectorAll("[data-factor]")];
const markOf = (field) => field.parentNode.querySelector(".filled");
const isTypical = (field) => !markOf(field).hidden;

function show(html) {
  const parts = new DOMParser().parseFromString(html, "text/html");
  for (const place of document.querySelectorAll("#answer, [id^=band-], [id^=fault-]")) {
    place.replaceChildren(...(parts.getElementById(place.id)?.childNodes ?? []));
  }
  for (const sweep of form.querySelectorAll(".sweep")) {
    const band = parts.getElementById(sweep.querySelector(".band").id);
    moveSlider(sweep, { ...sweep.dataset, ...band?.dataset });
  }
  uncoverFocus();
}

/** The band runs on to a typed value that lies beyond the past sites. */
function moveSlider(sweep, { low, high, marker }) {
  const slider = sweep.querySelector("input");
  Object.assign(slider, { min: low, max: high });
  if (marker && !slider.matches(":active")) slider.value = marker;
  slider.classList.toggle("unset", !marker);
  sweep.firstElementChild.textContent = Number(Number(low).toPrecision(4));
  sweep.lastElementChild.textContent = Number(Number(high).toPrecision(4));
}

/** On a phone the grade is pinned to the foot of the screen. Keep the input in focus above it. */
function uncoverFocus() {
  const pinned = panel.querySelector(".pinned");
  const height = pinned && getComputedStyle(pinned).position === "sticky" ? pinned.offsetHeight : 0;
  document.documentElement.style.scrollPaddingBottom = `${height + 16}px`;
  const focused = document.activeElement;
  if (height && !focused.matches("[type=range]:active")) {
    focused.closest(".factor")?.scrollIntoView({ block: "nearest" });
  }
}

const grade = oneAtATime(() =>
  attempt(panel, async () => {
    const values = Object.fromEntries(fields.map((field) => [field.dataset.factor, field.value]));
    const isAssumed = fields.some(isTypical);
    const isEmpty = fields.every((field) => !field.value);
    document.querySelector("#invitation").hidden = !isEmpty;
    let html = "";
    try {
      if (!isEmpty) html = await (await send(form.action, values)).text();
    } catch (refusal) {
      if (refusal.unanswered) setTimeout(grade, RETRY_MS);
      throw refusal;
    } finally {
      show(html); // A grade must not outlive the values that it was given for.
      document.querySelector("#assumed").hidden = !html || !isAssumed;
    }
  }),
);

function changed() {
  const entries = fields.map((field) => [field.dataset.factor, [field.value, isTypical(field)]]);
  keepDraft(form, Object.fromEntries(entries));
  grade();
}

/** `entryOf` gives a field's value, and whether that is a typical one and no measurement. */
function fill(entryOf) {
  for (const field of fields) {
    const [value, typical] = entryOf(field);
    field.value = value;
    markOf(field).hidden = !(typical && value);
  }
}

/** A slider's value, to about a thousandth of its range and never beyond that range. */
function rounded({ value, min, max }) {
  const step = 10 ** Math.floor(Math.log10((max - min) / 100));
  const near = Number((Math.round(value / step) * step).toPrecision(12));
  return Math.min(Math.max(near, min), max);
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  const field = target.closest(".factor").querySelector("[data-factor]");
  markOf(field).hidden = true;
  if (target.type === "range") field.value = rounded(target);
  changed();
});
form.addEventListener("focusin", uncoverFocus);
form.querySelector("#typical").addEventListener("click", () => {
  fill((field) => (field.value ? [field.value, isTypical(field)] : [field.dataset.typical, true]));
  changed();
});
form.querySelector("#clear").addEventListener("click", () => {
  fill(() => [""]);
  changed();
});

const earlier = new Map(Object.entries(draftOf(form)));
const wasTypedEarly = fields.some((field) => field.value); // Before this script ran.
fill((field) => (field.value ? [field.value] : (earlier.get(field.dataset.factor) ?? [""])));
(wasTypedEarly ? changed : grade)();
