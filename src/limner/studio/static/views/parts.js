// @ts-check
// Pieces that several views are made of.

import { collection, linkTo } from "../collection.js";
import { fill, h, select } from "../dom.js";

const MOST_LINES = 500;

/** @typedef {{ artist: string, title: string, date?: string, name: string }} Work */
/** @typedef {{ id: string, index: number }} FaceKey */

/** @param {string} text Without case or accents, for searching. */
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/**
 * A test of whether a work's artist, title, date or file has each word that is sought.
 * @param {string} sought
 */
export function matcher(sought) {
  const words = folded(sought).split(/\s+/).filter(Boolean);
  return (/** @type {Work} */ work) =>
    words.every((word) => folded(`${labelOf(work)} ${work.name}`).includes(word));
}

/** @param {Partial<Work>} work */
export const titleOf = ({ title, date }) => [title, date].filter(Boolean).join(", ");

/** @param {Partial<Work>} work */
export const labelOf = (work) => [work.artist, titleOf(work)].filter(Boolean).join(": ");

/**
 * One face of a work, with its artist and title, as a link that opens that very face.
 * @param {FaceKey} face
 * @param {{ note?: string, work?: Partial<Work> }} options
 */
export function faceTile({ id, index }, { note, work = collection.works.get(id) ?? {} } = {}) {
  return h(
    "a.tile",
    { href: linkTo({ work: { id }, index }), title: labelOf(work) },
    h("img", { alt: "", loading: "lazy", src: collection.thumbnail(id, index) }),
    h("span.name", {}, work.artist || work.title),
    h("span.caption", {}, work.artist ? titleOf(work) : work.date),
    note && h("span.caption", {}, note),
  );
}

/**
 * Fills a `details` element with lines under a summary, or hides it if there are none.
 * @param {HTMLElement} details
 * @param {string} summary
 * @param {string[]} lines
 */
export function listIn(details, summary, lines) {
  const more = lines.length > MOST_LINES && h("li", {}, `and ${lines.length - MOST_LINES} more`);
  const items = lines.slice(0, MOST_LINES).map((line) => h("li", {}, line));
  details.hidden = !lines.length;
  return fill(details, h("summary", {}, summary), h("ul", {}, items, more));
}

/**
 * A `select` of one value in the address.
 * @param {import("../place.js").Place} place
 * @param {string} name
 * @param {string[][]} options `[value, label]` pairs; the first is the default.
 * @param {() => void} after
 */
export function choice(place, name, options, after) {
  const element = select([], {
    onchange() {
      place.set({ [name]: element.value || null });
      after();
    },
  });
  element.offer = (/** @type {string[][]} */ pairs) => {
    if (element.offered !== (element.offered = JSON.stringify(pairs))) {
      fill(element, [...select(pairs).children]);
    }
    element.selectedIndex = Math.max(
      pairs.findIndex(([value]) => value === place.get(name)),
      0,
    );
  };
  element.offer(options);
  return element;
}

/**
 * The options of a `select` for each of these values, once and in order.
 * @param {string[]} values
 */
export const optionsOf = (values) =>
  [...new Set(values)]
    .filter(Boolean)
    .sort(new Intl.Collator(undefined, { numeric: true }).compare)
    .map((value) => [value, value]);

/**
 * @param {number} value
 * @param {string} unit
 */
export function signed(value, unit, digits = 0) {
  const options = { maximumFractionDigits: digits, minimumFractionDigits: digits };
  return (
    value.toLocaleString("en", { ...options, signDisplay: "exceptZero" }).replace("-", "−") + unit
  );
}
