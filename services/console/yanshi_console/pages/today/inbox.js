// Answers the inbox's cards in place, and keeps them up to date. A card never leaves the page or
// changes places, taps are ignored just after anything has moved, and typed words outlast a reload.

const AFTER_A_MOVE_MS = 1000;
const inbox = document.getElementById("inbox");
const list = document.getElementById("items");
const served = new Map();
let settled;

const numberOf = (card) => card.id.replace("item-", "");
const addressOf = (number, rest = "") => inbox.dataset.cards.replace("/0", `/${number}${rest}`);
const isClosed = (card) => card.dataset.form === "closed";
const isBusy = (card) => card.hasAttribute("aria-busy");
const wordsOf = (card) => card.querySelector("textarea");
const fileOf = (card) => card.querySelector("[type=file]");
const matterOf = (card) => card.querySelector(".matter");
const parsed = async (answer) => new DOMParser().parseFromString(await answer.text(), "text/html");

function ignoreTaps() {
  clearTimeout(settled);
  list.classList.add("settling");
  settled = setTimeout(() => list.classList.remove("settling"), AFTER_A_MOVE_MS);
}

function showFile(card) {
  const label = card.querySelector(".attach span");
  if (label) label.textContent = fileOf(card).files[0]?.name ?? label.dataset.label;
}

// Readies a card that has just come from the server, and puts back what was typed into it.
function prepare(card) {
  served.set(card.id, matterOf(card).outerHTML);
  card.querySelector(".attach")?.removeAttribute("hidden");
  const typed = sessionStorage.getItem(addressOf(numberOf(card)));
  if (typed === null || !wordsOf(card)) return;
  wordsOf(card).value = typed;
  if (typed) card.querySelector(".kept")?.removeAttribute("hidden");
}

function replaceCard(card, fresh) {
  fresh.style.minHeight = `${card.offsetHeight}px`;
  if (fileOf(card) && fileOf(fresh)) fileOf(fresh).replaceWith(fileOf(card));
  prepare(fresh);
  showFile(fresh);
  card.replaceWith(fresh);
}

function append(card) {
  prepare(card);
  list.append(card);
  ignoreTaps();
  if (!card.matches(".urgent") || isClosed(card) || list.children.length === 1) return;
  Object.assign(document.getElementById("new-urgent"), { hash: card.id, hidden: false });
}

// Brings a card up to date. An answer that was overtaken by a newer one changes nothing.
function update(fresh) {
  const card = document.getElementById(fresh.id);
  if (!card) return append(fresh);
  const isOlder = Number(fresh.dataset.version) < Number(card.dataset.version);
  if (isClosed(card) || isOlder || isBusy(card)) return;
  const height = list.offsetHeight;
  if (fresh.dataset.form !== card.dataset.form) {
    replaceCard(card, fresh);
    if (!isClosed(fresh) || list.offsetHeight !== height) ignoreTaps();
  } else if (matterOf(fresh).outerHTML !== served.get(card.id)) {
    served.set(card.id, matterOf(fresh).outerHTML);
    card.className = fresh.className;
    card.dataset.version = fresh.dataset.version;
    matterOf(card).replaceWith(matterOf(fresh));
    ignoreTaps();
  }
}

async function fetchCard(number) {
  const answer = await fetch(addressOf(number), { redirect: "error" }).catch(() => null);
  const card = answer?.ok && (await parsed(answer)).querySelector(".item");
  if (card) update(card);
}

async function post(address, body) {
  const headers = { "X-CSRF-Token": document.querySelector("meta[name=csrf-token]").content };
  const answer = await fetch(address, { method: "POST", body, headers, redirect: "error" });
  if (!answer.ok) throw new Error(answer.statusText);
  return answer;
}

// Sends the form as it stood at the tap, and returns the server's page about the card.
async function send(card, fields) {
  const file = fields.get("do") === "send" && fileOf(card)?.files[0];
  if (file) {
    const address = new URL(addressOf(numberOf(card), "/attachment"), location);
    address.searchParams.set("name", file.name);
    const stored = await post(address, file);
    if (!stored.headers.get("content-type").includes("json")) return parsed(stored);
    fields.set("attachment", await stored.text());
  }
  return parsed(await post(addressOf(numberOf(card)), fields));
}

function showFailure(id, ...nodes) {
  const place = document.querySelector(`#${id} .failure`);
  if (nodes.length || place.hasChildNodes()) ignoreTaps();
  place.replaceChildren(...nodes);
}

list.addEventListener("submit", async (event) => {
  event.preventDefault();
  const card = event.target.closest(".item");
  if (isBusy(card)) return;
  const fields = new FormData(event.target);
  fields.set("do", event.submitter.value);
  const typed = wordsOf(card)?.value;
  card.setAttribute("aria-busy", "true");
  const page = await send(card, fields).catch(() => null);
  card.removeAttribute("aria-busy");
  if (!page?.getElementById("failure")) {
    const notice = document.createElement("p");
    Object.assign(notice, { className: "notice warn", textContent: inbox.dataset.unsent });
    return showFailure(card.id, notice);
  }
  const failure = [...page.getElementById("failure").children];
  const wasSent = !failure.length && fields.get("do") === "send" && wordsOf(card).value === typed;
  if (wasSent) sessionStorage.removeItem(addressOf(numberOf(card)));
  const fresh = page.querySelector(".item");
  if (fresh) update(fresh);
  showFailure(card.id, ...failure);
});

list.addEventListener("input", ({ target }) => {
  const card = target.closest(".item");
  if (target.type === "file") return showFile(card);
  const key = addressOf(numberOf(card));
  if (target.value === target.defaultValue) sessionStorage.removeItem(key);
  else sessionStorage.setItem(key, target.value);
});

document.addEventListener("fetched", ({ detail: page }) => {
  if (!page.getElementById("items") || page.querySelector("#inbox > .down")) return;
  const unlisted = [...list.children].filter((card) => !isClosed(card) && !page.getElementById(card.id));
  [...page.querySelectorAll(".item")].forEach(update);
  unlisted.map(numberOf).forEach(fetchCard);
});

// These regions stand above the list, which moves when their height changes.
addEventListener("live", ({ target }) => target.matches("#paused, #switch") && ignoreTaps());
document.getElementById("new-urgent").addEventListener("click", ({ target }) => (target.hidden = true));

[...list.children].forEach(prepare);
ignoreTaps();
// Words that were typed for an item which has closed since are shown on its card.
for (const key of Object.keys(sessionStorage)) {
  const number = key.match(/^\/inbox\/(\d+)/)?.[1];
  if (number && key === addressOf(number) && !document.getElementById(`item-${number}`)) fetchCard(number);
}
