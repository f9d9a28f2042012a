// The atlas: a map on which works of like style lie together.

import { ask } from "../api.js";
import { collection, linkTo } from "../collection.js";
import { button, field, fill, h } from "../dom.js";
import { live, partialNote } from "../live.js";
import { Viewport, arrowOf } from "../viewport.js";
import { choice, labelOf } from "./parts.js";
import { needsCollection } from "./welcome.js";

// Below this many pixels a side, a work is a square in its artist's colour.
const THUMBNAILS_FROM = 18;

class AtlasMap {
  current = null;
  #images = new Map();

  constructor({ shape, works }, { place, hint, signal }) {
    Object.assign(this, { works, place, hint });
    const label = "The atlas. Arrows go from work to work, and Enter opens one";
    const paint = (context) => this.#paint(context);
    const viewport = new Viewport({
      bounds: [0, 0, ...shape],
      label,
      largestScale: 256,
      paint,
      signal,
    });
    this.viewport = viewport;
    viewport.keepIn(place);
    viewport.onclick = (place) => this.#open(this.#at(place));
    viewport.canvas.onpointermove = (event) => this.#point(this.#at(viewport.placeOf(event)));
    viewport.canvas.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (arrowOf(event)) this.#step(arrowOf(event));
      else if (event.key === "Enter") this.#open(this.current);
      else if (!viewport.press(event)) return;
      event.preventDefault();
    };
  }

  #at([x, y]) {
    return this.works.find(({ cell }) => cell[0] === Math.floor(x) && cell[1] === Math.floor(y));
  }

  #open(work) {
    if (work) location.hash = linkTo({ work, index: work.index });
  }

  #point(work) {
    if (work === this.current) return;
    const about = collection.works.get((this.current = work)?.id);
    fill(this.hint, about && labelOf(about));
    this.viewport.canvas.classList.toggle("over-work", Boolean(work));
    this.viewport.redraw();
  }

  #step([dx, dy]) {
    const [x0, y0, x1, y1] = this.viewport.visible;
    const [x, y] = this.current?.cell ?? [(x0 + x1) / 2, (y0 + y1) / 2];
    const cost = ({ cell }) => {
      const [ahead, aside] = [
        (cell[0] - x) * dx + (cell[1] - y) * dy,
        (cell[0] - x) * dy - (cell[1] - y) * dx,
      ];
      return ahead > 0 ? ahead + 2 * Math.abs(aside) : Infinity;
    };
    const next = this.works.reduce(
      (best, work) => (cost(work) < cost(best) ? work : best),
      this.current ?? this.works[0],
    );
    this.#point(next);
    this.viewport.reveal(next.cell.map((edge) => edge + 0.5));
  }

  #image({ id, index }) {
    if (!this.#images.has(id)) {
      this.#images.set(
        id,
        h("img", { src: collection.thumbnail(id, index), onload: () => this.viewport.redraw() }),
      );
    }
    return this.#images.get(id);
  }

  #paint(context) {
    const { scale, visible } = this.viewport;
    const group = this.place.get("artist");
    const side = scale * 0.94;
    const frame = Math.min(Math.max(scale / 20, 2), 5);
    for (const work of this.works) {
      const [column, row] = work.cell;
      if (
        column + 1 < visible[0] ||
        row + 1 < visible[1] ||
        column > visible[2] ||
        row > visible[3]
      )
        continue;
      const [x, y] = this.viewport.toScreen(work.cell);
      const globalAlpha = !group || group === work.group ? 1 : 0.12;
      Object.assign(context, { globalAlpha, fillStyle: work.colour }).fillRect(x, y, side, side);
      const image = scale >= THUMBNAILS_FROM && this.#image(work);
      if (image?.naturalWidth) context.drawImage(image, x, y, side, side - frame);
      if (work !== this.current) continue;
      Object.assign(context, { strokeStyle: "#23201c", lineWidth: 2 }).strokeRect(x, y, side, side);
    }
  }
}

function legend(groups, { place, viewport }) {
  const showChosen = () =>
    keys.forEach((key) => (key.ariaPressed = key.value === place.get("artist")));
  const sorted = groups.toSorted((a, b) => a.name.localeCompare(b.name));
  const keys = sorted.map(({ name, colour }) => {
    const swatch = h("i");
    swatch.style.background = colour;
    const choose = () => {
      place.set({ artist: place.get("artist") === name ? null : name });
      showChosen();
      viewport.redraw();
    };
    return button([swatch, name], choose, { value: name, title: name });
  });
  showChosen();
  return keys;
}

export async function atlas(place, signal) {
  if (!collection.works.size) return needsCollection("An atlas needs a collection");
  const [stage, keys, hint] = [h(".stage.pale"), h(".key"), h(".hint", { role: "status" })];
  const kinds = [
    ["", "Geometry and texture"],
    ["geometry", "Geometry"],
    ["texture", "Texture"],
  ];
  const by = choice(place, "by", kinds, () => {
    place.set({ at: null });
    restart();
  });
  async function make(isWanted) {
    const found = await ask("atlas", { query: { kind: by.value || "both" } });
    if (!isWanted()) return null;
    const map = new AtlasMap(found, { place, hint, signal });
    fill(keys, legend(found.groups, map));
    return [map.viewport.canvas, hint, h(".tools", {}, map.viewport.buttons())];
  }
  const restart = live(stage, "Laying out the atlas", make, signal);
  const about = h(
    "p.quiet",
    {},
    "Works of like style lie together. Long distances on the map mean little.",
  );
  return h(
    ".workspace",
    {},
    stage,
    h(
      "aside.panel",
      {},
      h("section.label", {}, h("h1", {}, "Atlas"), about, partialNote(signal)),
      h("section", {}, field("Compare by", by)),
      h("section", {}, keys),
    ),
  );
}
