function gradient(swatches) {
  let end = 0;
  const stops = swatches.map(([color, share]) => `${color} 0 ${100 * (end += share)}%`);
  return swatches.length ? `linear-gradient(90deg, ${stops}), var(--checks)` : "none";
}

const viewer = makeViewer({ folder: (name) => data.pictures[name] ?? `${data.folder}/${name}`, wheelZooms: false });

function show() {
  const isSearched = one("[name=file]:checked")?.value === "searched";
  const row = data.rows[one("#k").value];
  const file = isSearched ? data.searched : row;
  viewer.show(file.comparison, file.k ? `k = ${file.k}` : file.option);
  one(".panel").classList.toggle("searched", isSearched);
  one("#colors").textContent = file.k ?? file.colors;
  one("#sampled").hidden = !file.is_sample;
  one("#k").setAttribute("aria-valuetext", [`${row.k} colours`, row.figures.bytes, ...row.marks].join(", "));
  one("#marks").replaceChildren(...file.marks.map((mark) => element("span", { className: "pill" }, mark)));
  showPalette(file.palette, one("#swatches"), one("#downloads"));
  one("#command").textContent = file.command;
  one("#copy").textContent = "Copy";
  for (const node of all("[data-show]")) node.textContent = file.figures[node.dataset.show];
  for (const node of all("[data-k]")) node.classList.toggle("current", Number(node.dataset.k) === file.k);
}

one("#k").addEventListener("input", () => {
  for (const option of all("[name=file][value=row]")) option.checked = true;
  show();
});
for (const control of all("[name=file]")) control.addEventListener("input", show);
for (const node of all("[data-k]")) {
  const index = data.rows.findIndex((row) => row.k === Number(node.dataset.k));
  node.querySelector(".bar")?.style.setProperty("background", gradient(data.rows[index].palette.swatches));
  node.addEventListener("click", () => setControl(one("#k"), index));
}
show();
