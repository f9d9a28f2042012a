// What is shown where an image or a collection is needed, and there is none.

import { settings } from "../api.js";
import { collection } from "../collection.js";
import { button, empty, h } from "../dom.js";
import { chooseFile, openFile } from "../opening.js";

const HOW = [
  "To browse a folder of scans, with a sub-folder for each artist, run ",
  "limner studio FOLDER",
];

function howToOpen() {
  if (!settings.folder) return h("p", {}, HOW[0], h("code", {}, HOW[1]));
  const again = button("Look again", () => collection.reread().then(() => location.reload()));
  const notes = collection.notes.slice(0, 3).map((note) => h("p.quiet", {}, note));
  return [h("p", {}, `There is no image in ${settings.folder}. `, again), notes];
}

/** An invitation to drop an image. A sample opens in `view`. */
export function welcome(title, view) {
  const samples = settings.samples.map(({ id, artist }) =>
    h(
      "a.tile",
      { href: `#/${view}/${id}` },
      h("img", { src: collection.thumbnail(id), alt: "" }),
      h("span.caption", {}, `The average ${artist}`),
    ),
  );
  return empty(
    title,
    "Drop or paste an image anywhere on this page. It stays on this computer.",
    button("Choose an image", () => chooseFile(openFile), { className: "primary" }),
    h(".samples", { role: "group", ariaLabel: "Samples" }, samples),
    collection.works.size ? "Or open any work of the collection." : howToOpen(),
  );
}

export const needsCollection = (title) => empty(title, howToOpen());
