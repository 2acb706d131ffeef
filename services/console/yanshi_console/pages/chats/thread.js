// The scroller starts at its end by CSS. This moves it to a chosen line, or to a later page's start.
const scroller = document.querySelector(".scroller");
const chosen = scroller.querySelector(".chosen");

if (chosen) {
  const [line, frame] = [chosen, scroller].map((each) => each.getBoundingClientRect());
  scroller.scrollTop += line.top - frame.top - frame.height / 3;
} else if (new URLSearchParams(location.search).has("after")) {
  scroller.scrollTop = -scroller.scrollHeight;
}
