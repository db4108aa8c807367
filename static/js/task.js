// Times a comprehension task, and counts how often its page loses focus.

const { think_ms: thinking, blurs } = document.getElementById("task").elements;
const shownAt = performance.now() - Number(thinking.value); // A refused form keeps its time.

addEventListener("blur", () => blurs.value++);
addEventListener("submit", () => (thinking.value = Math.round(performance.now() - shownAt)));
