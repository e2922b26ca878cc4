// Past this many colours, the palette is drawn as chips, which name themselves when pointed at.
const MOST_LABELLED = 16;

function percent(share) {
  return share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

let fading;
async function copyColor(color) {
  const code = element("code", {}, color);
  one("#toast").replaceChildren(code);
  code.before((await copyText(code)) ? "Copied " : "Selected ");
  clearTimeout(fading);
  fading = setTimeout(() => one("#toast").replaceChildren(), TOAST_MILLISECONDS);
}

function swatch([color, share], index) {
  const amount = share ? percent(share) : "clear";
  const text = element("span", {}, element("code", {}, color), element("small", {}, amount));
  const properties = { type: "button", title: `${color}, ${amount}`, ariaLabel: `Copy ${color}, ${amount}` };
  const button = element("button", properties, element("i", { style: `--color:${color}` }), text);
  button.tabIndex = index ? -1 : 0;
  button.addEventListener("click", () => copyColor(color));
  return element("li", {}, button);
}

// A palette is one stop for Tab, and the arrows move within it.
function moveFocus(event) {
  const buttons = [...event.currentTarget.querySelectorAll("button")];
  const from = buttons.indexOf(event.target);
  const across = getComputedStyle(event.currentTarget).gridTemplateColumns.split(" ").length;
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across, Home: -from, End: buttons.length - 1 - from };
  const next = buttons[from + steps[event.key]];
  if (!next || event.altKey || event.metaKey) return;
  event.preventDefault();
  for (const button of buttons) button.tabIndex = button === next ? 0 : -1;
  next.focus();
}

function showPalette({ swatches, stem, files }, list, downloads) {
  list.replaceChildren(...swatches.map(swatch));
  list.classList.toggle("chips", swatches.length > MOST_LABELLED);
  list.onkeydown = moveFocus;
  const links = Object.entries(files).map(([suffix, text]) =>
    element("a", { download: `${stem}.${suffix}`, href: `data:application/octet-stream,${encodeURIComponent(text)}` }, `.${suffix}`),
  );
  downloads.replaceChildren(...(links.length ? ["Download as", ...links] : []));
}

if (one("#dominant-swatches")) showPalette(data.groups, one("#dominant-swatches"), one("#dominant-downloads"));
