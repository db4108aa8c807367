// The column to predict cannot be in the formula, so its ticks give way to a tag.

const target = document.getElementById("id_target");

function mark() {
  for (const row of document.querySelectorAll("[data-column]")) {
    const predicted = row.dataset.column === target.value;
    row.querySelector(".tag").hidden = !predicted;
    for (const box of row.querySelectorAll("[type=checkbox]")) box.style.visibility = predicted ? "hidden" : "";
  }
}
target.addEventListener("change", mark);
addEventListener("pageshow", mark);
