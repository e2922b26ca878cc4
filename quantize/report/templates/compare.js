function gradient(swatches) {
  let end = 0;
  const stops = swatches.map(([color, share]) => `${color} 0 ${100 * (end += share)}%`);
  return swatches.length ? `linear-gradient(90deg, ${stops}), var(--checks)` : "none";
}

function show() {
  const row = data.rows[one("#k").value];
  const view = one("[name=view]:checked").value;
  const [before, after] = [data.views[0], data.views[row.view]];
  one("#before").src = before[view];
  one("#after").src = after[view];
  one("#reduced").hidden = view !== "whole" || (before.exact && after.exact);
  one("#k").setAttribute("aria-valuetext", [`${row.k} colours`, row.figures.bytes, ...row.marks].join(", "));
  one("#marks").replaceChildren(...row.marks.map((mark) => element("span", { className: "pill" }, mark)));
  showPalette(row, one("#swatches"), one("#downloads"));
  one("#command").textContent = data.command.join(row.k);
  one("#copy").textContent = "Copy";
  for (const node of all("[data-show]")) node.textContent = row.figures[node.dataset.show] ?? row.k;
  for (const node of all("[data-k]")) node.classList.toggle("current", Number(node.dataset.k) === row.k);
}

// Enlarged pixels stay sharp, so that dithering can be judged.
function sharpen() {
  const image = one("#before");
  const zoom = Math.min(image.width / image.naturalWidth, image.height / image.naturalHeight);
  one("#stage").classList.toggle("sharp", zoom > 1.5);
}

function moveDivider() {
  one("#stage").style.setProperty("--wipe", `${one("#wipe").value}%`);
}

function changeBackdrop() {
  one("#stage").dataset.backdrop = one("[name=backdrop]:checked")?.value ?? "";
}

for (const control of all("#k, [name=view]")) control.addEventListener("input", show);
for (const node of all("[data-k]")) {
  const index = data.rows.findIndex((row) => row.k === Number(node.dataset.k));
  node.querySelector(".bar")?.style.setProperty("background", gradient(data.rows[index].swatches));
  node.addEventListener("click", () => {
    setControl(one("#k"), index);
  });
}
one("#before").addEventListener("load", sharpen);
one("#wipe").addEventListener("input", moveDivider);
for (const control of all("[name=backdrop]")) control.addEventListener("input", changeBackdrop);
changeBackdrop();
moveDivider();
show();
