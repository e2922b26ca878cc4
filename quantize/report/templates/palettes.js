// Past this many colours, the palette is drawn as chips, which name themselves when pointed at.
const MOST_LABELLED = 16;
const TOAST_MILLISECONDS = 2500;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function percent(share) {
  return share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

async function copyText(node) {
  try {
    await navigator.clipboard.writeText(node.textContent);
    return true;
  } catch {
    // A page served over plain HTTP has no such clipboard. If this fails too, the text is left selected.
    getSelection().selectAllChildren(node);
    return document.execCommand("copy");
  }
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

const levels = (color) => color.match(/\w\w/g).map((digits) => parseInt(digits, 16));
const PALETTE_FILES = {
  hex: (colors) => colors.map((color) => (color.length > 7 ? color : color.slice(1))),
  // GIMP's format has no alpha.
  gpl: (colors) => colors.every((color) => color.length === 7) && ["GIMP Palette", "#", ...colors.map((color) => `${levels(color).join(" ")}\t${color}`)],
  css: (colors) => [":root {", ...colors.map((color, index) => `  --palette-${index + 1}: ${color};`), "}"],
};

function showPalette({ k, swatches }, list, downloads) {
  list.replaceChildren(...swatches.map(swatch));
  list.classList.toggle("chips", swatches.length > MOST_LABELLED);
  list.onkeydown = moveFocus;
  downloads.hidden = !swatches.length;
  for (const link of downloads.querySelectorAll("a")) {
    const lines = PALETTE_FILES[link.dataset.suffix](swatches.map(([color]) => color));
    link.hidden = !lines;
    link.download = `${data.name}-${k}.${link.dataset.suffix}`;
    link.href = `data:application/octet-stream,${encodeURIComponent([...(lines || []), ""].join("\n"))}`;
  }
}

for (const button of all(".command button")) {
  button.ariaLive = "polite";
  button.addEventListener("click", async () => {
    button.textContent = (await copyText(button.previousElementSibling)) ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), TOAST_MILLISECONDS);
  });
}
if (one("#dominant-swatches")) {
  showPalette(data.rows.find((row) => row.k === data.dominant), one("#dominant-swatches"), one("#dominant-downloads"));
}
