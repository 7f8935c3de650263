// The page is complete without its script, which adds search, filters, sorting and copying.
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

// What the reader has chosen to see. Only the address holds it, as "#PLACE?NAME=VALUE&...", so a
// reload, a shared link, Back and Forward all show the same.

const DEFAULT_VIEW = {
  place: "", // the id of a heading, or "bug-ID"
  search: "",
  show: "open", // a status or a verdict; "" for everything
  backend: "",
  where: "", // a target or a cell of the heat map
  order: "",
  limit: "", // how many bugs are listed, after "Show more"
  open: "", // the ids of the unfolded bugs
  sort: "", // "TABLE.COLUMN.DIRECTION" for each sorted table
};

/** @typedef {typeof DEFAULT_VIEW} View */
/** @typedef {(changes: Partial<View>, replace?: boolean) => void} ChangeView */

const VIEW_PARAMETERS = /** @type {(keyof View)[]} */ (Object.keys(DEFAULT_VIEW)).filter((name) => name !== "place");

/** @param {string} list */
function itemsOf(list) {
  return list.split(" ").filter(Boolean);
}

/**
 * @param {string} hash
 * @returns {View}
 */
function readView(hash) {
  const [place, ...query] = hash.slice(1).split("?");
  const parameters = new URLSearchParams(query.join("?"));
  const view = { ...DEFAULT_VIEW, place };
  for (const name of VIEW_PARAMETERS) view[name] = parameters.get(name) ?? view[name];
  return view;
}

/**
 * Leaves out the defaults, and that the bug which the address points to is unfolded.
 * @param {View} view
 */
function addressOf(view) {
  const open = itemsOf(view.open).filter((id) => `bug-${id}` !== view.place);
  const values = { ...view, open: open.join(" ") };
  const chosen = VIEW_PARAMETERS.filter((name) => values[name] !== DEFAULT_VIEW[name]);
  const query = new URLSearchParams(chosen.map((name) => [name, values[name]])).toString();
  return new URL(`#${view.place}${query && "?"}${query}`, location.href).href;
}

// The theme is the reader's and not the link's, so the browser keeps it and the address does not.

const THEME_KEY = "cgsweep-theme";

function applyStoredTheme() {
  try {
    document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? "";
  } catch {
    // A sandboxed page has no storage, and follows the system's theme.
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  try {
    localStorage.setItem(THEME_KEY, dataset.theme);
  } catch {
    // Without storage the choice lasts as long as this page.
  }
}

// Buttons that copy a bug's command, reproducer or stack.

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

// Sorts tables, and fits them to the screen.

const COLLATOR = new Intl.Collator("en", { numeric: true });

class SortableTable {
  /**
   * @param {HTMLTableElement} table
   * @param {ChangeView} changeView
   */
  constructor(table, changeView) {
    this.body = table.tBodies[0];
    this.rows = [...this.body.rows];
    this.headings = all("th", HTMLTableCellElement, table);
    this.name = this.headingAbove(table);
    this.order = "";
    /** @type {string[]} */
    this.otherOrders = [];
    for (const heading of this.headings) {
      const sort = () => changeView({ place: this.name, sort: [...this.otherOrders, this.nextOrder(heading)].join(" ") });
      heading.replaceChildren(makeButton(heading.textContent.trim(), sort));
    }
  }

  /** @param {HTMLTableElement} table */
  headingAbove(table) {
    let above = table.closest(".table");
    while (above && !above.id) above = above.previousElementSibling;
    return above?.id ?? "";
  }

  /** @param {HTMLTableCellElement} heading */
  nextOrder(heading) {
    const descending = heading.ariaSort ? heading.ariaSort === "ascending" : heading.classList.contains("number");
    return `${this.name}.${heading.cellIndex}.${descending ? "descending" : "ascending"}`;
  }

  /**
   * @param {HTMLTableCellElement} heading
   * @param {boolean} descending
   */
  rowsSortedBy(heading, descending) {
    return [...this.rows].sort((first, second) => {
      const [a, b] = (descending ? [second, first] : [first, second]).map((row) => row.cells[heading.cellIndex]);
      return heading.classList.contains("number")
        ? Number(a.dataset.value) - Number(b.dataset.value)
        : COLLATOR.compare(a.textContent, b.textContent);
    });
  }

  /** @param {View} view */
  show(view) {
    const order = itemsOf(view.sort).find((each) => each.startsWith(`${this.name}.`)) ?? "";
    this.otherOrders = itemsOf(view.sort).filter((each) => each !== order);
    if (order === this.order) return;
    this.order = order;
    const [, column, direction] = order.split(".");
    const sorted = this.headings[Number(column)];
    for (const heading of this.headings) heading.ariaSort = heading === sorted ? direction : null;
    this.body.append(...(sorted ? this.rowsSortedBy(sorted, direction === "descending") : this.rows));
  }
}

/**
 * Turns each row into a block, in which every value has its column's heading.
 * @param {HTMLElement} frame
 */
function stackTable(frame) {
  const labels = all("th", HTMLElement, frame).map((heading) => heading.textContent.trim());
  for (const cell of all("td", HTMLTableCellElement, frame)) cell.dataset.label = labels[cell.cellIndex];
  frame.classList.add("stacked");
}

/**
 * Tightens the tables that would hide columns sideways, and stacks those that still do. Measuring
 * a long table is slow, so it is done only once for each width.
 */
function fitTables() {
  const width = String(document.documentElement.clientWidth);
  const frames = all(`.table:not([data-fits="${width}"], details:not([open]) *)`, HTMLElement);
  const tooWide = () => frames.filter((frame) => frame.scrollWidth > frame.clientWidth);
  for (const frame of frames) {
    frame.dataset.fits = width;
    frame.classList.remove("tight", "stacked");
  }
  for (const frame of tooWide()) frame.classList.add("tight");
  tooWide().forEach(stackTable);
}

// Decides which bugs a view lists.

/** @typedef {ReturnType<typeof readBug>} Bug */

/** @param {HTMLDetailsElement} element */
function readBug(element) {
  const [kinds, backends, names, formerIds] = ["kinds", "backends", "names", "formerIds"].map((key) =>
    itemsOf(element.dataset[key] ?? ""),
  );
  return { element, id: element.id.slice("bug-".length), kinds, backends, names, formerIds, text: "" };
}

/**
 * Leaves out the labels, and the grid, which also names the targets that pass.
 * @param {Bug} bug
 */
function searchableText(bug) {
  const parts = all("summary > b, dd, pre", HTMLElement, bug.element).map((part) => part.textContent);
  return [...parts, ...bug.formerIds].join(" ").toLowerCase();
}

/** The ids of the bugs and gaps behind each link of the heat map, by the link's "where". */
function readHeatMap() {
  return new Map(
    all("a[data-bugs]", HTMLAnchorElement).map((link) => [readView(link.hash).where, itemsOf(link.dataset.bugs ?? "")]),
  );
}

class BugFilter {
  /** @param {HTMLElement} list */
  constructor(list) {
    this.bugs = all("details", HTMLDetailsElement, list).map(readBug);
    this.heatMap = readHeatMap();
    this.backendNames = new Set([
      ...itemsOf(list.dataset.names ?? ""),
      ...this.bugs.flatMap((bug) => bug.names),
      ...[...this.heatMap.keys()].map((where) => where.split(/[-: ]/)[0]), // such as "riscv64"
    ]);
  }

  /**
   * As on the command line, an id may be short, and former ids count if no present one matches.
   * @param {string} prefix
   */
  withId(prefix) {
    const present = this.bugs.filter((bug) => bug.id.startsWith(prefix));
    return present.length ? present : this.bugs.filter((bug) => bug.formerIds.some((id) => id.startsWith(prefix)));
  }

  /**
   * A backend's name finds the bugs of that backend, and not those of a file that is named after it.
   * @param {Bug} bug
   * @param {string} word
   */
  hasWord(bug, word) {
    return this.backendNames.has(word) ? bug.names.includes(word) : (bug.text ||= searchableText(bug)).includes(word);
  }

  /** @param {View} view */
  matching(view) {
    const words = view.search.toLowerCase().split(/\s+/).filter(Boolean);
    const here = new Set(this.heatMap.get(view.where));
    return this.bugs.filter(
      (bug) =>
        (!view.show || bug.kinds.includes(view.show)) &&
        (!view.backend || bug.backends.includes(view.backend)) &&
        (!view.where || here.has(bug.id)) &&
        words.every((word) => this.hasWord(bug, word)),
    );
  }
}

// The list of bugs, and the form that narrows it.

const PAGE_SIZE = 20;
const LIST_PLACE = "what-to-fix-first";

/**
 * A value that only the address has gets an option too, so that the box never shows another.
 * @param {HTMLSelectElement} select
 * @param {string} value
 */
function addOption(select, value, label = value) {
  if (![...select.options].some((option) => option.value === value)) select.add(new Option(label, value));
}

class BugList {
  /**
   * @param {HTMLFormElement} form
   * @param {ChangeView} changeView
   */
  constructor(form, changeView) {
    this.list = all("#bugs", HTMLElement)[0];
    this.status = all("#matches", HTMLElement)[0];
    this.more = all("#more", HTMLElement)[0];
    this.where = all("#where", HTMLElement)[0];
    this.search = all("input", HTMLInputElement, form)[0];
    this.selects = all("select", HTMLSelectElement, form);
    this.filter = new BugFilter(this.list);
    this.view = readView("");
    for (const kind of new Set(this.filter.bugs.flatMap((bug) => bug.kinds).sort())) {
      addOption(this.selects[0], kind, kind.charAt(0).toUpperCase() + kind.slice(1));
    }
    this.listenToControls(form, changeView);
    this.list.addEventListener("toggle", (event) => this.noteUnfolded(event.target, changeView), true);
    form.hidden = false;
  }

  /**
   * @param {HTMLFormElement} form
   * @param {ChangeView} changeView
   */
  listenToControls(form, changeView) {
    const afresh = { place: LIST_PLACE, limit: "", open: "" };
    form.addEventListener("submit", (event) => event.preventDefault());
    for (const select of this.selects) {
      select.addEventListener("input", () => changeView({ ...afresh, [select.name]: select.value }));
    }
    // Back undoes a whole search, not its last letter.
    this.search.addEventListener("input", () => {
      const isRefining = this.view.search !== "" && this.search.value !== "" && this.view.place === LIST_PLACE;
      changeView({ ...afresh, search: this.search.value }, isRefining);
    });
    this.where.addEventListener("click", () => changeView({ ...afresh, where: "" }));
    this.more.addEventListener("click", () => changeView({ place: LIST_PLACE, limit: String(5 * this.limit) }));
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === this.search) return;
      event.preventDefault();
      this.search.focus();
    });
  }

  get limit() {
    return Number(this.view.limit) > 0 ? Number(this.view.limit) : PAGE_SIZE;
  }

  /**
   * @param {EventTarget | null} element
   * @param {ChangeView} changeView
   */
  noteUnfolded(element, changeView) {
    const bug = this.filter.bugs.find((each) => each.element === element);
    if (!bug || bug.element.open === itemsOf(this.view.open).includes(bug.id)) return;
    const open = this.filter.bugs.filter((each) => each.element.open).map((each) => each.id);
    changeView({ place: bug.element.open ? bug.element.id : LIST_PLACE, open: open.join(" ") });
  }

  /**
   * A link to a bug unfolds it, and drops the filters if they hide it. An id that names no bug, or
   * several, is searched for.
   * @param {View} view
   * @returns {View}
   */
  resolve(view) {
    if (!view.place.startsWith("bug-")) return view;
    const prefix = view.place.slice("bug-".length).toLowerCase();
    const [bug, ...others] = this.filter.withId(prefix);
    if (!bug || others.length) return { ...readView(""), place: LIST_PLACE, search: prefix, show: "" };
    const show = bug.kinds.includes("open") ? "open" : bug.kinds[0];
    const filters = this.filter.matching(view).includes(bug) ? view : { ...readView(""), show };
    return { ...filters, place: bug.element.id, open: [...new Set([...itemsOf(view.open), bug.id])].join(" ") };
  }

  /** @param {View} view */
  showControls(view) {
    if (this.search.value !== view.search) this.search.value = view.search;
    for (const select of this.selects) {
      const value = view[/** @type {keyof View} */ (select.name)];
      addOption(select, value);
      select.value = value;
    }
    this.where.hidden = !view.where;
    this.where.textContent = `Only the bugs and gaps of ${view.where}`;
  }

  /**
   * @param {number} shown
   * @param {number} matching
   */
  showCounts(shown, matching) {
    const { view } = this;
    const others = view.search || view.backend ? this.filter.matching({ ...view, show: "" }).length - matching : 0;
    this.more.hidden = shown === matching;
    this.status.textContent =
      (matching ? `Showing ${shown} of ${matching}.` : "Nothing matches.") +
      (others ? ` ${others} more under “Everything”.` : "");
  }

  /**
   * Keeps only the visible bugs in the document, so that a list of thousands stays fast.
   * @param {View} view
   */
  show(view) {
    this.view = view;
    const open = new Set(itemsOf(view.open));
    const matching = this.filter.matching(view);
    if (view.order) matching.sort((a, b) => Number(b.element.dataset[view.order]) - Number(a.element.dataset[view.order]));
    const shown = matching.filter((bug, rank) => rank < this.limit || open.has(bug.id)).map((bug) => bug.element);
    for (const { element, id } of this.filter.bugs) {
      element.open = open.has(id);
      if (element.open) addCopyButtons(element);
    }
    // Putting the same bugs back would lose the keyboard's focus.
    const before = [...this.list.children];
    if (shown.length !== before.length || shown.some((element, at) => element !== before[at])) {
      this.list.replaceChildren(...shown);
    }
    this.showControls(view);
    this.showCounts(shown.length, matching.length);
  }
}

// Controls and links only change the address, and the page is then drawn from it.

class Page {
  constructor() {
    this.view = readView("");
    /** @type {ChangeView} */
    const changeView = (changes, replace) => this.go(addressOf({ ...this.view, ...changes }), replace);
    this.tables = all("main > .table > table", HTMLTableElement).map((table) => new SortableTable(table, changeView));
    this.bugs = all("#controls", HTMLFormElement).map((form) => new BugList(form, changeView)).at(0);
  }

  draw() {
    const view = readView(location.hash);
    this.view = this.bugs?.resolve(view) ?? view;
    this.bugs?.show(this.view);
    for (const table of this.tables) table.show(this.view);
    for (const link of all("#sections a", HTMLAnchorElement)) {
      link.href = addressOf({ ...this.view, place: readView(link.hash).place });
    }
    fitTables();
  }

  /**
   * @param {string} address
   * @param {boolean} [replace]
   */
  go(address, replace) {
    history[replace || address === location.href ? "replaceState" : "pushState"]("visited", "", address);
    this.draw();
  }

  scrollToPlace() {
    const place = document.getElementById(this.view.place);
    place?.scrollIntoView();
    place?.querySelector("summary")?.focus({ preventScroll: true });
  }

  /** The browser itself scrolls back to where the reader was at an address already visited. */
  arrive() {
    const isNew = !history.state;
    this.go(location.href);
    if (isNew) this.scrollToPlace();
  }

  /** @param {MouseEvent} event */
  followLink(event) {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || link.href.split("#")[0] !== location.href.split("#")[0] || !link.hash) return;
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    this.go(link.href);
    this.scrollToPlace();
  }
}

applyStoredTheme();
addEventListener("pageshow", applyStoredTheme);
addEventListener("DOMContentLoaded", () => {
  const page = new Page();
  const [theme] = all("#theme", HTMLButtonElement);
  theme.hidden = false;
  theme.addEventListener("click", switchTheme);
  addEventListener("click", (event) => page.followLink(event));
  addEventListener("popstate", () => page.arrive());
  addEventListener("resize", fitTables);
  // Paper has no "Show more".
  addEventListener("beforeprint", () => page.bugs?.show({ ...page.view, limit: "Infinity" }));
  addEventListener("afterprint", () => page.draw());
  page.arrive();
});
