// @ts-check
// The paintings on offer as a texture: uploads, the painters' paint, and the whole collection.

import { ask, settings } from "../api.js";
import { collection } from "../collection.js";
import { arrange, button, checkbox, h } from "../dom.js";
import { whenStale } from "../live.js";
import { chooseFile, upload } from "../opening.js";
import { labelOf, matcher } from "../views/parts.js";
import { paintOf } from "./painters.js";

const BATCH = 39;

/** @typedef {import("../views/parts.js").Work & { id: string, src?: string }} Painting */

/** @returns {Painting[]} */
const painterPaint = () =>
  settings.painters.map((/** @type {import("./painters.js").Painter} */ painter) => ({
    id: painter.id,
    artist: painter.name,
    title: "built-in paint",
    name: "",
    src: paintOf(painter),
  }));

/**
 * @param {string} photo The id of the image that is being stylised.
 * @param {(values: { paintings: string[] }) => void} change
 * @param {AbortSignal} signal
 */
export async function paintingStrip(photo, change, signal) {
  /** @type {Painting[]} */
  let uploaded = await ask("uploads");
  /** @type {string[]} */
  let chosen = [];
  /** @type {Map<string, HTMLButtonElement>} */
  let swatches = new Map();
  let limit = BATCH;

  const blending = checkbox("Blend two paintings", {
    onchange: () => isBlending.checked || change({ paintings: chosen.slice(0, 1) }),
  });
  const isBlending = blending.control;

  /** @param {string} id */
  function add(id, isSecond = false) {
    const others = chosen.filter((other) => other !== id);
    change({ paintings: [...others.slice(0, Number(isSecond || isBlending.checked)), id] });
  }
  /** @param {File} file */
  async function takeFile(file) {
    const { id } = await upload(file);
    uploaded = await ask("uploads");
    swatches.delete(id);
    add(id);
  }
  /** @param {Painting} painting */
  function swatch(painting) {
    const { id, src = collection.thumbnail(id) } = painting;
    const toggle = (/** @type {MouseEvent} */ { shiftKey }) =>
      chosen.includes(id)
        ? change({ paintings: chosen.filter((other) => other !== id) })
        : add(id, shiftKey);
    const title = labelOf(painting);
    return button(h("img", { alt: title, loading: "lazy", src }), toggle, { value: id, title });
  }

  const another = button("+", () => chooseFile(takeFile), {
    ariaLabel: "Another painting",
    title: "Another painting: choose a file, or drop one here",
  });
  const strip = h(".paintings", { role: "group", ariaLabel: "Paintings" });
  const search = h("input", {
    type: "search",
    placeholder: "Find a painting, or drop one",
    ariaLabel: "Find a painting",
    oninput() {
      [limit, strip.scrollTop] = [BATCH, 0];
      draw();
    },
  });
  strip.onscroll = () => {
    if (strip.scrollTop + 2 * strip.clientHeight < strip.scrollHeight) return;
    limit += BATCH;
    draw();
  };

  function draw() {
    const own = uploaded.filter(({ id }) => id !== photo).reverse();
    const listed = collection.groups().flatMap(([, theirs]) => theirs);
    const works = listed.filter((work) => work.faces || !work.error);
    /** @type {Painting[]} */
    const all = [...own, ...works, ...painterPaint(), ...settings.samples];
    const shown = all.filter(matcher(search.value)).slice(0, limit);
    // What is chosen is always there to be taken out, even if it has been lost.
    const lost = { artist: "", title: "A painting that is no longer open", name: "" };
    const aside = chosen
      .filter((id) => !shown.some((painting) => painting.id === id))
      .map((id) => all.find((painting) => painting.id === id) ?? { ...lost, id });
    swatches = new Map([...aside, ...shown].map((p) => [p.id, swatches.get(p.id) ?? swatch(p)]));
    for (const [id, each] of swatches) each.ariaPressed = String(chosen.includes(id));
    arrange(strip, [another, ...swatches.values()]);
  }
  whenStale(() => {
    swatches.clear();
    draw();
  }, signal);

  /** @param {string[]} paintings */
  function update(paintings) {
    if (strip.children.length && String(paintings) === String(chosen)) return;
    chosen = paintings;
    isBlending.checked ||= chosen.length > 1;
    draw();
  }
  return { search, strip, blending, takeFile, update };
}
