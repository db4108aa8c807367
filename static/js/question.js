// Shows only the fields that a question of the chosen kind and time has.

const { form } = document.getElementById("id_kind");

function update() {
  for (const box of form.querySelectorAll("[data-kind], [data-when]")) {
    box.hidden = Object.entries(box.dataset).some(([name, values]) => !values.split(" ").includes(form.elements[name].value));
  }
}
form.addEventListener("change", update);
update();
