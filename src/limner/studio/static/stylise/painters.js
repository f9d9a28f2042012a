// @ts-check
// A painter by name: one choice that sets both the geometry and the paint.

import { address, settings } from "../api.js";
import { button, h } from "../dom.js";

/** @typedef {import("./style.js").Style} Style */
/** @typedef {{ id: string, key: string, name: string, short: string }} Painter */

/** @param {Painter} painter */
export const paintOf = ({ id }) => address(`painters/${id.split(":")[1]}`);

/** @param {(values: Partial<Style>) => void} change */
export function painters(change) {
  /** @type {Painter[]} */
  const all = settings.painters;
  const tiles = all.map((painter) => {
    const { id, key, name, short } = painter;
    const choose = () => change({ artists: [key, ""], paintings: [id], sketch: "" });
    const content = [h("img", { alt: "", src: paintOf(painter) }), h("span", {}, short)];
    return button(content, choose, { title: name });
  });
  const group = h(".painters", { role: "group", ariaLabel: "Painters" }, tiles);

  /** @param {Style} style */
  function update({ artists, paintings, sketch }) {
    const chosen = String([...artists.filter(Boolean), ...paintings]);
    all.forEach(({ id, key }, index) => {
      tiles[index].ariaPressed = !sketch && chosen === String([key, id]);
    });
  }
  return { element: h("section", {}, h("h2", {}, "Paint it like"), group), update };
}
