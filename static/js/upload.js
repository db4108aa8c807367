// Refuses a file that is too large before it is sent, and shows that one is on its way.

for (const input of document.querySelectorAll("input[type=file][data-most]")) {
  const most = Number(input.dataset.most);
  const progress = input.form.querySelector("progress");
  input.addEventListener("change", () => {
    input.setCustomValidity(input.files[0]?.size > most ? `A file may have at most ${most / 1e6} MB.` : "");
    input.reportValidity();
  });
  input.form.addEventListener("submit", () => (progress.hidden = false));
  addEventListener("pageshow", () => (progress.hidden = true));
}
