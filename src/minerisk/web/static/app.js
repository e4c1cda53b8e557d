// What every page may have: uploads, the demo buttons, the language, signing in and quitting.
import { attempt, send } from "./requests.js";

async function goOn(address, body) {
  location.href = (await (await send(address, body)).json()).next;
}

for (const input of document.querySelectorAll("[data-upload]")) {
  const zone = input.closest(".drop");
  const section = input.closest("section");
  let file;
  const upload = () =>
    attempt(section, async () => {
      zone.querySelector("output").textContent = file.name;
      if (file.size > Number(input.dataset.limit)) throw new Error(input.dataset.tooLarge);
      const query = new URLSearchParams({ name: file.name });
      for (const field of section.querySelectorAll("[name]")) query.set(field.name, field.value);
      await goOn(`${input.dataset.upload}?${query}`, file);
    });
  // The input lies over the whole zone, so a dropped file arrives as a change too.
  section.addEventListener("change", () => {
    file = input.files[0] ?? file;
    input.value = ""; // So that the same file can be chosen again once it is corrected.
    if (file) upload();
  });
  for (const type of ["dragenter", "dragleave", "drop"]) {
    input.addEventListener(type, () => zone.classList.toggle("over", type === "dragenter"));
  }
}

for (const button of document.querySelectorAll("[data-post]")) {
  button.addEventListener("click", () =>
    attempt(button.closest("section"), () => goOn(button.dataset.post)),
  );
}

for (const button of document.querySelectorAll("[data-lang]")) {
  button.addEventListener("click", () => {
    document.cookie = `minerisk-lang=${button.dataset.lang}; path=/; samesite=strict`;
    location.reload();
  });
}

document.querySelector("#sign-in")?.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(event.target.querySelector("section"), async () => {
    await send("/sign-in", { token: event.target.elements.token.value });
    location.reload();
  });
});

const quit = document.querySelector("#quit");
if (quit) {
  const presence = setInterval(() => send("/presence").catch(() => null), 60_000);
  quit.addEventListener("click", async () => {
    if (!confirm(quit.dataset.question)) return;
    clearInterval(presence);
    await send("/quit").catch(() => null);
    const farewell = document.createElement("h1");
    farewell.className = "title";
    farewell.textContent = quit.dataset.farewell;
    document.querySelector("main").replaceChildren(farewell);
  });
}
