const all = document.getElementById("tick-all");

if (all) {
  all.hidden = false;
  all.addEventListener("change", ({ target }) => {
    for (const box of document.querySelectorAll("[name=chat]")) box.checked = target.checked;
  });
}

// The ticks go along to the next page, in its address.
for (const link of document.querySelectorAll(".pager a")) {
  link.addEventListener("click", () => {
    const address = new URL(link.href);
    address.searchParams.delete("ticked");
    for (const { value } of document.querySelectorAll("[name=chat]:checked")) {
      address.searchParams.append("ticked", value);
    }
    link.href = address;
  });
}
