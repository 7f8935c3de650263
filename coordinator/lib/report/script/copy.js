// Buttons that copy a bug's command, reproducer or stack.
/* global all, makeButton */
/* exported addCopyButtons */

/**
 * @param {HTMLButtonElement} button
 * @param {HTMLElement} block
 */
async function copy(button, block) {
  let copied = true;
  try {
    await navigator.clipboard.writeText(block.textContent);
  } catch {
    // A page served over plain HTTP has no clipboard object.
    getSelection()?.selectAllChildren(block);
    copied = document.execCommand("copy");
  }
  button.textContent = copied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

/** @param {HTMLElement} bug */
function addCopyButtons(bug) {
  for (const block of all("h4:not(:has(button)) + pre", HTMLElement, bug)) {
    block.previousElementSibling?.append(makeButton("Copy", (button) => copy(button, block)));
  }
}
