// The editor's keys, and the list of them that the panel shows.

import { h, reported } from "../dom.js";
import { arrowOf } from "../viewport.js";
import { controlsKeys } from "./controls.js";

const HELP = [
  ["Drag", "a point; or a line, for its whole feature"],
  ["Alt + drag", "one point, without its neighbours"],
  [", .", "previous or next point"],
  ["F", "next feature; with Shift, previous"],
  ["Arrows", "nudge, or pan; with Shift, by 10"],
  ["R", "let the rest of the feature follow"],
  ["V", "mark the selected points as hidden, or visible"],
  ["N", "next face"],
  ["C", "mark as checked"],
  ["Enter", "check, and go to the next in the queue"],
  ["S", "skip to the next in the queue"],
  ["B", "add a face; Enter takes the middle of the view"],
  ["Delete", "delete the face"],
  ["+ - 0 1", "zoom in, out, to the whole, to the face"],
  ["H", "hide the points"],
  ["Ctrl + Z", "undo; with Shift, redo"],
];

export function keyHelp() {
  const rows = HELP.map(([keys, what]) => [h("dt", {}, h("kbd", {}, keys)), h("dd", {}, what)]);
  return h("details", {}, h("summary", {}, "Mouse and keyboard"), h("dl.keys", {}, rows));
}

function middleOf([x0, y0, x1, y1]) {
  const reach = Math.min(x1 - x0, y1 - y0) / 3;
  return [-reach, reach].map((shift) => [(x0 + x1) / 2 + shift, (y0 + y1) / 2 + shift]);
}

function actionFor(event, editor, goOn) {
  const { viewport, canEdit } = editor;
  const key = event.key.toLowerCase();
  const way = event.shiftKey ? -1 : 1;
  if (event.ctrlKey || event.metaKey) {
    const redoes = key === "y" || (key === "z" && event.shiftKey);
    return (redoes || key === "z") && (() => editor.step(redoes ? "redo" : "undo"));
  }
  if (arrowOf(event) && canEdit && editor.selected.length) {
    return () => editor.nudge(arrowOf(event).map((step) => step * (event.shiftKey ? 10 : 1)));
  }
  // Held down, these would run through the faces.
  const once = (action) => !event.repeat && action;
  const enter = editor.isBoxing
    ? () => editor.addFace(middleOf(viewport.visible))
    : () => goOn({ check: true });
  return {
    ",": () => editor.selectPoint(-1),
    ".": () => editor.selectPoint(1),
    f: () => editor.selectFeature(way),
    r: canEdit && (() => editor.follow()),
    v: canEdit && once(() => editor.toggleHidden()),
    n:
      editor.face &&
      (() => editor.showFace((editor.current + way + editor.faces.length) % editor.faces.length)),
    c: canEdit && once(() => editor.check()),
    s: once(() => goOn({ check: false })),
    b: !editor.proposal && (() => editor.set({ isBoxing: !editor.isBoxing })),
    h: () => editor.set({ showsPoints: !editor.showsPoints }),
    1: () => editor.showFace(),
    delete: canEdit && once(() => editor.remove()),
    backspace: canEdit && once(() => editor.remove()),
    escape: () => editor.set({ selected: [], isBoxing: false }),
    enter: !editor.proposal && once(enter),
  }[key];
}

/** `goOn({ check })` opens the next face of the review queue. */
export function listenToKeys(editor, goOn, signal) {
  const isControls = controlsKeys(signal);
  const press = (event) => {
    if (isControls(event) || event.altKey || !editor.viewport.canvas.isConnected) return;
    // Or they would press again the button that was last clicked.
    if (event.key === "Enter" || event.key === " ") event.preventDefault();
    const action = actionFor(event, editor, goOn);
    if (action) reported(action)();
    if (action || (!event.ctrlKey && !event.metaKey && editor.viewport.press(event)))
      event.preventDefault();
  };
  addEventListener("keydown", press, { signal });
}
