// Shows a comparison (see comparison.py) on a canvas. A page opened from a disk may draw its pictures
// but not read their pixels, so even the differences are made by drawing.
function makeViewer({ folder, wheelZooms }) {
  const BACKDROPS = { light: "#fff", dark: "#111" };
  const CHECKS = { side: 8, colors: ["#d4d4d4", "#a9a9a9"] }; // on which both black and white artwork show
  const DOUBLINGS = 3; // of the differences
  const MOST_ZOOM = 64;
  const WORST_SIDE = 200; // pixels that are in view around the worst place
  const PAN_PIXELS = 80;
  const TAP_PIXELS = 5;
  const FRAMES_AHEAD = 8;
  const HELD_PIXELS = 1 << 26;

  const stage = one("#stage");
  const canvas = stage.querySelector("canvas");
  const pen = canvas.getContext("2d");
  const choice = (name) => one(`[name=${name}]:checked`).value;
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

  let shown = null;
  let label = "";
  // `scale` is in the screen's own pixels for one of the image's, and x and y are the point in the middle.
  const view = { scale: 1, x: 0, y: 0, isFitted: true };
  let [frame, split, showsOriginal, timer] = [0, 0.5, false, null];

  // Pictures

  const pictures = new Map(); // the last used come last
  function picture(name) {
    const image = pictures.get(name) ?? new Image();
    if (!image.src) {
      image.ready = new Promise((resolve) => (image.onload = image.onerror = resolve));
      image.src = folder(name);
    }
    pictures.delete(name);
    pictures.set(name, image);
    const room = Math.max(HELD_PIXELS / (shown.width * shown.height), 2 * FRAMES_AHEAD + 4);
    if (pictures.size > Math.min(room, 1200)) pictures.delete(pictures.keys().next().value);
    return image;
  }
  const pair = (number, of = shown) => [of.before[number], of.after[number]].map(picture);
  const loaded = (images) => Promise.all(images.map((image) => image.ready));

  // Geometry

  const trueScale = () => Math.max(Math.round(devicePixelRatio), 1);

  function panes() {
    const { width, height } = canvas;
    if (choice("mode") !== "side") return [{ x: 0, y: 0, width, height }];
    const gap = 4 * trueScale();
    const [across, down] = [Math.floor((width - gap) / 2), Math.floor((height - gap) / 2)];
    return width >= height
      ? [0, width - across].map((x) => ({ x, y: 0, width: across, height }))
      : [0, height - down].map((y) => ({ x: 0, y, width, height: down }));
  }

  // An enlarged pixel takes a whole number of the screen's, or a dither would show bands that it has not.
  const even = (scale) => (scale > 1 ? Math.floor(scale) : scale);
  function fitScale() {
    const [{ width, height }] = panes();
    return even(Math.min(width / shown.width, height / shown.height, 16 * trueScale()));
  }

  function settle() {
    const [pane] = panes();
    view.scale = view.isFitted ? fitScale() : clamp(view.scale, Math.min(fitScale(), 1), MOST_ZOOM * trueScale());
    for (const [axis, side] of [["x", "width"], ["y", "height"]]) {
      const reach = Math.min(pane[side] / view.scale, shown[side]) / 2;
      view[axis] = clamp(view[axis], reach, shown[side] - reach);
    }
  }

  // Where a pointer is, in the screen's pixels from the middle of its pane.
  function offset({ clientX, clientY }) {
    const box = canvas.getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top].map((length) => length * devicePixelRatio);
    const pane = panes().findLast((each) => x >= each.x && y >= each.y) ?? panes()[0];
    return [x - pane.x - pane.width / 2, y - pane.y - pane.height / 2];
  }

  function zoomTo(scale, [across, down] = [0, 0]) {
    const [x, y] = [view.x + across / view.scale, view.y + down / view.scale];
    Object.assign(view, { scale, isFitted: false });
    settle();
    Object.assign(view, { x: x - across / view.scale, y: y - down / view.scale });
    redraw();
  }

  const zoomStep = (direction, at) =>
    zoomTo(2 ** (direction > 0 ? Math.floor(Math.log2(view.scale / trueScale()) + 1.01) : Math.ceil(Math.log2(view.scale / trueScale()) - 1.01)) * trueScale(), at);

  function pan(across, down) {
    view.x += (across * devicePixelRatio) / view.scale;
    view.y += (down * devicePixelRatio) / view.scale;
    redraw();
  }

  function fit() {
    view.isFitted = true;
    redraw();
  }

  function goToWorst() {
    const [{ width, height }] = panes();
    const scale = Math.max(even(Math.min(Math.min(width, height) / WORST_SIDE, 2 * trueScale())), trueScale());
    [frame, view.x, view.y] = shown.worst ?? [0, 0, 0];
    Object.assign(view, { scale, isFitted: !shown.worst || fitScale() >= scale });
    redraw();
  }

  // Drawing

  const sheet = (width, height) => Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");

  function checks() {
    const side = CHECKS.side * trueScale();
    const tile = sheet(2 * side, 2 * side);
    for (const n of [0, 1, 2, 3]) {
      tile.fillStyle = CHECKS.colors[(n + (n >> 1)) % 2];
      tile.fillRect((n % 2) * side, (n >> 1) * side, side, side);
    }
    return pen.createPattern(tile.canvas, "repeat");
  }

  function paint(target, image, pane, backdrop, from = 0) {
    const left = Math.round(pane.width / 2 - view.x * view.scale);
    const top = Math.round(pane.height / 2 - view.y * view.scale);
    const box = [left, top, Math.ceil(shown.width * view.scale), Math.ceil(shown.height * view.scale)];
    target.save();
    target.translate(pane.x, pane.y);
    target.beginPath();
    target.rect(from, 0, pane.width - from, pane.height);
    target.clip();
    Object.assign(target, { fillStyle: backdrop, imageSmoothingEnabled: view.scale < 1, imageSmoothingQuality: "high" });
    target.fillRect(...box);
    if (image.naturalWidth) target.drawImage(image, ...box);
    target.restore();
  }

  // Transparency is compared on black and on white, and the larger difference is shown.
  const sheets = [sheet(1, 1), sheet(1, 1)];
  function paintDifferences(images, pane) {
    for (const backdrop of shown.has_alpha ? ["#000", "#fff"] : ["#000"]) {
      sheets.forEach((each, side) => {
        Object.assign(each.canvas, { width: pane.width, height: pane.height });
        paint(each, images[side], pane, backdrop);
      });
      const [map, other] = sheets;
      map.globalCompositeOperation = "difference";
      map.drawImage(other.canvas, 0, 0);
      map.globalCompositeOperation = "lighter";
      for (let n = 0; n < DOUBLINGS; n++) map.drawImage(map.canvas, 0, 0);
      pen.globalCompositeOperation = "lighten";
      pen.drawImage(map.canvas, 0, 0);
    }
    pen.globalCompositeOperation = "source-over";
  }

  function draw(images) {
    const [mode, [first, second]] = [choice("mode"), panes()];
    const backdrop = BACKDROPS[choice("backdrop")] ?? checks();
    pen.clearRect(0, 0, canvas.width, canvas.height);
    if (mode === "diff") paintDifferences(images, first);
    else paint(pen, images[Number(mode === "flip" && !showsOriginal)], first, backdrop);
    if (mode === "side") paint(pen, images[1], second, backdrop);
    if (mode === "split") paint(pen, images[1], first, backdrop, Math.round(split * first.width));

    const alone = { flip: showsOriginal ? "Original" : label, diff: `Differences × ${2 ** DOUBLINGS}; black is unchanged` };
    one("#first-tag").textContent = alone[mode] ?? "Original";
    one("#second-tag").textContent = alone[mode] ? "" : label;
    one("#missing").hidden = images.every((image) => image.naturalWidth);
    const percent = (100 * view.scale) / trueScale();
    one("#zoom").textContent = `${percent < 10 ? percent.toFixed(1) : Math.round(percent)}%`;
    one("#divider").ariaValueNow = Math.round(100 * split);
    one("#frame").value = frame;
    const fewer = shown.ends.length < shown.frames ? `, taken evenly from ${shown.frames}` : "";
    one("#frame-text").textContent = `Frame ${frame + 1} of ${shown.ends.length}${fewer}`;
    stage.style.setProperty("--split", `${100 * split}%`);
    Object.assign(stage.dataset, { mode, stacked: second?.y > 0 });
    // While the whole is in view, a finger may scroll the page.
    stage.style.touchAction = wheelZooms || view.scale > fitScale() ? "none" : "pan-y";
  }

  // Both sides are drawn together once both are there, so they never show different frames.
  let drawing = 0;
  async function redraw() {
    if (!shown || !canvas.width || !canvas.height) return;
    const [mine, images] = [++drawing, pair(frame)];
    settle();
    stage.ariaBusy = true;
    await loaded(images);
    await new Promise(requestAnimationFrame);
    if (!shown || images.some((image, side) => image !== pair(frame)[side]) || (mine !== drawing && stage.ariaBusy === "false")) return;
    draw(images);
    stage.ariaBusy = false;
  }

  function measure() {
    const { width, height } = stage.getBoundingClientRect();
    const size = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (size[0] === canvas.width && size[1] === canvas.height) return;
    [canvas.width, canvas.height] = size;
    Object.assign(canvas.style, { width: `${size[0] / devicePixelRatio}px`, height: `${size[1] / devicePixelRatio}px` });
    redraw();
  }
  new ResizeObserver(measure).observe(stage);
  addEventListener("resize", measure);

  // Animation

  function play(plays) {
    clearTimeout(timer);
    timer = null;
    one("#play").textContent = plays ? "Pause" : "Play";
    if (plays && shown.ends.length > 1) holdFrame(performance.now());
  }

  function holdFrame(since) {
    const { ends } = shown;
    const due = since + ends[frame] - (ends[frame - 1] ?? 0);
    const coming = Array.from({ length: FRAMES_AHEAD }, (_, n) => pair((frame + 1 + n) % ends.length));
    const mine = (timer = setTimeout(async () => {
      await loaded(coming[0]);
      if (timer !== mine) return;
      frame = (frame + 1) % ends.length;
      redraw();
      holdFrame(Math.max(due, performance.now() - 100)); // after a stall it does not rush to catch up
    }, due - performance.now()));
  }

  function goToFrame(number) {
    play(false);
    frame = (number + shown.ends.length) % shown.ends.length;
    redraw();
  }
  one("#frame").addEventListener("input", (event) => goToFrame(Number(event.target.value)));

  // Controls

  function select(name, value) {
    const options = [...all(`[name=${name}]`)];
    const next = options[(options.findIndex((option) => option.checked) + 1) % options.length];
    (options.find((option) => option.value === value) ?? next).checked = true;
    redraw();
  }

  function flip() {
    showsOriginal = choice("mode") !== "flip" || !showsOriginal;
    select("mode", "flip");
  }

  function moveDivider(share) {
    split = clamp(share, 0, 1);
    redraw();
  }

  let modeBeforeMap = choice("mode");
  const KEYS = {
    "+": () => zoomStep(1),
    "=": () => zoomStep(1),
    "-": () => zoomStep(-1),
    0: fit,
    1: () => zoomTo(trueScale()),
    w: () => (play(false), goToWorst()),
    f: flip,
    v: () => select("mode"),
    b: () => select("backdrop"),
    d() {
      if (choice("mode") === "diff") return select("mode", modeBeforeMap);
      modeBeforeMap = choice("mode");
      select("mode", "diff");
    },
    p: () => play(!timer),
    ",": () => goToFrame(frame - 1),
    ".": () => goToFrame(frame + 1),
  };
  const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

  onShortcut((key, { target }) => {
    const arrow = ARROWS[key];
    if (!shown || !canvas.width) return false;
    if (arrow && target.id === "divider") moveDivider(split + 0.05 * (arrow[0] || -arrow[1]));
    else if (arrow && (target === stage || (wheelZooms && !target.matches("input, select")))) pan(...arrow.map((n) => n * PAN_PIXELS));
    else if (KEYS[key]) KEYS[key]();
    else return false;
    return true;
  });
  for (const button of all("#viewer [data-key]")) button.addEventListener("click", () => KEYS[button.dataset.key]());
  for (const control of all("[name=mode], [name=backdrop]")) control.addEventListener("input", redraw);

  const pointers = new Map();
  let travel = 0;
  stage.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    travel = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, { clientX: event.clientX, clientY: event.clientY, holdsDivider: event.target.id === "divider" });
    stage.setPointerCapture(event.pointerId);
  });
  stage.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const other = [...pointers.values()].find((each) => each !== last);
    const [across, down] = [last.clientX - event.clientX, last.clientY - event.clientY];
    travel += Math.hypot(across, down);
    if (other) {
      const apart = (from) => Math.hypot(from.clientX - other.clientX, from.clientY - other.clientY) || 1;
      zoomTo((view.scale * apart(event)) / apart(last), offset(other));
    } else if (last.holdsDivider) {
      const box = stage.getBoundingClientRect();
      moveDivider((event.clientX - box.left) / box.width);
    } else pan(across, down);
    Object.assign(last, { clientX: event.clientX, clientY: event.clientY });
  });
  for (const type of ["pointerup", "pointercancel"]) {
    stage.addEventListener(type, (event) => {
      const isTap = pointers.delete(event.pointerId) && type === "pointerup" && travel < TAP_PIXELS;
      if (isTap && choice("mode") === "flip") flip();
      if (travel === Infinity && view.scale > 1) zoomTo(Math.round(view.scale));
    });
  }
  stage.addEventListener("dblclick", (event) => choice("mode") === "flip" || zoomStep(event.shiftKey ? -1 : 1, offset(event)));

  // In a page that scrolls, the wheel zooms only once the picture has been clicked, or with Ctrl as in a pinch.
  let turning;
  stage.addEventListener("wheel", (event) => {
    if (!(wheelZooms || event.ctrlKey || document.activeElement === stage)) return;
    event.preventDefault();
    const turn = clamp(event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 4 : 1), -120, 120);
    const at = offset(event);
    zoomTo(view.scale * 2 ** (-turn / 200), at);
    clearTimeout(turning);
    turning = setTimeout(() => view.scale > 1 && zoomTo((turn < 0 ? Math.ceil : Math.floor)(view.scale), at), 250);
  }, { passive: false });

  return {
    // `at` is "worst", or else the view stays where it is, unless the pictures are of another size.
    show(comparison, resultLabel, at) {
      const isAlike = ["width", "height", "frames"].every((key) => shown?.[key] === comparison?.[key]);
      const plays = isAlike && !at ? timer : !matchMedia("(prefers-reduced-motion: reduce)").matches;
      [shown, label] = [comparison, resultLabel];
      one("#viewer").hidden = !shown;
      if (!shown) return play(false);
      one("#timeline").hidden = shown.ends.length < 2;
      one("#frame").max = shown.ends.length - 1;
      one("#worst").disabled = !shown.worst;
      one("[name=backdrop]").closest("fieldset").hidden = !shown.has_alpha;
      if (!isAlike) [frame, view.isFitted] = [0, true];
      showsOriginal = false;
      measure();
      if (at === "worst") goToWorst();
      redraw();
      play(plays);
    },
    preload: (comparison) => shown && comparison && pair(comparison.worst?.[0] ?? 0, comparison),
  };
}
