// The waiting room: asks for a seat until there is one. The server says how soon to ask again.

const form = document.getElementById("waiting-room");
const place = document.getElementById("place");

for (let pause = 0; ; ) {
  await new Promise((resolve) => setTimeout(resolve, pause));
  try {
    const body = new URLSearchParams(new FormData(form));
    const response = await fetch(location.pathname, { method: "POST", body, headers: { Accept: "application/json" } });
    if ([403, 404].includes(response.status)) break;
    const line = await response.json();
    if (!line.place) break;
    if (place.textContent !== String(line.place)) place.textContent = line.place;
    pause = line.again_ms;
  } catch {
    pause = 3000; // The server may be restarting.
  }
}
location.reload();
