// Controls and links only change the address, and the page is then drawn from it.
/* global all, readView, addressOf, applyStoredTheme, switchTheme, SortableTable, fitTables, BugList */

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
