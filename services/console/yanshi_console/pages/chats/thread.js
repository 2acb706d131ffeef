// The scroller starts at its end by CSS. This moves it to a chosen line, or to a later page's start.
const scroller = document.querySelector(".scroller");
const chosen = scroller.querySelector(".chosen");

if (chosen) {
  const [line, frame] = [chosen, scroller].map((each) => each.getBoundingClientRect());
  scroller.scrollTop += line.top - frame.top - frame.height / 3;
} else if (new URLSearchParams(location.search).has("after")) {
  scroller.scrollTop = -scroller.scrollHeight;
}

// A reader who has scrolled up keeps the line that they are at when new ones come.
let place = null;

scroller.addEventListener("beforelive", () => {
  const { top } = scroller.getBoundingClientRect();
  const lines = [...scroller.querySelectorAll("[data-message]")];
  const line = scroller.scrollTop < -8 && lines.find((each) => each.getBoundingClientRect().bottom > top);
  place = line && { id: line.dataset.message, top: line.getBoundingClientRect().top, lines };
});

scroller.addEventListener("live", ({ target }) => {
  if (!place) return;
  const find = (id) => target.querySelector(`[data-message="${CSS.escape(id)}"]`);
  if (!find(place.id)) {
    // The page holds only the latest lines, so those that dropped out are put back.
    const kept = place.lines.findIndex((each) => find(each.dataset.message));
    target.querySelector("[data-message]").before(...place.lines.slice(0, kept < 0 ? undefined : kept));
  }
  scroller.scrollTop += find(place.id).getBoundingClientRect().top - place.top;
});
