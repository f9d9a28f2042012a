// The collection as a grid of faces by artist, and the queue of faces to review.

import { address, ask, saveLink, settings } from "../api.js";
import { collection } from "../collection.js";
import { button, count, fill, h, toast } from "../dom.js";
import { queue } from "../review.js";
import { grid } from "./grid.js";
import { listIn } from "./parts.js";
import { section, selection } from "./selection.js";
import { needsCollection, welcome } from "./welcome.js";

function leastSureFirst() {
  const { faces = [], works = [] } = Object.groupBy(queue(), ({ face }) =>
    face ? "faces" : "works",
  );
  const entries = [
    ...section("Least sure first", count(faces.length, "face"), faces),
    ...section("No face found", count(works.length, "work"), works),
  ];
  const note = collection.pending
    ? "More may come as faces are found"
    : "Every face has been checked";
  return entries.length ? entries : [{ heading: "Nothing to review", note }];
}

async function exportChecked() {
  // A download cannot report a failure, so the studio is asked first.
  const { works, missing } = await ask("data-set/summary");
  saveLink(address("data-set"));
  const lacking = missing.length
    ? ` Left out, since the image has gone: ${missing.join(", ")}.`
    : "";
  toast(`Exporting ${count(works, "work")}.${lacking}`, { isError: missing.length > 0 });
}

function page(title, faces, { actions, controls }, signal) {
  const tally = h("p.lede");
  const [notes, unread] = [h("details.notes"), h("details.notes")];
  const exporting = button("Export checked faces", exportChecked, {
    title: "A zip of images, landmarks and metadata, for limner train and limner evaluate",
  });
  let shown;
  function update() {
    const all = [...collection.works.values()].flatMap((work) => work.faces ?? []);
    const checked = all.filter((face) => face.checked).length;
    fill(
      tally,
      `${count(collection.works.size, "work")} · ${count(all.length, "face")} · ${checked} checked`,
    );
    exporting.disabled = !checked;
    const faults = [...collection.works.values()]
      .filter((work) => work.error)
      .map(({ name, error }) => `${name}: ${error}`);
    if (shown === (shown = JSON.stringify([faults, collection.notes]))) return;
    listIn(unread, `${count(faults.length, "file")} cannot be read`, faults);
    listIn(notes, `${count(collection.notes.length, "note")} on the folder`, collection.notes);
  }
  collection.addEventListener("change", update, { signal });
  update();
  const head = h(
    ".head",
    {},
    h("div", {}, h("h1", {}, title), tally),
    h(".row", {}, actions, exporting),
  );
  return h(".page", {}, head, unread, notes, controls, faces.elements);
}

export async function browse(place, signal) {
  if (!collection.works.size) return welcome("Find the faces in a picture", "work");
  const { controls, list } = await selection(place, () => faces.update(), signal);
  const faces = grid(list, { inReview: false, signal });
  const reread = button("Look again", () => collection.reread(), {
    title: "Read the folder again, for files that have changed",
  });
  return page(settings.collection, faces, { actions: reread, controls }, signal);
}

export async function review(_, signal) {
  if (!collection.works.size) return needsCollection("Reviewing needs a collection");
  return page("Review", grid(leastSureFirst, { inReview: true, signal }), {}, signal);
}
