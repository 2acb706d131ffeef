// Keeps each `<element id data-live>` up to date. `data-live` may give a lighter address than
// the page's own, whose answer holds an element with the same id. `data-every` is in seconds.
// A swapped element gets a bubbling `live` event, and a `beforelive` event just before.
// The document gets a `fetched` event with each answer, parsed, as its `detail`.

const EVERY_S = 5;
const served = new Map();
let timer;

const regions = () => [...document.querySelectorAll("[data-live][id]")];
// Each showing of a form has a nonce of its own, which is no change.
const content = (region) => region.outerHTML.replaceAll(/name="_once" value="\w+"/g, "");

function isInUse(region) {
  const selection = getSelection();
  const isEdited = (field) =>
    field.value !== field.defaultValue || field.checked !== field.defaultChecked;
  return (
    region.querySelector(":focus-visible, button:hover, details[open], [data-refused]") ||
    (!selection.isCollapsed && selection.containsNode(region, true)) ||
    [...region.querySelectorAll("textarea, input:not([type=checkbox], [type=radio])")].some(isEdited) ||
    [...region.querySelectorAll("audio, video")].some((player) => !player.paused)
  );
}

async function update(address, group) {
  const answer = await fetch(address, { redirect: "error" });
  if (!answer.ok) throw new Error(answer.statusText);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  document.dispatchEvent(new CustomEvent("fetched", { detail: page }));
  for (const { id } of group) {
    const [region, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (!region || !fresh || content(fresh) === served.get(id) || isInUse(region)) continue;
    served.set(id, content(fresh));
    region.dispatchEvent(new Event("beforelive", { bubbles: true }));
    region.replaceWith(fresh);
    fresh.dispatchEvent(new Event("live", { bubbles: true }));
  }
}

export async function refresh() {
  clearTimeout(timer);
  if (document.hidden) return;
  // Not Map.groupBy, which the browsers of many phones still lack.
  const groups = new Map();
  for (const region of regions()) {
    const address = region.dataset.live || location.href;
    groups.set(address, [...(groups.get(address) ?? []), region]);
  }
  const results = await Promise.allSettled([...groups].map((group) => update(...group)));
  document.getElementById("stale").hidden = results.every(({ status }) => status === "fulfilled");
  schedule();
}

function schedule() {
  clearTimeout(timer);
  const waits = regions().map((region) => Number(region.dataset.every ?? EVERY_S));
  if (waits.length) timer = setTimeout(refresh, 1000 * Math.min(...waits));
}

// Posts a form without leaving the page.
export function post(form, submitter) {
  return fetch(form.action, { method: "POST", body: new FormData(form, submitter) });
}

for (const region of regions()) served.set(region.id, content(region));
document.addEventListener("visibilitychange", refresh);
// An outcome of work.js that holds `data-changed` has outdated the rest of the page.
document.addEventListener("outcome", ({ target }) => target.querySelector("[data-changed]") && refresh());
schedule();
