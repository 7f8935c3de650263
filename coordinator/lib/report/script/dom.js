// The page is complete without its script, which adds search, filters, sorting and copying.
// The build joins the files of this folder into that one script.
/* exported all, makeButton */
"use strict";

/**
 * @template {HTMLElement} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [root]
 * @returns {T[]}
 */
function all(selector, type, root = document) {
  return [...root.querySelectorAll(selector)].flatMap((node) => (node instanceof type ? [node] : []));
}

/**
 * @param {string} label
 * @param {(button: HTMLButtonElement) => unknown} action
 */
function makeButton(label, action) {
  const button = document.createElement("button");
  button.textContent = label;
  button.addEventListener("click", () => action(button));
  return button;
}
