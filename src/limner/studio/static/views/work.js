// One image with its faces, to look at and to correct.

import { settings } from "../api.js";
import { button, count, fill, h } from "../dom.js";
import { Editor } from "../editor/editor.js";
import { boxOf, featureOf, isHidden } from "../editor/faces.js";
import { listenToKeys } from "../editor/keys.js";
import { panel } from "../editor/panel.js";
import { openSheet } from "../opening.js";
import { goOn } from "../review.js";
import { changes } from "../sheets.js";

// A face that is shorter than this share of its picture is zoomed to at once.
const SMALL_FACE = 0.2;

function hint(editor) {
  const { proposal, selected, face, model = settings.models[0] } = editor;
  if (proposal) {
    return [
      h("span", {}, `What the ${model} model finds: ${count(proposal.length, "face")}`),
      button("Use these points", () => editor.closeProposal({ accept: true })),
      button("Back", () => editor.closeProposal({ accept: false })),
    ];
  }
  if (editor.isBoxing) return "Drag a box round the face, from brows to chin";
  if (!face) return "No face here. If one was missed, lower the threshold, or choose Add a face.";
  if (!selected.length) return "";
  const { name } = featureOf(selected[0]);
  if (selected.length > 1) return `The whole ${name}`;
  return `Point ${selected[0]}, ${name}${isHidden(face, selected[0]) ? ", hidden" : ""}`;
}

export async function work(place, signal) {
  const [id, number, mode] = place.parts;
  const sheet = await openSheet(id);
  const editor = new Editor(sheet, signal);
  const { viewport } = editor;
  const next = goOn.bind(null, editor, place);
  const side = panel(editor, next);
  const note = h(".hint", { role: "status" });
  const undo = button("Undo", () => editor.step("undo"), { title: "Ctrl+Z" });
  const redo = button("Redo", () => editor.step("redo"), { title: "Ctrl+Shift+Z" });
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
    if (!editor.proposal) place.set({}, { parts: [sheet.work.id, editor.current, mode] });
  });
  changes.addEventListener("change", () => editor.set(), { signal });
  addEventListener("focus", () => sheet.state === "saved" && sheet.reload().catch(() => {}), {
    signal,
  });
  listenToKeys(editor, next, signal);

  editor.set({ current: Number(number) || 0 });
  if (!viewport.keepIn(place) && editor.face && number) {
    const [, top, , bottom] = boxOf(editor.face);
    if (mode === "review") editor.showFace();
    else if (bottom - top < SMALL_FACE * sheet.work.height) editor.showFace(editor.current, 1);
  }
  const tools = h(".tools", {}, undo, redo, h("hr"), viewport.buttons(), toFace, h("hr"), points);
  const view = h(".workspace", {}, h(".stage", {}, viewport.canvas, note, tools), side.element);
  view.addEventListener("shown", () => {
    viewport.resize();
    viewport.canvas.ariaBusy = "false";
    side.update();
  });
  // No face can be checked before its picture is there.
  await editor.backdrop.ready;
  return view;
}
