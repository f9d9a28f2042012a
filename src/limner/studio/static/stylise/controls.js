// The controls of a style. Each part is `{ element, update(style) }`, and calls
// `change(values, { isMoving })` with new values of the style.

import { button, checkbox, field, fill, h, percent, select } from "../dom.js";
import { artistChoice, listArtists } from "../views/artists.js";
import { paintingStrip } from "./strip.js";

function slider(label, name, max, style, change) {
  const shown = h("b", { ariaHidden: "true" }, percent(style[name]));
  const input = h("input", {
    type: "range",
    min: 0,
    max,
    step: 0.01,
    value: style[name],
    ariaLabel: label,
  });
  input.oninput = () => {
    fill(shown, (input.ariaValueText = percent(input.valueAsNumber)));
    change({ [name]: input.valueAsNumber }, { isMoving: true });
  };
  return h("label.slider", {}, label, shown, input);
}

export async function geometry(style, change) {
  const builtIn = (await listArtists("built-in")).artists;
  const onchange = () => change({ artists: [first.value, second.value] });
  const [first, second] = [0, 1].map(() => artistChoice(builtIn, { none: "No one", onchange }));
  const blend = slider("Share of the second", "blend", 1, style, change);
  const draw = button("Another draw", () => change({ seed: style.seed + 1 }));
  const element = h(
    "section",
    {},
    h("h2", {}, "Geometry"),
    h(".row", {}, field("Artist", first), field("Blended with", second)),
    blend,
    h(
      ".row",
      {},
      slider("Strength", "strength", 3, style, change),
      slider("Variety", "variety", 1, style, change),
      draw,
    ),
  );
  function update(now) {
    style = now;
    [first.value, second.value = ""] = style.artists;
    element.hidden = Boolean(style.sketch);
    blend.hidden = style.artists.filter(Boolean).length < 2;
    draw.disabled = !style.variety;
  }
  return { element, update };
}

/** `neural` is shown below, once there is a painting. */
export async function texture(style, change, { photo, neural, signal }) {
  const offer = await paintingStrip(photo, change, signal);
  const blend = slider("Share of the second painting", "texture_blend", 1, style, change);
  const amount = slider("Amount", "amount", 1, style, change);
  const keep = checkbox("Keep the photo's colours", {
    checked: style.keep_colours,
    onchange: ({ target }) => change({ keep_colours: target.checked }),
  });
  const element = h(
    "section",
    { "data-drop": "", takeFile: offer.takeFile },
    h(".row.heading", {}, h("h2", {}, "Texture"), offer.search),
    offer.strip,
    h(".row.checks", {}, offer.blending, keep),
    h(".row", {}, amount, blend),
    neural,
  );
  function update({ paintings, sketch }) {
    offer.update(paintings);
    element.hidden = Boolean(sketch);
    blend.hidden = paintings.length < 2;
    amount.parentElement.hidden = keep.hidden = neural.hidden = !paintings.length;
  }
  return { element, update };
}

export function medium(change) {
  const kinds = [
    ["", "Painting"],
    ["pencil", "Pencil sketch"],
    ["tonal", "Tonal sketch"],
    ["paper", "Sketch, as in the paper"],
    ["edges", "Edges alone"],
  ];
  const element = select(kinds, {
    ariaLabel: "Make a",
    onchange: ({ target }) => change({ sketch: target.value }),
  });
  return { element, update: ({ sketch }) => (element.value = sketch) };
}
