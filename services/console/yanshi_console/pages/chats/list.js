const all = document.getElementById("tick-all");

if (all) {
  all.hidden = false;
  all.addEventListener("change", ({ target }) => {
    for (const box of document.querySelectorAll("[name=chat]")) box.checked = target.checked;
  });
}
