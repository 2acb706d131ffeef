// Typing in a chat's line ticks it, so that the edit is not left out of the save.
document.addEventListener("input", ({ target }) => {
  const tick = target.closest(".who > li")?.querySelector('[name="confirm"]');
  if (tick && tick !== target) tick.checked = true;
});
