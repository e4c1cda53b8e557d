/** Send a file or JSON to the app. A refusal is thrown, as a sentence for the user. */
export async function send(address, body, method = "POST") {
  const isFile = body instanceof File;
  const response = await fetch(address, {
    method,
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  }).catch(() => null);
  if (response?.ok) return response;
  const refusal = await response?.json().catch(() => null);
  throw new Error(refusal?.detail ?? document.body.dataset.unreachable);
}

/** Do some work for a section of the page, and show any refusal in that section. */
export async function attempt(section, work) {
  const error = section.querySelector(":scope > .error");
  error.textContent = "";
  section.ariaBusy = "true";
  try {
    await work();
  } catch (refusal) {
    error.textContent = refusal.message;
    error.scrollIntoView({ block: "nearest" });
  } finally {
    section.ariaBusy = "false";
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
    return (running ??= repeat());
  };
}
