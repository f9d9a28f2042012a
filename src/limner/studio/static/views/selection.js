// @ts-check
// Which faces the collection's grid shows, and in what order.

import { ask, latestOnly, settings } from "../api.js";
import { collection, facesOf } from "../collection.js";
import { count, field, h, reported } from "../dom.js";
import { whenStale } from "../live.js";
import { choice, matcher, optionsOf, signed } from "./parts.js";

/** @typedef {{ name: string, title: string, unit: string }} Measure */

/**
 * @param {string} heading
 * @param {string} note
 * @param {object[]} tiles
 */
export const section = (heading, note, tiles) =>
  tiles.length ? [{ heading, note }, ...tiles] : [];

/** @param {(work: any) => boolean} isWanted */
function byArtist(isWanted) {
  return collection.groups().flatMap(([artist, all]) => {
    const works = /** @type {any[]} */ (all).filter(isWanted);
    const tiles = works.flatMap((work) => (work.faces?.length ? facesOf(work) : [{ work }]));
    return section(artist || "No artist", count(works.length, "work"), tiles);
  });
}

/**
 * @param {(work: any) => boolean} isWanted
 * @param {Measure} measure
 * @param {Record<string, (number | null)[]>} values For each work, of each of its faces.
 * @param {boolean} isRising
 */
function byMeasure(isWanted, { title, unit }, values, isRising) {
  const faces = [...collection.works.values()].filter(isWanted).flatMap(facesOf);
  const valued = faces.map((entry) => ({ ...entry, value: values[entry.work.id]?.[entry.index] }));
  const lacking = valued.filter(({ value }) => !Number.isFinite(value));
  const sorted = valued
    .filter(({ value }) => Number.isFinite(value))
    .sort((a, b) => (isRising ? a.value - b.value : b.value - a.value))
    .map((entry) => ({
      ...entry,
      figure: unit ? signed(entry.value, unit) : entry.value.toFixed(3),
    }));
  return [
    ...section(title, count(sorted.length, "face"), sorted),
    ...section("Faces that do not show it", count(lacking.length, "face"), lacking),
  ];
}

/**
 * The controls that search, filter and sort, and `list`, which gives the grid's entries.
 * @param {import("../place.js").Place} place
 * @param {() => void} onchange
 * @param {AbortSignal} signal
 */
export async function selection(place, onchange, signal) {
  /** @type {Measure[]} */
  const measures = settings.measures;
  /** @type {{ measure?: Measure, values?: any, cells?: Record<string, string> }} */
  let fetched = {};

  async function fetchChosen() {
    const measure = measures.find(({ name }) => name === sort.value);
    const [values, cells] = await Promise.all([
      measure && ask("measure", { query: { name: measure.name } }),
      column.value && ask("column", { query: { name: column.value } }),
    ]);
    fetched = { measure, values, cells };
    value.offer([["", "Any"], ...optionsOf(Object.values(cells || {}))]);
    [value.parentElement.hidden, order.parentElement.hidden] = [!cells, !measure];
  }
  const renew = reported(latestOnly(() => fetchChosen().then(onchange)));

  const search = h("input", {
    type: "search",
    value: place.get("search"),
    placeholder: "Artist, title or file",
    ariaLabel: "Search",
    oninput() {
      place.set({ search: search.value || null });
      onchange();
    },
  });
  const columns = () => [["", "Nothing"], ...optionsOf(collection.columns)];
  const column = choice(place, "column", columns(), () => {
    place.set({ is: null });
    renew();
  });
  const value = choice(place, "is", [], onchange);
  const sorts = measures.map(({ name, title }) => [name, title]);
  const sort = choice(place, "sort", [["", "Artist"], ...sorts], renew);
  const ways = [
    ["", "Highest first"],
    ["rising", "Lowest first"],
  ];
  const order = choice(place, "order", ways, onchange);
  const controls = h(
    ".row.choices",
    {},
    search,
    field("Filter by", column),
    field("Value", value),
    field("Sort by", sort),
    field("Order", order),
  );

  function list() {
    const [{ measure, values, cells }, matches] = [fetched, matcher(search.value)];
    const isWanted = (/** @type {any} */ work) =>
      matches(work) && (!cells || !value.value || cells[work.id] === value.value);
    const entries = measure
      ? byMeasure(isWanted, measure, values, Boolean(order.value))
      : byArtist(isWanted);
    return entries.length ? entries : [{ heading: "Nothing matches", note: "Try fewer words" }];
  }

  whenStale(() => {
    column.offer(columns());
    renew();
  }, signal);
  await fetchChosen();
  return { controls, list };
}
