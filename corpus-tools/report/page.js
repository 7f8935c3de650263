// The page is complete without this script, which adds search, filters, sorting and copying.
"use strict";

const PAGE_SIZE = 20;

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

/** @param {HTMLButtonElement} button */
function setUpThemeButton(button) {
  let dark = matchMedia("(prefers-color-scheme: dark)").matches;
  button.hidden = false;
  button.addEventListener("click", () => {
    dark = !dark;
    document.documentElement.style.colorScheme = dark ? "dark" : "light";
  });
}

/** @param {HTMLTableCellElement} heading */
function sortTable(heading) {
  const table = /** @type {HTMLTableElement} */ (heading.closest("table"));
  const numeric = heading.classList.contains("number");
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
  const collator = new Intl.Collator("en", { numeric: true });
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = (descending ? [second, first] : [first, second]).map((row) => row.cells[heading.cellIndex]);
    return numeric ? Number(a.dataset.value) - Number(b.dataset.value) : collator.compare(a.textContent, b.textContent);
  });
  for (const other of all("th", HTMLElement, table)) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  table.tBodies[0].append(...rows);
}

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
  for (const block of all("pre", HTMLElement, bug)) {
    block.previousElementSibling?.append(makeButton("Copy", (button) => copy(button, block)));
  }
}

/** @param {HTMLElement} element */
function searchableText(element) {
  const words = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) words.push(walker.currentNode.nodeValue);
  return words.join(" ").toLowerCase();
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[]} values
 */
function addOptions(select, values) {
  const known = [...select.options].map((option) => option.value);
  for (const value of [...new Set(values)].sort()) {
    if (!known.includes(value)) select.add(new Option(value[0].toUpperCase() + value.slice(1), value));
  }
}

/** @param {HTMLFormElement} form */
function setUpBugList(form) {
  const [search] = all("input", HTMLInputElement, form);
  const [kind, backend, order] = all("select", HTMLSelectElement, form);
  const [list, status, more] = ["#bugs", "#matches", "#more"].flatMap((id) => all(id, HTMLElement));
  const bugs = all("details", HTMLDetailsElement, list).map((element) => ({
    element,
    kinds: (element.dataset.kinds ?? "").split(", "),
    backends: (element.dataset.backends ?? "").split(", "),
    text: "",
  }));
  let limit = PAGE_SIZE;

  /** Keeps only the visible bugs in the document, so that a list of thousands stays fast. */
  function update(linked = "") {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = bugs
      .filter((bug) => !backend.value || bug.backends.includes(backend.value))
      .filter((bug) => words.every((word) => (bug.text ||= searchableText(bug.element)).includes(word)));
    const matching = found.filter((bug) => !kind.value || bug.kinds.includes(kind.value)).map((bug) => bug.element);
    if (order.value) matching.sort((a, b) => Number(b.dataset[order.value]) - Number(a.dataset[order.value]));
    const shown = matching.filter((element, place) => place < limit || element.id === linked);
    const others = words.length ? found.length - matching.length : 0;
    list.replaceChildren(...shown);
    more.hidden = shown.length === matching.length;
    status.textContent =
      (matching.length ? `Showing ${shown.length} of ${matching.length}.` : "Nothing matches.") +
      (others ? ` ${others} more under “Everything”.` : "");
  }

  /**
   * Opens the bug that a link points to, even if the filters hide it.
   * @param {string} hash
   */
  function reveal(hash) {
    const bug = bugs.find(({ element }) => `#${element.id}` === hash);
    if (!bug) return;
    if (!bug.element.isConnected) {
      form.reset();
      kind.value = bug.kinds.includes("open") ? "open" : bug.kinds[0];
      update(bug.element.id);
    }
    bug.element.open = true;
    bug.element.scrollIntoView();
    all("summary", HTMLElement, bug.element)[0].focus({ preventScroll: true });
  }

  addOptions(kind, bugs.flatMap((bug) => bug.kinds));
  addOptions(backend, bugs.flatMap((bug) => bug.backends));
  for (const { element } of bugs) element.addEventListener("toggle", () => addCopyButtons(element), { once: true });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    limit = PAGE_SIZE;
    update();
  });
  more.addEventListener("click", () => {
    limit *= 5;
    update();
  });
  addEventListener("hashchange", () => reveal(location.hash));
  addEventListener("click", ({ target }) => {
    if (target instanceof HTMLAnchorElement && target.href === location.href) reveal(target.hash);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
  });
  form.hidden = false;
  update();
  reveal(location.hash);
}

all("#theme", HTMLButtonElement).forEach(setUpThemeButton);
for (const heading of all("main > .table th", HTMLTableCellElement)) {
  heading.replaceChildren(makeButton(heading.textContent.trim(), () => sortTable(heading)));
}
all("#controls", HTMLFormElement).forEach(setUpBugList);
