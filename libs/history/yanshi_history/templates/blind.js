const result = document.getElementById("result");
const count = (selector) => document.querySelectorAll(selector).length;
for (const button of document.querySelectorAll(".choices button")) {
  button.addEventListener("click", () => {
    if (button.parentElement.classList.contains("answered")) return;
    button.parentElement.classList.add("answered");
    button.classList.add("picked");
    result.textContent = result.dataset.form
      .replace("{answered}", count(".picked"))
      .replace("{right}", count(".picked[data-real]"));
  });
}
