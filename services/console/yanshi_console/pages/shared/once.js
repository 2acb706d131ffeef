// A second tap does nothing: not on the same form, and not on a button that has just moved
// under the finger because the page was loaded again or updated itself.

const PATIENCE_MS = 10_000;
const SECOND_TAP_MS = 1000;
const AFTER_A_MOVE_MS = 500;
let sentAt = new WeakMap();

function ignoreTaps(element, ms) {
  element.classList.add("settling");
  setTimeout(() => element.classList.remove("settling"), ms);
}

addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

// On the window, so that forms which a script sends have been taken by now.
addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
  if (Date.now() - sentAt.get(event.target) < PATIENCE_MS) return event.preventDefault();
  sentAt.set(event.target, Date.now());
  sessionStorage.setItem("sent-at", Date.now());
});

addEventListener("pageshow", () => (sentAt = new WeakMap()));
addEventListener("live", ({ target }) => ignoreTaps(target, SECOND_TAP_MS));

const main = document.querySelector("main");
const lastSent = sessionStorage.getItem("sent-at");
sessionStorage.removeItem("sent-at");
if (lastSent) ignoreTaps(main, Math.max(AFTER_A_MOVE_MS, SECOND_TAP_MS - (Date.now() - lastSent)));

// A refused form comes back at its action's address, where Reload and Back would send it again.
if (main.dataset.standsFor) history.replaceState(null, "", main.dataset.standsFor);
