// A grid of faces under headings, which draws only as far as it has been scrolled.

import { collection, linkTo } from "../collection.js";
import { arrange, h, percent } from "../dom.js";
import { labelOf } from "./parts.js";

const BATCH = 120;
const UNSURE = 0.45;

function badge({ work, face }, inReview) {
  if (work.error)
    return h("span.badge.unsure", {}, work.faces ? "Damaged landmarks" : "Cannot be read");
  if (!face) return work.faces && h("span.badge", {}, "No face");
  if (face.checked) return h("span.badge.checked", { role: "img", ariaLabel: "Checked" }, "✓");
  const isUnsure = face.sure < UNSURE;
  // Faces from a file that gives no confidences count as sure, but no figure is known.
  return (
    ((inReview && face.sure < 1) || isUnsure) &&
    h(isUnsure ? "span.badge.unsure" : "span.badge", {}, `${percent(face.sure)} sure`)
  );
}

function tile(entry, inReview) {
  const { work, face, index, figure } = entry;
  const picture = work.faces
    ? h("img", { loading: "lazy", alt: "", src: collection.thumbnail(work.id, index) })
    : h("span.blank");
  const title = [labelOf(work), work.name, work.error].filter(Boolean).join("\n");
  const properties = { href: linkTo(entry, { inReview }), title };
  return h(
    face ? "a.tile" : "a.tile.faceless",
    properties,
    picture,
    figure && h("span.caption", {}, h("b", {}, figure), ` ${work.artist}`),
    h("span.caption", {}, work.title),
    badge(entry, inReview),
  );
}

/** Up and down go to the tile above and below. */
function moveFocus(event) {
  const tiles = [...event.currentTarget.querySelectorAll(".tile")];
  const [here, from] = [tiles.indexOf(event.target), event.target.getBoundingClientRect()];
  const isAbove = (other) => other.bottom <= from.top && other.left <= from.left + 1;
  const isBelow = (other) => other.top >= from.bottom && other.left >= from.left - 1;
  const next = {
    ArrowLeft: () => tiles[here - 1],
    ArrowRight: () => tiles[here + 1],
    ArrowUp: () => tiles.findLast((other) => isAbove(other.getBoundingClientRect())),
    ArrowDown: () => tiles.find((other) => isBelow(other.getBoundingClientRect())),
  }[event.key]?.();
  if (!next || event.altKey) return;
  event.preventDefault();
  next.focus();
}

/**
 * `list` gives `{ heading, note }` and `{ work, face, index }` entries. The grid follows the
 * collection.
 */
export function grid(list, { inReview, signal }) {
  const main = document.querySelector("main");
  const [element, end] = [h(".grid", { onkeydown: moveFocus }), h(".end")];
  let limit = BATCH;
  let nodes = new Map();

  function update() {
    const entries = list();
    const drawn = entries.slice(0, limit).map((entry) => {
      const { heading, note, work, index, figure } = entry;
      const picture = work && collection.thumbnail(work.id, index);
      const key = JSON.stringify([heading, note, picture, figure]);
      const make = () => (work ? tile(entry, inReview) : h("h2", {}, heading, h("span", {}, note)));
      return [key, nodes.get(key) ?? make()];
    });
    nodes = new Map(drawn);
    arrange(element, [...nodes.values()]);
    end.hidden = entries.length <= limit;
  }

  const observer = new IntersectionObserver(
    (sightings) => {
      if (!sightings.at(-1).isIntersecting) return;
      limit += BATCH;
      update();
      // Observed anew, it reports again if it is still in sight.
      observer.unobserve(end);
      observer.observe(end);
    },
    { root: main, rootMargin: "800px" },
  );
  observer.observe(end);
  signal.addEventListener("abort", () => observer.disconnect());
  collection.addEventListener("change", update, { signal });
  update();
  return { elements: [element, end], update };
}
