// Says a line without leaving the page. Enter sends, and Shift+Enter breaks the line.
import { post, refresh } from "/static/shared/live.js";

const form = document.querySelector("form[data-says]");
const field = form.elements.text;

field.addEventListener("keydown", (event) => {
  // An input method takes Enter for itself. Safari shows that only by this key code.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  form.requestSubmit();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (field.readOnly) return;
  field.readOnly = true;
  const answer = await post(form).catch(() => null);
  field.readOnly = false;
  // While Yanshi restarts, the line stays here to be sent again.
  document.getElementById("stale").hidden = answer !== null;
  if (answer === null) return;
  // The ordinary way shows the cause. The line has an id, so it cannot be said twice.
  if (!answer.ok || new URL(answer.url).pathname !== location.pathname) return form.submit();
  // Another persona has a group of its own.
  if (new URL(answer.url).search !== location.search) return location.assign(answer.url);
  field.value = "";
  form.elements.line.value = crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);
  document.querySelector(".scroller").scrollTop = 0;
  refresh();
});
