const TOAST_MILLISECONDS = 2500;

const one = (selector) => document.querySelector(selector);
const all = (selector) => document.querySelectorAll(selector);

function setControl(control, value) {
  control.value = value;
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// `handle` gets a key in lower case, or the name of one, and returns whether it was used.
function onShortcut(handle) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("[type=search]")) return;
    if (handle(event.key.length > 1 ? event.key : event.key.toLowerCase(), event)) event.preventDefault();
  });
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

for (const button of all(".command button")) {
  button.ariaLive = "polite";
  button.addEventListener("click", async () => {
    button.textContent = (await copyText(button.previousElementSibling)) ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), TOAST_MILLISECONDS);
  });
}
