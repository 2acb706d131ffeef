// One answer covers a stretch of the archive. This goes on until it has a pageful, or the end.
const hits = document.getElementById("hits");
const progress = document.getElementById("progress");
let isGoing = false;

async function goOn(wanted) {
  if (isGoing) return;
  isGoing = true;
  let next;
  while (hits.children.length < wanted && (next = progress.querySelector("[rel=next]"))) {
    const html = await fetch(next.href).then((answer) => answer.text(), () => "");
    const page = new DOMParser().parseFromString(html, "text/html");
    // That address shows by itself what went wrong.
    if (!page.getElementById("hits")) return location.assign(next.href);
    hits.append(...page.getElementById("hits").children);
    progress.replaceChildren(...page.getElementById("progress").childNodes);
  }
  const end = progress.querySelector("[data-none]");
  const isWhole = !new URLSearchParams(location.search).has("cursor");
  if (end && isWhole && !hits.children.length) end.textContent = end.dataset.none;
  isGoing = false;
}

if (hits) {
  const enough = Number(hits.dataset.enough);
  progress.addEventListener("click", (event) => {
    if (!event.target.matches("[rel=next]")) return;
    event.preventDefault();
    goOn(hits.children.length + enough);
  });
  // Back from a hit, the list is read as far as before, and scrolled to where it was.
  hits.addEventListener("click", () => history.replaceState({ shown: hits.children.length, y: scrollY }, ""));
  const { shown = enough, y } = history.state ?? {};
  goOn(shown).then(() => y && scrollTo(0, y));
}
