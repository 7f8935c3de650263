// What the reader has chosen to see. Only the address holds it, as "#PLACE?NAME=VALUE&...", so a
// reload, a shared link, Back and Forward all show the same.
/* exported readView, addressOf, itemsOf */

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
