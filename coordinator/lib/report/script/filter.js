// Decides which bugs a view lists.
/* global all, itemsOf, readView */
/* exported BugFilter */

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
