// Each label takes the first place beside its dot that is free at this width, or stays hidden.
const LABEL_PLACES = [[-7, -8, "end"], [8, -8, "start"], [8, 17, "start"], [-7, 17, "end"], [0, -13, "middle"], [0, 21, "middle"]];

function placeLabels(chart) {
  const overlap = (a, b) => a.x < b.x + b.width + 2 && b.x < a.x + a.width + 2 && a.y < b.y + b.height && b.y < a.y + a.height;
  const boxes = (selector) => [...chart.querySelectorAll(selector)].map((node) => node.getBBox());
  const [texts, dots] = [boxes("text:not(.label)"), boxes("circle")];
  const { width } = chart.getBoundingClientRect();

  function place(label, obstacles) {
    return LABEL_PLACES.some(([dx, dy, anchor]) => {
      for (const pair of Object.entries({ dx, dy, "text-anchor": anchor })) label.setAttribute(...pair);
      const box = label.getBBox();
      return box.x >= 0 && box.x + box.width <= width + 12 && !obstacles.some((other) => overlap(box, other));
    });
  }

  // The mark comes last in the page and goes first here; then the largest k.
  for (const label of [...chart.querySelectorAll(".label")].reverse()) {
    const fits = place(label, [...texts, ...dots]) || (label.matches(".mark") && (place(label, texts) || place(label, [])));
    label.setAttribute("visibility", fits ? "visible" : "hidden");
    if (fits) texts.push(label.getBBox());
  }
}

const resized = new ResizeObserver((entries) => entries.forEach(({ target }) => placeLabels(target.querySelector("svg"))));
for (const chart of all(".chart")) resized.observe(chart);
