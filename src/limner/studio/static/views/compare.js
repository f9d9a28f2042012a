// @ts-check
// Two groups of works, measure by measure.

import { address, ask } from "../api.js";
import { collection } from "../collection.js";
import { field, h } from "../dom.js";
import { live, partialNote } from "../live.js";
import { choice, optionsOf, signed } from "./parts.js";
import { needsCollection } from "./welcome.js";

/**
 * @typedef {object} Difference
 * @property {string} title
 * @property {number} difference
 * @property {[number, number]} interval
 * @property {number} effect
 * @property {number} p
 * @property {boolean} clear
 * @property {boolean} may_be_pose
 */

/**
 * @param {Difference} row
 * @param {number} reach The size of a difference that lies at the end of the bar.
 */
function tableRow({ title, difference, interval, effect, p, clear, may_be_pose }, reach) {
  const share = (/** @type {number} */ value) => 50 + (50 * value) / reach;
  const [line, dot] = [h("i"), h("b")];
  const [low, high] = interval.map(share);
  Object.assign(line.style, { left: `${low}%`, width: `${high - low}%` });
  dot.style.left = `${share(difference)}%`;
  const cells = [
    signed(difference, "%", 1),
    interval.map((end) => signed(end, "", 1)).join(" to "),
    h("span.bar.interval", {}, line, dot),
    signed(effect, "", 2),
    p < 0.001 ? "< 0.001" : p.toFixed(3),
    clear ? `Clear${may_be_pose ? ", but may be pose" : ""}` : "Not clear",
  ];
  return h(
    clear ? "tr" : "tr.unclear",
    {},
    h("th", { scope: "row" }, title),
    cells.map((cell) => h("td", {}, cell)),
  );
}

/** @param {Difference[]} rows */
function table(rows) {
  const reach = Math.max(...rows.flatMap(({ interval }) => interval.map(Math.abs)), 1);
  const heads = ["Measure", "Difference", "95% interval", "", "Effect size", "Corrected p", ""];
  const head = h(
    "tr",
    {},
    heads.map((text) => h("th", { scope: "col" }, text)),
  );
  const body = rows.map((row) => tableRow(row, reach));
  return h(".wide", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

/**
 * @param {import("../place.js").Place} place
 * @param {AbortSignal} signal
 */
export async function compare(place, signal) {
  if (!collection.works.size) return needsCollection("Comparing needs a collection");
  const body = h("div");
  const again = () => restart();
  const columns = optionsOf(collection.columns);
  const others = columns.filter(([name]) => name !== "artist");
  const by = choice(place, "by", [["", "artist"], ...others], () => {
    place.set({ first: null, second: null });
    restart();
  });
  const [first, second] = ["first", "second"].map((name) => choice(place, name, [], again));
  const adjust = choice(place, "adjust", [["", "Nothing"], ...columns], again);

  /** @param {() => boolean} isWanted */
  async function make(isWanted) {
    const column = by.value || "artist";
    const groups = optionsOf(Object.values(await ask("column", { query: { name: column } })));
    if (!isWanted()) return null;
    first.offer(groups);
    second.offer([["", "All the others"], ...groups.filter(([name]) => name !== first.value)]);
    if (groups.length < 2) throw new Error(`comparing needs two groups, and ${column} gives fewer`);
    const query = {
      by: column,
      first: first.value,
      second: second.value || null,
      adjust_for: adjust.value || null,
    };
    const { heading, notes, measures } = await ask("comparison", { query });
    const src = address("comparison/figure", { ...query, at: Date.now() });
    return [
      h("h2", {}, heading),
      table(measures),
      notes.map((/** @type {string} */ note) => h("p.quiet", {}, note)),
      h("img.figure", { src, loading: "lazy", alt: "Each measure, with a dot for each work" }),
    ];
  }
  const restart = live(body, "Comparing", make, signal);

  const lede = h("p.lede", {}, "How the faces of one group differ from another's");
  const controls = [
    field("Group by", by),
    field("Group", first),
    field("Against", second),
    field("Adjust for", adjust),
  ];
  return h(
    ".page",
    {},
    h(".head", {}, h("div", {}, h("h1", {}, "Compare"), lede, partialNote(signal))),
    h(".row.choices", {}, controls),
    body,
  );
}
