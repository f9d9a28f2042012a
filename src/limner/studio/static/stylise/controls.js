// The controls of a style. They change `style`, which is what the server is sent.

import { settings } from "../api.js";
import { collection } from "../collection.js";
import { button, checkbox, field, fill, h, percent, reported, select } from "../dom.js";
import { chooseFile, upload } from "../opening.js";
import { artistChoice, listArtists } from "../views/artists.js";

const MOST_PAINTINGS = 24;

/** It lasts from one image to the next. */
export const style = {
  artists: ["built-in:modigliani"],
  blend: 0.5,
  strength: 1,
  variety: 0,
  seed: 0,
  paintings: [],
  texture_blend: 0.5,
  amount: 1,
  keep_colours: false,
  sketch: null,
};
const uploaded = [];

/** `change(values, { isMoving })` takes new values of the style. */
function slider(label, name, max, change) {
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

export async function geometry(change) {
  const builtIn = (await listArtists("built-in")).artists;
  const own = collection
    .groups()
    .flatMap(([name]) => (name ? [{ key: `collection:${name}`, name }] : []));
  const onchange = () =>
    change({ artists: first.value ? [first.value, second.value].filter(Boolean) : [] });
  const [first, second] = [0, 1].map((place) =>
    artistChoice(own, builtIn, { none: "No one", value: style.artists[place] ?? "", onchange }),
  );
  const blend = slider("Share of the second", "blend", 1, change);
  const draw = button("Another draw", () => change({ seed: style.seed + 1 }));
  const element = h(
    "section",
    {},
    h("h2", {}, "Geometry"),
    h(".row", {}, field("Artist", first), field("Blended with", second)),
    blend,
    slider("Strength", "strength", 3, change),
    h(".row", {}, slider("Variety", "variety", 1, change), draw),
  );
  function update() {
    blend.hidden = style.artists.length < 2;
    draw.disabled = !style.variety;
  }
  return { element, update };
}

/** Uploads, some works of the collection with the chosen artists' first, and the samples. */
function paintingsOnOffer() {
  const names = style.artists.map((key) =>
    key
      .slice(key.indexOf(":") + 1)
      .replace("-", " ")
      .toLowerCase(),
  );
  const works = [...collection.works.values()].filter((work) => work.faces?.length);
  const theirs = works.filter(({ artist }) =>
    names.some((name) => artist.toLowerCase().includes(name)),
  );
  const some = [...new Set([...theirs, ...works])].slice(0, MOST_PAINTINGS);
  const chosen = works.filter((work) => style.paintings.includes(work.id));
  const offer = [...uploaded, ...some, ...chosen, ...settings.samples];
  return [...new Map(offer.map((painting) => [painting.id, painting])).values()];
}

export function texture(change) {
  const strip = h(".paintings", { role: "group", ariaLabel: "Paintings" });
  const blend = slider("Share of the second painting", "texture_blend", 1, change);
  const amount = slider("Amount", "amount", 1, change);
  const keep = checkbox("Keep the photo's colours", {
    checked: style.keep_colours,
    onchange: ({ target }) => change({ keep_colours: target.checked }),
  });
  const choose = (id, isSecond) => {
    const others = style.paintings.filter((other) => other !== id);
    change({
      paintings: style.paintings.includes(id) ? others : [...others.slice(0, Number(isSecond)), id],
    });
  };
  const bring = reported(async (file) => {
    const painting = await upload(file);
    if (!uploaded.some(({ id }) => id === painting.id)) uploaded.unshift(painting);
    change({ paintings: [painting.id] });
  });
  let shown;
  function update() {
    const offer = paintingsOnOffer();
    const ids = String(offer.map(({ id }) => id));
    if (ids !== shown) {
      const swatches = offer.map(({ id, title }) =>
        button(
          h("img", { alt: title, loading: "lazy", src: collection.thumbnail(id) }),
          (event) => choose(id, event.shiftKey),
          { value: id, title },
        ),
      );
      fill(
        strip,
        button("+", () => chooseFile(bring), {
          ariaLabel: "Another painting",
          title: "Another painting",
        }),
        swatches,
      );
    }
    shown = ids;
    for (const swatch of strip.querySelectorAll("[value]"))
      swatch.ariaPressed = style.paintings.includes(swatch.value);
    blend.hidden = style.paintings.length < 2;
    amount.hidden = keep.hidden = !style.paintings.length;
  }
  const help = h("p.quiet", {}, "Choose a painting. With Shift, add a second.");
  return {
    element: h("section", {}, h("h2", {}, "Texture"), strip, help, amount, blend, keep),
    update,
  };
}

export function medium(change) {
  const kinds = [
    ["", "Painting"],
    ["pencil", "Pencil sketch"],
    ["tonal", "Tonal sketch"],
    ["paper", "Sketch, as in the paper"],
    ["edges", "Edges alone"],
  ];
  return field(
    "Make a",
    select(kinds, {
      value: style.sketch ?? "",
      onchange: ({ target }) => change({ sketch: target.value || null }),
    }),
  );
}
