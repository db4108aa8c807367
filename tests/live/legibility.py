"""What makes a page hard to read, measured in the browser."""

# WCAG 2's contrast ratio, between each visible text and the nearest painted background.
_FAINT = """() => {
  document.getAnimations().forEach((fade) => fade instanceof CSSTransition && fade.finish());
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  const light = (colour) => [0.2126, 0.7152, 0.0722].reduce(
    (sum, weight, i) => sum + weight * linear(channels(colour)[i] / 255), 0.05);
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 ? behind(element.parentElement) : colour;
  };
  return [...document.body.querySelectorAll(":not(svg *, [aria-disabled=true], :disabled)")]
    .filter((element) => element.checkVisibility())
    .flatMap((element) => {
      const own = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
      const text = element.matches("input[type=submit]")
        ? element.value : own.map((node) => node.data).join("").trim();
      const ratio = light(getComputedStyle(element).color) / light(behind(element));
      return text && Math.max(ratio, 1 / ratio) < 4.5 ? [text] : [];
    });
}"""


def faint_texts(page):
    """The texts whose contrast is below WCAG AA, in the light scheme or the dark one."""
    found = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        found += [(scheme, text) for text in page.evaluate(_FAINT)]
    return found


def overflow(page):
    """By how many pixels the page scrolls sideways."""
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")
