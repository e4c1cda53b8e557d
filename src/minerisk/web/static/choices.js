// A form with data-choices gives the app each choice as it is made, and is then drawn again.
import { keep, refresh } from "./requests.js";

const form = document.querySelector("[data-choices]");
let waiting = 0;

async function choose(changes, typedIn = null) {
  form.ariaBusy = String(++waiting > 0);
  try {
    await keep(form.dataset.choices, changes, typedIn);
    if (!typedIn) await refresh();
  } catch (refusal) {
    if (refusal.unanswered) return; // It is sent when the app answers again.
    await refresh().catch(() => null); // The form must not show a choice that was not kept.
    const error = [...form.querySelectorAll(".error")].at(-1);
    if (error) error.textContent = refusal.message;
  } finally {
    form.ariaBusy = String(--waiting > 0);
  }
}

/** The order on the screen, with the grade column and the preset that it was drawn for. */
function chooseOrder() {
  const order = form.querySelector("#order");
  const grades = [...order.querySelectorAll("[data-grade]")].map((item) => item.dataset.grade);
  choose({ ...order.dataset, grades, confirmed: form.elements.confirmed.checked });
}

const isTyped = (field) => field.matches("textarea, input:not([type=checkbox], [type=radio])");

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target: field }) => {
  if (field.name && isTyped(field)) choose({ [field.name]: field.value }, field.name);
});
form.addEventListener("change", ({ target: field }) => {
  if (!field.name || isTyped(field)) return;
  if (field.name === "confirmed") return chooseOrder();
  // An order that was drawn for one column says nothing of another.
  if (["target", "preset"].includes(field.name)) form.querySelector("#order")?.remove();
  const value = field.type === "checkbox" ? field.checked !== "opposite" in field.dataset : field.value;
  choose({ [field.name]: "key" in field.dataset ? { [field.dataset.key]: value } : value });
});

form.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.choose) choose(JSON.parse(button.dataset.choose));
  if (button?.dataset.move) {
    const item = button.closest("li");
    const edges = [...item.parentNode.children].map((each) => each.style.cssText);
    if (button.dataset.move === "up") item.previousElementSibling?.before(item);
    else item.nextElementSibling?.after(item);
    [...item.parentNode.children].forEach((each, place) => (each.style.cssText = edges[place]));
    form.elements.confirmed.checked = false;
    button.focus();
    chooseOrder();
  }
  if (button?.closest("#train > .actions")) {
    for (const field of form.querySelectorAll("details :invalid")) field.closest("details").open = true;
    if (!form.reportValidity()) event.preventDefault();
    // The app will refuse, so show where that is settled.
    else if (!form.elements.confirmed?.checked) form.querySelector("#grade-step").scrollIntoView();
  }
});

function isChanged(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  if (!field.options) return isTyped(field) && field.value !== field.defaultValue;
  const drawn = [...field.options].findIndex((option) => option.defaultSelected);
  return field.options.length > 0 && field.selectedIndex !== Math.max(drawn, 0);
}

// On a slow computer, a choice can be made before this script runs.
for (const field of [...form.querySelectorAll("[name]")].filter(isChanged)) {
  for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
}

// Another tab may have changed the choices meanwhile.
document.addEventListener("visibilitychange", () => document.hidden || refresh().catch(() => null));
