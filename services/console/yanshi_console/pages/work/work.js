// Sends each `<form data-work="ID">` without leaving the page, shows its progress, and puts what
// comes of it in the element ID. See ui.html for the form, and site/working.py for the answer.

const RESTART_LIMIT_MS = 120_000;
const running = new Map();
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const words = () => document.getElementById("work-parts").dataset;
const part = (name) => document.getElementById("work-parts").content.querySelector(name).cloneNode(true);

function fail(outcome, cause) {
  const notice = part(".notice");
  notice.textContent = cause;
  outcome.replaceChildren(notice);
}

function showProgress(outcome, label, done) {
  if (!outcome.querySelector(":scope > .working")) outcome.replaceChildren(part(".working"));
  outcome.querySelector("span").textContent = label;
  const bar = outcome.querySelector("progress");
  if (done === undefined) bar.removeAttribute("value");
  else bar.value = done;
}

// The files are the body, and the other fields go in the address, as the API takes them.
function asUpload(form, fields) {
  const [address, body] = [new URL(form.getAttribute("action"), location), new FormData()];
  for (const [name, value] of fields) {
    if (value instanceof File) value.name && body.append("file", value);
    else if (name === "pasted") value.trim() && body.append("file", new Blob([value]), words().pasted);
    else if (value && !name.startsWith("_")) address.searchParams.append(name, value);
  }
  return [address, body];
}

function send(form, submitter) {
  const outcome = document.getElementById(form.dataset.work);
  const fields = new FormData(form, submitter);
  const isUpload = "upload" in form.dataset;
  const isQuiet = "quiet" in form.dataset;
  const [address, body] = isUpload ? asUpload(form, fields) : [form.getAttribute("action"), fields];
  if (isUpload) {
    const files = body.getAll("file");
    if (!files.length) return fail(outcome, words().nothing);
    if (files.reduce((sum, file) => sum + file.size, 0) > form.dataset.upload) return fail(outcome, words().large);
  }
  running.get(outcome)?.abort();
  const request = new XMLHttpRequest();
  let [read, end] = [0, null];
  request.open("POST", address);
  request.setRequestHeader("X-CSRF-Token", document.querySelector("[name=csrf-token]").content);
  if (isUpload) request.upload.onprogress = (sent) => showProgress(outcome, words().sending, sent.loaded / sent.total);
  request.onprogress = () => {
    if (!request.getResponseHeader("content-type")?.includes("ndjson")) return;
    const lines = request.responseText.slice(read).split("\n").slice(0, -1);
    for (const line of lines) {
      read += line.length + 1;
      const step = JSON.parse(line);
      if (step.label) showProgress(outcome, step.label, step.done);
      else if (step.go || "html" in step) end = step;
    }
  };
  request.onloadend = () => {
    if (running.get(outcome) !== request) return;
    request.onprogress();
    running.delete(outcome);
    if (end) finish(form, outcome, end);
    else fail(outcome, request.responseURL.includes("/sign-in") ? words().signedOut : words().lost);
  };
  running.set(outcome, request);
  request.isQuiet = isQuiet;
  if (!isQuiet) {
    showProgress(outcome, form.dataset.waiting ?? words().waiting);
    outcome.scrollIntoView({ block: "nearest" });
  }
  request.send(body);
}

async function finish(form, outcome, { go, html }) {
  if (go) return location.assign(go);
  outcome.innerHTML = html;
  if (outcome.querySelector("[data-restarting]")) return awaitRestart(form, outcome);
  if (!("quiet" in form.dataset)) outcome.focus();
  const poll = outcome.querySelector("[data-poll]");
  if (!poll) return;
  await sleep(1000 * poll.dataset.poll);
  if (poll.isConnected && !running.has(document.getElementById(poll.closest("form").dataset.work))) {
    send(poll.closest("form"));
  }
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
  if ([...running.values()].some((request) => !request.isQuiet)) event.preventDefault();
});

document.querySelector("[data-at-once]")?.requestSubmit();
document.getElementById(sessionStorage.getItem("resend"))?.requestSubmit();
sessionStorage.removeItem("resend");
