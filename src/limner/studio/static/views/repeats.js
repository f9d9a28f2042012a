// @ts-check
// Pairs of faces that repeat one design: copies, replicas and reversed cartoons.

import { address, ask } from "../api.js";
import { collection } from "../collection.js";
import { count, empty, h } from "../dom.js";
import { live, partialNote } from "../live.js";
import { faceTile } from "./parts.js";
import { needsCollection } from "./welcome.js";

/**
 * @typedef {object} Pair
 * @property {import("./parts.js").FaceKey[]} faces
 * @property {string} key
 * @property {boolean} mirrored
 * @property {number} likeness
 */

/** @param {Pair} pair */
function row({ faces, key, mirrored, likeness }) {
  const src = address("repeats/overlay", { key, at: Date.now() });
  const overlay = h(
    "figure.tile",
    {},
    h("img", { src, loading: "lazy", alt: "The edges of the two faces, aligned" }),
    h("span.name", {}, `Likeness ${likeness.toFixed(2)}`),
    h("span.caption", {}, mirrored ? "Mirrored" : "The same way round"),
  );
  return h(
    ".repeat",
    {},
    faces.map((face) => faceTile(face)),
    overlay,
  );
}

/**
 * @param {import("../place.js").Place} _place
 * @param {AbortSignal} signal
 */
export async function repeats(_place, signal) {
  if (!collection.works.size) return needsCollection("Finding repeats needs a collection");
  const body = h("div");
  async function make() {
    /** @type {{ pairs: Pair[], total: number }} */
    const { pairs, total } = await ask("repeats");
    if (!total) return empty("No face is repeated");
    const note = total > pairs.length && `The ${pairs.length} most alike; limner repeats lists all`;
    return [
      h("h2", {}, count(total, "pair"), h("span", {}, note || "The most alike first")),
      h(".repeats", {}, pairs.map(row)),
    ];
  }
  live(body, "Looking for repeated faces", make, signal);
  const lede = h("p.lede", {}, "Copies, replicas and reversed cartoons");
  const key = h(
    "p.quiet",
    {},
    "The first face's edges are red, the second's blue, and shared ones dark.",
  );
  const head = h("div", {}, h("h1", {}, "Repeats"), lede, key, partialNote(signal));
  return h(".page", {}, h(".head", {}, head), body);
}
