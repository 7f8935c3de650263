// The list of bugs, and the form that narrows it.
/* global all, itemsOf, readView, addCopyButtons, BugFilter */
/* exported BugList */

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
