// Keeps a page current. While an element has data-again="MS", the page is fetched again after
// that long, and each element marked data-live is replaced if it has changed.

const shown = new Map([...document.querySelectorAll("[data-live]")].map((e) => [e.id, e.outerHTML]));
let timer;
let turn = 0;

// Returns the page that came. A form's `request` may stand in, if it leads back to this page.
export async function refresh(request = location.href) {
  clearTimeout(timer);
  const mine = ++turn;
  let page;
  try {
    const response = await fetch(request);
    page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (mine !== turn) return page;
    if (response.status < 500 && !update(page)) return location.reload();
  } catch {
    // The server may be restarting. The next turn tries again.
  }
  if (mine === turn) schedule();
  return page;
}

// False if the page has become another one.
function update(page) {
  if ([...shown.keys()].some((id) => !page.getElementById(id))) return false;
  const focused = document.activeElement;
  for (const [id, html] of shown) {
    const fresh = page.getElementById(id);
    if (fresh.outerHTML === html) continue;
    shown.set(id, fresh.outerHTML);
    const old = document.getElementById(id);
    const { scrollTop } = old;
    old.dispatchEvent(new Event("replacing", { bubbles: true }));
    old.replaceWith(fresh);
    fresh.scrollTop = scrollTop;
  }
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
  dispatchEvent(new Event("refreshed"));
  return true;
}

function schedule() {
  const waits = [...document.querySelectorAll("[data-again]")].map((e) => Number(e.dataset.again));
  if (waits.length) timer = setTimeout(() => (document.hidden ? schedule() : refresh()), Math.min(...waits));
}

schedule();
