// A checkbox with data-tick-all="NAME" ticks or clears all those of that name in its form.

addEventListener("change", ({ target }) => {
  const name = target.dataset.tickAll;
  if (!name) return;
  for (const box of target.form.querySelectorAll(`[name="${name}"]`)) box.checked = target.checked;
});
