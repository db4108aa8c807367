// Steering without leaving the page, so that the keyboard's focus and the scroll stay put.

import { refresh } from "./live.js";

let sending = false;

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!("steers" in form.dataset)) return;
  event.preventDefault();
  if (sending || submitter?.ariaDisabled === "true" || document.querySelector("#pending[data-again]")) return;
  sending = true;
  const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new FormData(form, submitter);
  // A form in a live part has no token of its own, as that would differ at every look.
  body.set("csrfmiddlewaretoken", document.getElementById("steer").elements.csrfmiddlewaretoken.value);
  const page = await refresh(new Request(address, { method: "POST", body }));
  sending = false;
  const refusal = page ? page.querySelector("main > .notice.error:not([data-refusal])") : "The server did not answer. Try again.";
  const place = (form.closest("section") ?? document).querySelector("[data-refusal]") ?? document.querySelector("[data-refusal]");
  for (const each of document.querySelectorAll("[data-refusal]")) each.hidden = !refusal || each !== place;
  place.textContent = refusal?.textContent ?? refusal;
  if (refusal) place.scrollIntoView({ block: "nearest" });
});

// The second half of a double click would act on whatever has taken the button's place.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form?.hasAttribute("data-steers")) event.preventDefault();
});
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

// A button that has done its work may be gone, and the focus with it.
let home;
addEventListener("replacing", ({ target }) => {
  if (target.contains(document.activeElement)) home = target.id;
});
addEventListener("refreshed", () => {
  const part = document.getElementById(home);
  home = undefined;
  if (!part || document.activeElement !== document.body) return;
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
});

// On a small screen the formula is not pinned, so what an edit came to would go unseen.
let edited = document.getElementById("edited");
addEventListener("refreshed", () => {
  if (!edited || edited.isConnected) return;
  edited = document.getElementById("edited");
  edited.scrollIntoView({ block: "nearest" });
});
