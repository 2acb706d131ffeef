// Keeps what the owner chooses for each file. A choice makes a new preview, and Import sends
// exactly what the preview shows.

const form = document.getElementById("exports");
let chosen = new Map();

function note(choices, control) {
  const file = control.closest("[data-file]").dataset.file;
  const its = { links: {}, ...choices.get(file) };
  const { choice, name } = control.dataset;
  if (choice === "links") its.links = { ...its.links, [name]: control.value };
  else its[choice] = choice === "me" ? [control.value] : control.value || null;
  choices.set(file, its);
  return its;
}

function choose(control) {
  const its = note(chosen, control);
  // Members belong to the chat that they were chosen in.
  if (control.dataset.choice !== "links") its.links = {};
  form.requestSubmit();
}

form.addEventListener("change", ({ target }) => target.matches("select[data-choice]") && choose(target));
form.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-choice]");
  if (button) choose(button);
});
form.addEventListener("input", ({ target }) => {
  if (target.matches("[type=file], [name=pasted]")) chosen = new Map();
});

// This runs before work.js, which listens on the document.
form.addEventListener("submit", ({ submitter }) => {
  const choices = new Map(chosen);
  if (submitter?.matches("[data-confirms]")) {
    for (const select of form.querySelectorAll("select[data-choice]")) note(choices, select);
  }
  form.elements.choices.value = JSON.stringify(Object.fromEntries(choices));
});

// What was imported must not go along with the next file.
form.addEventListener("outcome", ({ target }) => {
  if (!target.querySelector("[data-imported]")) return;
  form.reset();
  chosen = new Map();
});
