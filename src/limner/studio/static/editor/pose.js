// @ts-check
// The current face's pose, and its hidden points.

import { ask, latestOnly } from "../api.js";
import { button, count, fill, h, sentence } from "../dom.js";
import { isHidden } from "./faces.js";

/** @type {[name: string, negative: string, positive: string][]} */
const ANGLES = [
  ["turn", "left", "right"],
  ["nod", "up", "down"],
  ["tilt", "anticlockwise", "clockwise"],
];

/** @param {Record<string, number | null>} pose */
function inWords(pose) {
  if (pose.turn === null) return "Too few points to tell its pose";
  const parts = ANGLES.map(([name, negative, positive]) => {
    const degrees = Math.round(pose[name] ?? 0);
    return `${name} ${Math.abs(degrees)}°${degrees ? ` ${degrees < 0 ? negative : positive}` : ""}`;
  });
  return sentence(parts.join(", "));
}

/** @param {any} editor */
export function pose(editor) {
  const [angles, hidden] = [h("p.quiet.pose"), h("span.quiet")];
  const mark = button("", () => editor.toggleHidden(), {
    title: "Hidden points are drawn hollow, and nothing is measured from them (V)",
  });
  const element = h(".stack", {}, angles, h(".row.hidden-points", {}, hidden, mark));
  const measure = latestOnly(async (/** @type {unknown} */ face) => {
    fill(angles, await ask("pose", { json: face }).then(inWords, () => ""));
  });
  /** @type {unknown} */
  let measured;
  function update() {
    const { face, selected, canEdit } = editor;
    element.hidden = !face;
    if (!face) return;
    if (measured !== face.points) measure(face);
    measured = face.points;
    const indices = /** @type {number[]} */ ([...face.points.keys()]);
    const number = indices.filter((index) => isHidden(face, index)).length;
    fill(hidden, number ? count(number, "hidden point") : "No hidden point");
    mark.textContent = isHidden(face, selected[0]) ? "Mark as visible" : "Mark as hidden";
    mark.disabled = !canEdit || !selected.length;
  }
  return { element, update };
}
