// The form for one site, which is graded again on every change.
import { attempt, oneAtATime, send } from "./requests.js";

const form = document.querySelector("#site");
const panel = document.querySelector(".answer");
const fields = [...form.querySelectorAll("[data-factor]")];
const sliderOf = (field) => field.parentNode.querySelector("[type=range]");
const markOf = (field) => field.parentNode.querySelector(".filled");
const isTypical = (field) => !markOf(field).hidden;

function show(html) {
  const parts = new DOMParser().parseFromString(html, "text/html");
  for (const place of document.querySelectorAll("#answer, [id^=band-], [id^=fault-]")) {
    place.replaceChildren(...(parts.getElementById(place.id)?.childNodes ?? []));
  }
}

const grade = oneAtATime(() =>
  attempt(panel, async () => {
    const values = Object.fromEntries(fields.map((field) => [field.dataset.factor, field.value]));
    const kept = fields.map((field) => [field.dataset.factor, [field.value, isTypical(field)]]);
    sessionStorage.setItem(form.action, JSON.stringify(kept));
    const isEmpty = fields.every((field) => !field.value);
    document.querySelector("#invitation").hidden = !isEmpty;
    let html = "";
    try {
      if (!isEmpty) html = await (await send(form.action, values)).text();
    } finally {
      show(html); // A grade must not outlive the values that it was given for.
      document.querySelector("#assumed").hidden = !html || !kept.some(([, [, typical]]) => typical);
    }
  }),
);

function moveSlider(field) {
  const slider = sliderOf(field);
  if (!slider) return;
  const isNumber = field.value.trim() !== "" && Number.isFinite(Number(field.value));
  slider.classList.toggle("unset", !isNumber);
  if (isNumber) slider.value = Number(field.value);
}

/** `entryOf` gives a field's value, and whether that is a typical one and no measurement. */
function fill(entryOf) {
  for (const field of fields) {
    const [value, typical] = entryOf(field);
    field.value = value;
    markOf(field).hidden = !(typical && value);
    moveSlider(field);
  }
  grade();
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
  if (target.type === "range") {
    field.value = rounded(target);
    target.classList.remove("unset");
  } else moveSlider(field);
  grade();
});
form.querySelector("#typical").addEventListener("click", () =>
  fill((field) => (field.value ? [field.value, isTypical(field)] : [field.dataset.typical, true])),
);
form.querySelector("#clear").addEventListener("click", () => fill(() => [""]));

const earlier = new Map(JSON.parse(sessionStorage.getItem(form.action)));
fill((field) => earlier.get(field.dataset.factor) ?? [""]);
