// The list of jobs renews itself, and the ticks outlast that.

import "./live.js";

const ticked = new Set();
addEventListener("change", ({ target }) => (target.checked ? ticked.add(target.id) : ticked.delete(target.id)));
addEventListener("refreshed", () => {
  for (const box of document.querySelectorAll("#jobs [type=checkbox]")) box.checked ||= ticked.has(box.id);
});
