// Sends each `<form data-work="ID">` without leaving the page, shows its progress, and puts what
// comes of it in the element ID. See ui.html for the form, and forms/long_work.py for the answer.

const RESTART_LIMIT_MS = 120_000;
const RETRY_MS = 2000;
const running = new Map();
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const words = () => document.getElementById("work-parts").dataset;
const part = (name) => document.getElementById("work-parts").content.querySelector(name).cloneNode(true);

function fail(outcome, cause) {
  const notice = part(".notice");
  notice.textContent = cause;
  outcome.replaceChildren(notice);
}

function showProgress(outcome, label, done, note = "") {
  if (!outcome.querySelector(":scope > .working")) outcome.replaceChildren(part(".working"));
  outcome.querySelector("span").textContent = label;
  outcome.querySelector("small").textContent = note;
  const bar = outcome.querySelector("progress");
  if (done === undefined) bar.removeAttribute("value");
  else bar.value = done;
}

// The files are the body, and the other fields go in the address, as the API takes them.
function asUpload(action, fields) {
  const [address, body] = [new URL(action, location), new FormData()];
  for (const [name, value] of fields) {
    if (value instanceof File) value.name && body.append("file", value);
    else if (name === "pasted") value.trim() && body.append("file", new Blob([value]), words().pasted);
    else if (name === "choices") body.append(name, value);
    else if (value && !name.startsWith("_")) address.searchParams.append(name, value);
  }
  return [address, body];
}

function send(form, submitter) {
  const outcome = document.getElementById(form.dataset.work);
  if (running.has(outcome) && !running.get(outcome).isQuiet) return;
  const fields = new FormData(form, submitter);
  const action = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const isUpload = "upload" in form.dataset;
  const [address, body] = isUpload ? asUpload(action, fields) : [action, fields];
  if (isUpload) {
    const files = body.getAll("file");
    if (!files.length) return fail(outcome, words().nothing);
    if (files.reduce((sum, file) => sum + file.size, 0) > form.dataset.upload) return fail(outcome, words().large);
  }
  const lasts = "lasts" in form.dataset || "lasts" in (submitter?.dataset ?? {});
  ask(outcome, address, body, { form, isUpload, lasts });
}

// Without a form, it follows work that an earlier showing of the page began.
function ask(outcome, address, body, { form, isUpload, lasts }) {
  const isQuiet = Boolean(form && "quiet" in form.dataset);
  const waiting = form?.dataset.waiting ?? words().waiting;
  const request = Object.assign(new XMLHttpRequest(), { isQuiet, needsThePage: Boolean(form) && !isQuiet });
  let [read, end] = [0, null];
  const earlier = running.get(outcome);
  running.set(outcome, request);
  earlier?.abort();
  request.open("POST", address);
  request.setRequestHeader("X-CSRF-Token", document.querySelector("[name=csrf-token]").content);
  if (isUpload) request.upload.onprogress = (sent) => showProgress(outcome, words().sending, sent.loaded / sent.total);
  request.onprogress = () => {
    if (!request.getResponseHeader("content-type")?.includes("ndjson")) return;
    if (lasts) request.needsThePage = false;
    for (const line of request.responseText.slice(read).split("\n").slice(0, -1)) {
      read += line.length + 1;
      const step = JSON.parse(line);
      if (step.go || "html" in step) end = step;
      else if (step.label || lasts) showProgress(outcome, step.label ?? waiting, step.done, lasts ? words().goesOn : "");
    }
  };
  request.onloadend = async () => {
    if (running.get(outcome) !== request) return;
    request.onprogress();
    running.delete(outcome);
    if (end) return finish(form, outcome, end);
    if (request.status === 403 || request.responseURL.includes("/sign-in")) return fail(outcome, words().signedOut);
    if (!isQuiet) return fail(outcome, lasts && read ? words().lostSight : words().lost);
    await sleep(RETRY_MS);
    if (form.isConnected && !running.has(outcome)) send(form);
  };
  if (!isQuiet) {
    showProgress(outcome, waiting);
    if (form) outcome.scrollIntoView({ block: "nearest" });
  }
  request.send(body);
}

async function finish(form, outcome, { go, html }) {
  if (go) return location.assign(go);
  outcome.innerHTML = html;
  for (const each of outcome.querySelectorAll("form[data-keep]")) restoreEdits(each, { isFresh: Boolean(form) });
  outcome.dispatchEvent(new Event("outcome", { bubbles: true }));
  if (outcome.querySelector("[data-restarting]")) return awaitRestart(form, outcome);
  if (form && !("quiet" in form.dataset)) outcome.focus();
  const poll = outcome.querySelector("[data-poll]");
  if (!poll) return;
  await sleep(1000 * poll.dataset.poll);
  if (poll.isConnected && !running.has(document.getElementById(poll.closest("form").dataset.work))) {
    send(poll.closest("form"));
  }
}

// What is typed into a `<form data-keep="KEY">` outlives a reload, until a new one is made.
function restoreEdits(form, { isFresh }) {
  const key = `edits ${form.dataset.keep}`;
  const edits = isFresh ? {} : JSON.parse(sessionStorage.getItem(key) ?? "{}");
  const save = () => sessionStorage.setItem(key, JSON.stringify(edits));
  const property = (field) => (field.type === "checkbox" ? "checked" : "value");
  for (const [place, value] of Object.entries(edits)) {
    const field = form.elements[place];
    if (field) field[property(field)] = value;
  }
  save();
  form.addEventListener("input", ({ target }) => {
    edits[[...form.elements].indexOf(target)] = target[property(target)];
    save();
  });
}

// The page is read anew once Yanshi is back, and the same form is sent once more.
async function awaitRestart(form, outcome) {
  for (const began = Date.now(); Date.now() - began < RESTART_LIMIT_MS; ) {
    await sleep(1500);
    if ((await fetch("/healthz").catch(() => null))?.ok) {
      sessionStorage.setItem("resend", form.id);
      return location.assign(outcome.querySelector("[data-restarting]").dataset.restarting);
    }
  }
  fail(outcome, words().gone);
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.work) return;
  event.preventDefault();
  send(event.target, event.submitter);
});

// Answers such as who the owner is belong to the files that they were given for.
document.addEventListener("input", ({ target }) => {
  const outcome = target.matches("[type=file], [name=pasted]") && document.getElementById(target.form.dataset.work);
  if (outcome && !running.has(outcome)) outcome.replaceChildren();
});

document.addEventListener("click", async ({ target }) => {
  if (target.dataset.save) {
    const page = new Blob([document.querySelector("iframe").srcdoc], { type: "text/html" });
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(page), download: target.dataset.save }).click();
  } else if (target.dataset.copy) {
    const lines = target.parentElement.querySelector("pre");
    getSelection().selectAllChildren(lines);
    await navigator.clipboard?.writeText(lines.textContent).then(() => (target.textContent = target.dataset.copy), () => {});
  }
});

// `<select data-shows="NAME">` shows the one `data-for="NAME VALUE"` that it has chosen.
for (const select of document.querySelectorAll("[data-shows]")) {
  const show = () => {
    for (const each of document.querySelectorAll(`[data-for^="${select.dataset.shows} "]`)) {
      each.hidden = each.dataset.for !== `${select.dataset.shows} ${select.value}`;
    }
  };
  select.addEventListener("change", show);
  show();
}

addEventListener("message", ({ source, data }) => {
  const frame = document.querySelector("iframe");
  if (source === frame?.contentWindow && data.height > 0) frame.style.height = `${data.height + 2}px`;
});

addEventListener("beforeunload", (event) => {
  if ([...running.values()].some((request) => request.needsThePage)) event.preventDefault();
});

for (const outcome of document.querySelectorAll("[data-resume]")) ask(outcome, outcome.dataset.follow, null, { lasts: true });
document.querySelector("[data-at-once]")?.requestSubmit();
document.getElementById(sessionStorage.getItem("resend"))?.requestSubmit();
sessionStorage.removeItem("resend");
