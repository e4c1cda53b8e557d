// Adding a model loads the page again. What was typed comes back, but never a password.
const form = document.querySelector("#setup");
const fields = [...form.elements].filter((field) => field.name && field.type !== "password");
const kept = JSON.parse(sessionStorage.getItem("control-setup")) ?? {};
const added = `kept ${new URLSearchParams(location.search).get("added")}`;
const property = (field) => (field.type === "checkbox" ? "checked" : "value");

for (const field of fields.filter(({ name }) => Object.hasOwn(kept, name) && name !== added)) {
  field[property(field)] = kept[field.name];
}
form.addEventListener("input", () => {
  const safe = fields.filter((field) => !/:.*@/.test(field.value));
  const values = Object.fromEntries(safe.map((field) => [field.name, field[property(field)]]));
  sessionStorage.setItem("control-setup", JSON.stringify(values));
});
form.addEventListener("submit", () => sessionStorage.removeItem("control-setup"));
