// The collection as a grid of faces by artist, and the queue of faces to review.

import { address, saveLink, settings } from "../api.js";
import { collection, facesOf } from "../collection.js";
import { button, count, fill, h } from "../dom.js";
import { grid } from "./grid.js";
import { needsCollection, welcome } from "./welcome.js";

let sought = "";

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function byArtist() {
  const words = folded(sought).split(/\s+/).filter(Boolean);
  const matches = ({ artist, title, name }) =>
    words.every((word) => folded(`${artist} ${title} ${name}`).includes(word));
  const entries = collection.groups().flatMap(([artist, all]) => {
    const works = all.filter(matches);
    const tiles = works.flatMap((work) => (work.faces?.length ? facesOf(work) : [{ work }]));
    return works.length
      ? [{ heading: artist || "No artist", note: count(works.length, "work") }, ...tiles]
      : [];
  });
  return entries.length ? entries : [{ heading: "Nothing matches", note: "Try fewer words" }];
}

function leastSureFirst() {
  const { faces = [], works = [] } = Object.groupBy(collection.queue(), ({ face }) =>
    face ? "faces" : "works",
  );
  const entries = [
    ...(faces.length
      ? [{ heading: "Least sure first", note: count(faces.length, "face") }, ...faces]
      : []),
    ...(works.length
      ? [{ heading: "No face found", note: count(works.length, "work") }, ...works]
      : []),
  ];
  const note = collection.pending
    ? "More may come as faces are found"
    : "Every face has been checked";
  return entries.length ? entries : [{ heading: "Nothing to review", note }];
}

function page(title, faces, controls, signal) {
  const tally = h("p.lede");
  const notes = h("details.notes");
  const exporting = button("Export checked faces", () => saveLink(address("data-set")), {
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
    if (shown === collection.notes) return;
    shown = collection.notes;
    const lines = shown.slice(0, 200).map((note) => h("li", {}, note));
    fill(
      notes,
      h("summary", {}, `${count(shown.length, "note")} on the folder`),
      h("ul", {}, lines),
    );
    notes.hidden = !shown.length;
  }
  collection.addEventListener("change", update, { signal });
  update();
  const head = h(
    ".head",
    {},
    h("div", {}, h("h1", {}, title), tally),
    h(".row", {}, controls, exporting),
  );
  const element = h(".page", {}, head, notes, faces.elements);
  element.addEventListener("shown", faces.restore);
  return element;
}

export async function browse(_, signal) {
  if (!collection.works.size) return welcome("Find the faces in a picture", "work");
  const faces = grid(byArtist, { inReview: false, signal });
  const search = h("input", {
    type: "search",
    value: sought,
    placeholder: "Artist, title or file",
    ariaLabel: "Search",
  });
  search.oninput = () => {
    sought = search.value;
    faces.update();
  };
  const reread = button("Look again", () => collection.reread(), {
    title: "Read the folder again, for files that have changed",
  });
  return page(settings.collection, faces, [search, reread], signal);
}

export async function review(_, signal) {
  if (!collection.works.size) return needsCollection("Reviewing needs a collection");
  return page("Review", grid(leastSureFirst, { inReview: true, signal }), [], signal);
}
