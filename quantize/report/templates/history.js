// Browsers refill a form after Back without telling the page, so that is turned off and done here, before drawing.
const savedValue = (control) => (control.type === "radio" ? "checked" : "value");
all("input").forEach((control, index) => {
  const saved = history.state?.controls?.[index];
  if (saved !== undefined) control[savedValue(control)] = saved;
});

let saving;
function saveControls() {
  history.replaceState({ controls: [...all("input")].map((control) => control[savedValue(control)]) }, "");
}
addEventListener("change", () => {
  clearTimeout(saving);
  saving = setTimeout(saveControls, 300); // some browsers limit how often this may be done
});
addEventListener("click", (event) => event.target.closest("a") && saveControls());
