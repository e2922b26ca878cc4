const ROW_HEIGHT = 68; // only the rows in view are made, so that thousands of files stay quick
const [GOOD_SCORE, RIGHT_SCORE] = [70, 80];

const { files } = data;
const address = (name) => `${data.pictures}/${name}`;
const viewer = makeViewer({ folder: address, wheelZooms: true });
const isNarrow = matchMedia("(max-width: 820px)");
const list = one("#list");
let [listed, current] = [files, null];

// Marks outlast the page, where the browser allows that.
const MARKS = `quantize review ${location.pathname}`;
const spared = new Set();
try {
  const names = new Set(JSON.parse(localStorage.getItem(MARKS)));
  for (const file of files) if (file.exclude && names.has(file.name)) spared.add(file);
} catch {}

const saved = ({ bytes }) => (bytes ? bytes[0] - bytes[1] : -Infinity);
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
[...files].sort((a, b) => byName(a.name, b.name)).forEach((file, rank) => (file.rank = rank));
const ORDERS = {
  score: (file) => (file.status === "failed" ? -Infinity : (file.score ?? Infinity)),
  saved: (file) => -saved(file),
  share: (file) => (file.bytes ? saved(file) / (file.bytes[0] || 1) : Infinity),
  size: (file) => -(file.bytes?.[1] ?? 0),
  name: (file) => file.rank,
};
const FILTERS = {
  all: () => true,
  changed: (file) => file.score <= 100,
  poor: (file) => file.score < RIGHT_SCORE,
  noted: (file) => file.notes.length,
  larger: (file) => file.bytes && saved(file) < 0,
  unchanged: (file) => !(file.score <= 100) && file.status !== "failed",
  failed: (file) => file.status === "failed",
  spared: (file) => spared.has(file),
};

function badge({ score, scoreText, status }) {
  const tone = status === "failed" || score < GOOD_SCORE ? "poor" : score < RIGHT_SCORE ? "fair" : score <= 100 ? "good" : "";
  const text = status === "kept" ? status : (scoreText ?? status);
  const title = score <= 100 ? `${scoreText.startsWith("~") ? "Estimated " : ""}SSIMULACRA2 score: 90 looks the same, 70 is good` : "";
  return element("span", { className: `badge ${tone}`, title }, text);
}

function path(name) {
  const cut = Math.max(name.lastIndexOf("/"), name.lastIndexOf("\\") * !name.includes("/") || -1) + 1;
  return [element("span", { className: "folder" }, name.slice(0, cut)), element("span", {}, name.slice(cut))];
}

function row(file) {
  const thumbnail = file.thumbnail ? element("img", { src: address(file.thumbnail), alt: "" }) : element("i");
  const lines = [element("b", { className: "name" }, ...path(file.name))];
  if (file.sizes) lines.push(element("small", { className: saved(file) < 0 ? "grew" : "" }, `${file.change}, ${file.sizes}`));
  if (file.notes.length) lines.push(element("small", { className: "why" }, file.notes.join("; ")));
  const link = element("a", { href: `#${encodeURIComponent(file.name)}`, title: file.name }, thumbnail, element("span", {}, ...lines), badge(file));
  link.addEventListener("click", (event) => {
    event.preventDefault();
    if (isNarrow.matches) history.pushState({ fromList: true }, ""); // so that Back leads to the list
    open(file);
  });
  return element("li", {}, link);
}

let rows = new Map();
function drawList() {
  const first = Math.max(Math.floor(list.scrollTop / ROW_HEIGHT) - 4, 0);
  const inView = listed.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 8);
  const before = rows;
  rows = new Map(inView.map((file) => [file, before.get(file) ?? row(file)]));
  Object.assign(one("#rows").style, { height: `${listed.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` });
  // A row that stays is not moved, or it would lose the focus.
  for (const [file, node] of before) if (!rows.has(file)) node.remove();
  [...rows].forEach(([file, node], index) => {
    if (one("#rows").children[index] !== node) one("#rows").insertBefore(node, one("#rows").children[index]);
    node.firstChild.ariaCurrent = file === current;
    node.classList.toggle("spared", spared.has(file));
  });
}

function drawPlace() {
  const place = listed.indexOf(current);
  one("#place").textContent = `${place + 1 || "–"} of ${listed.length}`;
  one("#previous").disabled = place < 1;
  one("#next").disabled = place === listed.length - 1;
}

function drawMarks() {
  one("#spare").ariaPressed = spared.has(current);
  one("#spared").hidden = !spared.size;
  one("#spared-count").textContent = `${spared.size} to spare.`;
  one("#excludes").textContent = files.filter((file) => spared.has(file)).map((file) => file.exclude).join(" ");
  drawList();
}

function arrange() {
  const [key, words] = [ORDERS[one("#order").value], one("#search").value.toLowerCase().split(/\s+/)];
  const hasWords = (file) => ((text) => words.every((word) => text.includes(word)))([file.name, ...file.notes].join(" ").toLowerCase());
  listed = files.filter(FILTERS[one("#filter").value]).filter(hasWords);
  listed.sort((a, b) => key(a) - key(b) || a.rank - b.rank);
  one("#none").hidden = listed.length > 0;
  list.scrollTop = 0;
  drawList();
  drawPlace();
}

function open(file) {
  current = file;
  one("#file").hidden = !file;
  document.body.classList.toggle("viewing", Boolean(file));
  if (file) {
    const { comparison } = file;
    const facts = [file.sizes && `${file.change}, ${file.sizes}`, file.colours, comparison && `${comparison.width} × ${comparison.height}`, file.output && `to ${file.output}`];
    one("#name").replaceChildren(...path(file.name));
    one("#facts").replaceChildren(badge(file), element("span", {}, facts.filter(Boolean).join(" · ")));
    one("#notes").textContent = file.notes.join("; ");
    one("#spare").disabled = !file.exclude;
    const top = listed.indexOf(file) * ROW_HEIGHT;
    if (top >= 0) list.scrollTop = Math.min(Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight), top);
    rememberPlace();
  }
  viewer.show(file?.comparison, file?.score > 100 ? "Result, with the same pixels" : "Result", "worst");
  viewer.preload(listed[listed.indexOf(file) + 1]?.comparison);
  drawPlace();
  drawMarks();
}

// The address names the open file, so a reload finds it. Some browsers limit how often it may change.
let remembering;
function rememberPlace() {
  clearTimeout(remembering);
  remembering = setTimeout(() => current && history.replaceState(history.state, "", `#${encodeURIComponent(current.name)}`), 300);
}

function openByAddress() {
  const named = files.find((file) => `#${encodeURIComponent(file.name)}` === location.hash.replaceAll("%27", "'"));
  open(named ?? (isNarrow.matches ? null : (listed.find((file) => file.comparison) ?? listed[0])));
}

function step(by) {
  const file = listed[listed.indexOf(current) + by];
  if (file) open(file);
}

function changeMarks(change) {
  change();
  try {
    localStorage.setItem(MARKS, JSON.stringify([...spared].map((file) => file.name)));
  } catch {}
  drawMarks();
}

const toggleMark = () => current?.exclude && changeMarks(() => spared.delete(current) || spared.add(current));
function backToList() {
  if (history.state?.fromList) return history.back();
  history.replaceState(null, "", location.pathname);
  open(null);
}

const CLICKS = {
  previous: () => step(-1),
  next: () => step(1),
  spare: toggleMark,
  back: backToList,
  unmark: () => changeMarks(() => spared.clear()),
  failures: () => setControl(one("#filter"), "failed"),
};
for (const [id, action] of Object.entries(CLICKS)) one(`#${id}`)?.addEventListener("click", action);
const SHORTCUTS = { j: CLICKS.next, k: CLICKS.previous, x: toggleMark, "/": () => one("#search").focus() };
onShortcut((key) => key in SHORTCUTS && (SHORTCUTS[key](), true));

for (const control of all(".finder > *")) control.addEventListener("input", arrange);
// Enter hands the keys back to the viewer.
one("#search").addEventListener("keydown", (event) => event.key === "Enter" && listed.length && (event.target.blur(), open(listed[0])));
list.addEventListener("scroll", drawList);
new ResizeObserver(drawList).observe(list);
addEventListener("popstate", openByAddress);
arrange();
openByAddress();
