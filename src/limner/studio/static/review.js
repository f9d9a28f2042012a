// @ts-check
// The review queue, and going through it.

import { collection, facesOf, linkTo } from "./collection.js";
import { toast } from "./dom.js";
import { sureness } from "./editor/faces.js";
import { unsaved } from "./sheets.js";

/** @typedef {{ work: { id: string }, face?: { sure: number }, index?: number }} Entry */

/**
 * The faces that no one has checked, least sure first; then the works in which none was found.
 * @returns {Entry[]}
 */
export function queue() {
  const works = new Map(collection.works);
  // The list learns of an edit only once it is saved.
  for (const { work, faces } of unsaved()) {
    const marks = faces.map((/** @type {any} */ face) => ({ ...face, sure: sureness(face) }));
    if (works.has(work.id)) works.set(work.id, { ...works.get(work.id), faces: marks, file: "?" });
  }
  const searched = [...works.values()].filter((work) => work.faces);
  const faces = searched.flatMap(facesOf).filter(({ face }) => !face.checked);
  const faceless = searched.filter((work) => !work.faces.length && !work.file);
  return [
    ...faces.sort((a, b) => a.face.sure - b.face.sure),
    ...faceless.map((work) => ({ work })),
  ];
}

const keyOf = (/** @type {Entry} */ { work, index }) => `${work.id}.${index ?? 0}`;

/**
 * Checks the current face or skips it, and opens the least sure one that is left. The skips are in
 * the address, so they last for one round and no longer.
 * @param {any} editor
 * @param {import("./place.js").Place} place
 * @param {{ check: boolean }} options
 */
export function goOn(editor, place, { check }) {
  const { sheet } = editor;
  if (!sheet.work.inCollection || (check && !editor.confirmSeen())) return;
  const skipped = new Set(place.query.getAll("skipped"));
  if (!check) skipped.add(keyOf({ work: sheet.work, index: editor.current }));
  else if (editor.face) editor.check(true);
  else sheet.edit([]);
  const left = queue().filter((entry) => !skipped.has(keyOf(entry)));
  const isHere = (/** @type {Entry} */ { work }) => work.id === sheet.work.id;
  // Someone who has opened a work, and not the queue, goes through that work first.
  const next = (!place.parts.includes("review") && left.find(isHere)) || left[0];
  if (!next) {
    toast(skipped.size ? "Only what you skipped is left." : "That was the last in the queue.");
    location.hash = "#/review";
  } else if (isHere(next)) {
    place.set({ skipped: [...skipped] });
    editor.showFace(next.index);
  } else
    location.hash = linkTo({ index: 0, ...next }, { inReview: true }, { skipped: [...skipped] });
}
