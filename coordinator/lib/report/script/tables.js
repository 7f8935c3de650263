// Sorts tables, and fits them to the screen.
/* global all, makeButton, itemsOf */
/* exported SortableTable, fitTables */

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
