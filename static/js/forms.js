// A second click would cancel the first request in the browser, and lose its cookies and messages.

const PATIENCE_MS = 3000; // A form that only downloads leaves the page where it is.
let sentAt = -Infinity;

addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (performance.now() - sentAt < PATIENCE_MS) return event.preventDefault();
  sentAt = performance.now();
});
addEventListener("pageshow", () => (sentAt = -Infinity));
