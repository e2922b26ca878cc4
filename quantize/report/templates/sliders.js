// On touch screens a slider moves for a tap or a sideways drag. The browser takes any other gesture as a scroll.
const DRAG_PIXELS = 6;

for (const slider of all(".slider")) {
  const input = slider.querySelector("input");
  let start = null;
  let dragging = false;

  function follow({ clientX }) {
    const { left, width } = slider.getBoundingClientRect();
    setControl(input, Number(input.min) + ((clientX - left) / width) * (input.max - input.min));
  }

  slider.addEventListener("pointerdown", (event) => {
    if (event.target !== slider) return;
    [start, dragging] = [event, false];
    slider.setPointerCapture(event.pointerId);
  });
  slider.addEventListener("pointermove", (event) => {
    if (!start) return;
    const [across, down] = [event.clientX - start.clientX, event.clientY - start.clientY].map(Math.abs);
    dragging ||= across > Math.max(DRAG_PIXELS, down);
    if (dragging) follow(event);
  });
  slider.addEventListener("pointerup", (event) => {
    if (start && (dragging || Math.abs(event.clientY - start.clientY) <= DRAG_PIXELS)) follow(event);
    start = null;
  });
  slider.addEventListener("pointercancel", () => (start = null));
  slider.addEventListener("click", () => input.focus({ preventScroll: true }));
}
