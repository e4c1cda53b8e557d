// What the register's pages share.
import { attempt, refresh, send } from "../requests.js";

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-filters] select")) target.form.requestSubmit();
  // A survey's date decides whether it is refused.
  if (target.matches("[data-choices] [type=date]")) refresh().catch(() => null);
});

// A part with data-later is shown at once, and replaced when its slow cells are ready.
for (const part of document.querySelectorAll("[data-later]")) {
  attempt(part, async () => {
    const html = await (await send(part.dataset.later, undefined, "GET")).text();
    part.replaceWith(new DOMParser().parseFromString(html, "text/html").getElementById(part.id) ?? "");
  });
}
