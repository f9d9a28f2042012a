// The works of the collection that are most like one face.

import { ask, settings } from "../api.js";
import { collection } from "../collection.js";
import { checkbox, h, load, percent, sentence } from "../dom.js";
import { openSheet } from "../opening.js";
import { partialNote } from "./artists.js";
import { TEXTURE_NOTE } from "./atlas.js";

function tile(id, face, name, caption) {
  return h(
    "a.tile",
    { href: `#/work/${id}` },
    h("img", { alt: "", src: collection.thumbnail(id, face) }),
    h("span.name", {}, name),
    h("span.caption", {}, caption),
  );
}

function ranking({ ranking, traits, accuracy }) {
  const rows = ranking
    .slice(0, 5)
    .map(({ group, probability }) =>
      h(
        "li",
        {},
        h("span", {}, group, h("small", {}, percent(probability))),
        h("meter", { value: probability }),
      ),
    );
  const record = accuracy
    ? `On the collection's own works, the first artist is right ${percent(accuracy.right)} of the time; chance is ${percent(accuracy.chance)}.`
    : "The collection is too small to test this ranking.";
  return h(
    ".ranking",
    {},
    h("h2", {}, "Likeliest artists", h("span", {}, "If it is by one of this collection's")),
    h("ul.departures", {}, rows),
    traits.map((trait) => h("p", {}, sentence(trait))),
    h("p.quiet", {}, record),
  );
}

export async function similar([id, number]) {
  const { work, faces } = await openSheet(id);
  const [index, body] = [Number(number) || 0, h("div")];
  if (!faces[index]) throw new Error("this image has no such face");
  const compare = (texture) =>
    load(body, "Comparing", async () => {
      const found = await ask(`works/${work.id}/similar`, {
        json: { face: faces[index], texture },
      });
      const nearest = found.nearest.map(({ id, group, likeness }) => {
        const { title } = collection.works.get(id) ?? {};
        return tile(id, undefined, group || title, `${likeness.toFixed(2)} · ${title}`);
      });
      return [
        !nearest.length && h("p.fault", {}, "The collection has no other work to compare it with."),
        found.cautions.map((caution) => h("p.fault", {}, sentence(caution))),
        h(
          ".likeness",
          {},
          h(
            "div",
            {},
            h("h2", {}, "This face"),
            tile(work.id, index, work.artist, work.title),
            found.ranking.length > 0 && ranking(found),
          ),
          h(
            ".grid.wall",
            {},
            h("h2", {}, "Nearest works", h("span", {}, "By the cosine of their style signatures")),
            nearest,
          ),
        ),
      ];
    });
  compare(false);
  const texture = checkbox("Compare texture too", {
    disabled: !settings.neural,
    onchange: ({ target }) => compare(target.checked),
  });
  const head = h("div", {}, h("h1", {}, "Works most like this"), partialNote());
  return h(
    ".page",
    {},
    h(".head", {}, head, h("div", {}, texture, h("p.quiet", {}, TEXTURE_NOTE))),
    body,
  );
}
