// One image with its faces, to look at and to correct.

import { collection, linkTo } from "../collection.js";
import { button, fill, h, toast } from "../dom.js";
import { Editor } from "../editor/editor.js";
import { boxOf, featureOf } from "../editor/faces.js";
import { listenToKeys } from "../editor/keys.js";
import { panel } from "../editor/panel.js";
import { openSheet } from "../opening.js";
import { changes } from "../sheets.js";

// A face that is shorter than this share of its picture is zoomed to at once.
const SMALL_FACE = 0.2;

// The ids of the works that this round of the queue has been through.
const passed = new Set();

/** Checks the current face or adds it to `skipped`, and opens the least sure one that is left. */
function goOn(editor, skipped, { check }) {
  const { sheet } = editor;
  if (!sheet.work.inCollection) return;
  if (!check) skipped.add(editor.current);
  else if (editor.face) editor.check(true);
  else sheet.edit([]);
  // The list may not know of the last edits yet, so a work's faces are gone through together.
  const here = sheet.faces.findIndex((face, index) => !face.checked && !skipped.has(index));
  if (here >= 0) return editor.showFace(here);
  passed.add(sheet.work.id);
  const next = collection.queue().find(({ work }) => !passed.has(work.id));
  if (!next) {
    passed.clear();
    toast("That was the last in the queue.");
  }
  location.hash = next ? linkTo(next, { inReview: true }) : "#/review";
}

function hint(editor) {
  const { proposal, selected, face } = editor;
  if (proposal) {
    return [
      h("span", {}, `What the ${editor.model} model finds`),
      button("Use these points", () => editor.closeProposal({ accept: true })),
      button("Back", () => editor.closeProposal({ accept: false })),
    ];
  }
  if (editor.isBoxing) return "Drag a box round the face, from brows to chin";
  if (!face) return "No face here. If one was missed, choose Add a face.";
  if (!selected.length) return "";
  const { name } = featureOf(selected[0]);
  return selected.length > 1 ? `The whole ${name}` : `Point ${selected[0]}, ${name}`;
}

export async function work([id, number, mode], signal) {
  const sheet = await openSheet(id);
  const editor = new Editor(sheet, signal);
  const { viewport } = editor;
  const next = goOn.bind(null, editor, new Set());
  const side = panel(editor, next);
  const note = h(".hint", { role: "status" });
  const undo = button("Undo", () => sheet.undo(), { title: "Ctrl+Z" });
  const redo = button("Redo", () => sheet.redo(), { title: "Ctrl+Shift+Z" });
  const points = button("Points", () => editor.set({ showsPoints: !editor.showsPoints }), {
    title: "H",
  });
  const toFace = button("Face", () => editor.showFace(), { title: "Zoom to the face (1)" });

  editor.addEventListener("change", () => {
    side.update();
    fill(note, hint(editor));
    undo.disabled = !sheet.canUndo || Boolean(editor.proposal);
    redo.disabled = !sheet.canRedo || Boolean(editor.proposal);
    points.ariaPressed = editor.showsPoints;
    toFace.disabled = !editor.face;
    if (!signal.aborted && id !== sheet.work.id) {
      history.replaceState(null, "", `#/work/${(id = sheet.work.id)}`);
    }
  });
  changes.addEventListener("change", () => editor.set(), { signal });
  addEventListener("focus", () => sheet.state === "saved" && sheet.reload().catch(() => {}), {
    signal,
  });
  listenToKeys(editor, next, signal);

  editor.set({ current: Number(number) || 0 });
  if (editor.face && number) {
    const [, top, , bottom] = boxOf(editor.face);
    if (mode === "review") editor.showFace();
    else if (bottom - top < SMALL_FACE * sheet.work.height) editor.showFace(editor.current, 1);
  }
  const tools = h(".tools", {}, undo, redo, h("hr"), viewport.buttons(), toFace, h("hr"), points);
  return h(".workspace", {}, h(".stage", {}, viewport.canvas, note, tools), side.element);
}
