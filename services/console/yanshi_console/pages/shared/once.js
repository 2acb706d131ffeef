// An impatient hand sends a form once. The second answer would hide the first, and call a draft
// that did go out refused.

const PATIENCE_MS = 10_000;
let sentAt = new WeakMap();

addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

// On the window, so that forms which a script sends have been taken by now.
addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
  if (Date.now() - sentAt.get(event.target) < PATIENCE_MS) event.preventDefault();
  else sentAt.set(event.target, Date.now());
});

addEventListener("pageshow", () => (sentAt = new WeakMap()));

// A refused form comes back at its action's address, where Reload and Back would send it again.
const { standsFor } = document.querySelector("main").dataset;
if (standsFor) history.replaceState(null, "", standsFor);
