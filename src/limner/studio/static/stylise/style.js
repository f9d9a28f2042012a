// @ts-check
// The style that Stylise shows. It lives in the address, and is what the server is sent.

import { lastQuery } from "../place.js";

/** `artists` has two places, for the artist and the one blended in; either may be "". */
const DEFAULTS = {
  artists: ["built-in:modigliani", ""],
  blend: 0.5,
  strength: 1,
  variety: 0,
  seed: 0,
  paintings: /** @type {string[]} */ ([]),
  texture_blend: 0.5,
  amount: 1,
  keep_colours: false,
  sketch: "",
};

/** @typedef {typeof DEFAULTS} Style */

/**
 * @param {URLSearchParams} query
 * @returns {Style}
 */
export function styleOf(query) {
  const read = (/** @type {string} */ name, /** @type {unknown} */ usual) => {
    const given = query.getAll(name);
    if (!given.length) return usual;
    if (Array.isArray(usual)) return given.slice(0, 2);
    if (typeof usual === "number") return Number(given[0]) || 0;
    return typeof usual === "boolean" ? given[0] === "true" : given[0];
  };
  const entries = Object.entries(DEFAULTS).map(([name, usual]) => [name, read(name, usual)]);
  return Object.fromEntries(entries);
}

/**
 * Puts these values in the address, less those that are the defaults.
 * @param {import("../place.js").Place} place
 * @param {Partial<Style>} values
 */
export function setStyle(place, values, { isMoving = false } = {}) {
  const entries = Object.entries(values).map(([name, value]) => {
    const isUsual = String(value) === String(DEFAULTS[/** @type {keyof Style} */ (name)]);
    return [name, isUsual ? null : value];
  });
  place.set(Object.fromEntries(entries), { isMoving });
}

/**
 * An address that gives no style takes the last one, so that it lasts from image to image.
 * @param {import("../place.js").Place} place
 */
export function resumeStyle(place) {
  if (!place.query.size) setStyle(place, styleOf(lastQuery("stylise")));
}
