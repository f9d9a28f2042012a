// The works of the collection that are most like one face.

import { ask } from "../api.js";
import { checkbox, h, percent, sentence } from "../dom.js";
import { live, partialNote } from "../live.js";
import { openSheet } from "../opening.js";
import { faceTile } from "./parts.js";

function ranking({ ranking, traits }) {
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
  return h(
    ".ranking",
    {},
    h("h2", {}, "Likeliest artists", h("span", {}, "If it is by one of this collection's")),
    h("ul.departures", {}, rows),
    traits.map((trait) => h("p", {}, sentence(trait))),
  );
}

export async function similar(place, signal) {
  const [id, number] = place.parts;
  const { work, faces } = await openSheet(id);
  const [index, body] = [Number(number) || 0, h("div")];
  if (!faces[index]) throw new Error("this image has no such face");
  async function make() {
    const json = { face: faces[index], texture: texture.control.checked };
    const found = await ask(`works/${work.id}/similar`, { json });
    const nearest = found.nearest.map((face) =>
      faceTile(face, { note: `Likeness ${face.likeness.toFixed(2)}` }),
    );
    return [
      found.verdict && h("p.verdict", {}, found.verdict),
      h(
        "ul.remarks",
        {},
        found.remarks.map((remark) => h("li", {}, sentence(remark))),
      ),
      !nearest.length && h("p.fault", {}, "The collection has no other work to compare it with."),
      h(
        ".likeness",
        {},
        h(
          "div",
          {},
          h("h2", {}, "This face"),
          faceTile({ id: work.id, index }, { work }),
          found.ranking.length > 0 && ranking(found),
        ),
        h(
          ".grid.wall",
          {},
          h("h2", {}, "Nearest works", h("span", {}, "1 is the same, and 0 unrelated")),
          nearest,
        ),
      ),
    ];
  }
  const texture = checkbox("Compare texture too", {
    checked: place.get("by") !== "geometry",
    onchange({ target }) {
      place.set({ by: target.checked ? null : "geometry" });
      restart();
    },
  });
  const restart = live(body, "Comparing", make, signal);
  const head = h("div", {}, h("h1", {}, "Works most like this"), partialNote(signal));
  return h(".page", {}, h(".head", {}, head, texture), body);
}
