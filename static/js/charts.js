// Plotly in the page's own colours. It reads tags in text, so a user's words go through plain().

export const dark = matchMedia("(prefers-color-scheme: dark)");

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export function plain(text, most) {
  const letters = [...text];
  const short = letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
  return short.replace(/[&<>$%]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

// Calls paint(data) now, and again when the JSON inside the element with this id changes.
export function follow(id, paint) {
  let painted;
  const check = () => {
    const text = document.querySelector(`#${id} script`)?.textContent;
    if (text && text + dark.matches !== painted) paint(JSON.parse(text));
    painted = text + dark.matches;
  };
  addEventListener("refreshed", check);
  dark.addEventListener("change", check);
  check();
}

export function draw(element, traces, xaxis, yaxis, layout = {}) {
  const axis = ({ title, ...rest }) => ({
    title: { text: title, standoff: 8 },
    gridcolor: colour("line"),
    zeroline: false,
    automargin: true,
    fixedrange: true,
    ...rest,
  });
  return Plotly.react(
    element,
    traces,
    {
      xaxis: axis(xaxis),
      yaxis: axis(yaxis),
      font: { family: "system-ui, sans-serif", size: 14, color: colour("muted") },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      margin: { t: 8, r: 8, b: 48, l: 56 },
      showlegend: false,
      hovermode: "closest",
      ...layout,
    },
    { displayModeBar: false, responsive: true },
  );
}
