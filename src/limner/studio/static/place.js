// @ts-check
// The page's address owns a view's state, so Back, a reload and a copied link all bring it back.
//
// An address is `#/view/part/part?name=value`.

// Browsers refuse a page that rewrites its address many times a second.
const MOVING_DELAY = 200;

/** @typedef {string | number | boolean | null | undefined} Value */
/** @typedef {Record<string, Value | Value[]>} Values */

/**
 * @param {URLSearchParams} query
 * @param {Values} values A name with no value is taken out.
 */
function merged(query, values) {
  for (const [name, value] of Object.entries(values)) {
    query.delete(name);
    for (const each of [value].flat()) {
      if (each !== null && each !== undefined) query.append(name, String(each));
    }
  }
  return query;
}

/**
 * @param {string} view
 * @param {Value[]} parts
 * @param {Values | URLSearchParams} values
 */
export function addressOf(view, parts = [], values = {}) {
  const query = values instanceof URLSearchParams ? values : merged(new URLSearchParams(), values);
  const given = parts.filter((part) => part || part === 0);
  const path = [view, ...given].map((part) => encodeURIComponent(String(part))).join("/");
  return `#/${path}${query.size ? `?${query}` : ""}`;
}

/**
 * The query that a view was last left with, in this tab.
 * @param {string} view
 */
export const lastQuery = (view) =>
  new URLSearchParams(sessionStorage.getItem(`query:${view}`) ?? "");

/** The address of the view that is shown. */
export class Place {
  #written = location.hash;
  #timer = 0;

  constructor() {
    const [path, query] = location.hash.slice(2).split(/\?(.*)/);
    // Unlike `decodeURIComponent`, this takes a stray "%" as it is.
    const decoded = (/** @type {string} */ part) =>
      new URLSearchParams(`part=${part}`).get("part") ?? "";
    const [view, ...parts] = path.split("/").map(decoded);
    this.view = view;
    /** @type {string[]} */
    this.parts = parts;
    this.query = new URLSearchParams(query);
  }

  /** The address as it was last written. */
  get address() {
    return this.#written;
  }

  /** @param {string} name */
  get(name) {
    return this.query.get(name) ?? "";
  }

  /**
   * Changes the address without a new step in the history.
   * @param {Values} values
   * @param {{ parts?: Value[], isMoving?: boolean }} options
   */
  set(values, { parts = this.parts, isMoving = false } = {}) {
    merged(this.query, values);
    this.parts = parts.map((part) => String(part ?? ""));
    if (isMoving) this.#timer ||= setTimeout(() => this.write(), MOVING_DELAY);
    else this.write();
  }

  /** Writes what a moving control has held back. */
  write() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    const address = addressOf(this.view, this.parts, this.query);
    const isLeft = location.hash !== this.#written;
    if (isLeft || address === (this.#written || "#/")) return;
    history.replaceState(null, "", address);
    this.#written = location.hash;
  }

  /** Keeps the query for `lastQuery`, when the view is left. */
  leave() {
    sessionStorage.setItem(`query:${this.view}`, String(this.query));
  }
}
