// The panel beside the editor: the work's label, its faces, and what can be done with them.
//
// Each part is `{ element, update }`. Controls are made once and updated, so that focus stays.

import { ask, latestOnly, request, saveResponse, settings } from "../api.js";
import { collection } from "../collection.js";
import {
  button,
  checkbox,
  count,
  field,
  fill,
  h,
  percent,
  reported,
  select,
  sentence,
} from "../dom.js";
import { singleButton } from "./controls.js";
import { colourOf, sureness } from "./faces.js";
import { keyHelp } from "./keys.js";
import { pose } from "./pose.js";

const FORMAT_NAMES = {
  ljson: "LJSON",
  pts: "iBUG .pts",
  jsonl: "JSON Lines",
  csv: "CSV",
  coco: "COCO",
  dlib: "dlib XML",
  iiif: "IIIF annotations",
  manifest: "IIIF manifest",
  picture: "Picture with points",
};
const ON_THE_LABEL = ["artist", "title", "date", "file", "folder"];

function saveStatus({ state, work }) {
  if (state !== "saved") return state === "saving" ? "Saving…" : "Not saved";
  if (work.fault)
    return `${sentence(work.fault)} These points were detected; a copy of that file is kept if you correct them.`;
  if (/\.pts$/i.test(work.file)) return `From ${work.file}. Corrections save beside it.`;
  if (work.file) return `Saved in ${work.file}`;
  if (work.inCollection) return "Detected. Corrections save by themselves.";
  return settings.folder
    ? "Not in the collection. Correcting it saves it there."
    : "No collection is open: download to keep the points.";
}

function label({ sheet }) {
  const element = h("section.label");
  const status = h("p.status", { role: "status" });
  let shown;
  function update() {
    const { title, artist, name, width, height, fields } = sheet.work;
    fill(status, saveStatus(sheet)).dataset.state = sheet.state;
    if (shown === sheet.work.id) return;
    shown = sheet.work.id;
    const others = Object.entries(fields).filter(
      ([key, value]) => value && !ON_THE_LABEL.includes(key),
    );
    const rows = others.map(([key, value]) => [h("dt", {}, key), h("dd", {}, value)]);
    fill(
      element,
      artist && h("p.artist", {}, artist),
      h("h1", {}, title, fields.date && h("span", {}, `, ${fields.date}`)),
      h("p.quiet", {}, `${name} · ${width} × ${height}`),
      rows.length > 0 && h("details", {}, h("summary", {}, "Metadata"), h("dl.keys", {}, rows)),
      status,
    );
  }
  return { element, update };
}

function adding({ sheet }) {
  const artists = collection.groups().flatMap(([artist]) => (artist ? [[artist, artist]] : []));
  const place = select([["", "No artist"], ...artists], {
    ariaLabel: "Among the works of",
    value: sheet.home,
    onchange: () => (sheet.home = place.value),
  });
  const add = button("Add to collection", async () => {
    const query = { artist: sheet.home };
    sheet.moveTo(await ask(`works/${sheet.work.id}/add`, { method: "POST", query }));
    collection.refresh();
  });
  const element = h("section", {}, h(".row", {}, place, add));
  return { element, update: () => (element.hidden = !settings.folder || sheet.work.inCollection) };
}

function faceList(editor) {
  const heading = h("h2");
  const list = h(".faces", { role: "group", ariaLabel: "Faces" });
  const scale = h("span.scale");
  scale.style.background = `linear-gradient(to right, ${[0, 0.2, 0.45, 0.7, 1].map((c) => `${colourOf(c)} ${100 * c}%`)})`;
  const legend = h("p.legend", {}, "Unsure", scale, "Sure");
  const angles = pose(editor);
  let scrolledTo;
  function update() {
    const { faces } = editor;
    fill(heading, faces.length ? count(faces.length, "face") : "No face");
    legend.hidden = !faces.length;
    while (list.children.length > faces.length) list.lastChild.remove();
    faces.forEach((face, index) => {
      const row =
        list.children[index] ?? list.appendChild(button("", () => editor.showFace(index)));
      const note = face.checked
        ? "✓ Checked"
        : sureness(face) < 1
          ? `${percent(sureness(face))} sure`
          : "Not checked";
      const content = `Face ${index + 1}${note}`;
      if (row.textContent !== content) fill(row, `Face ${index + 1}`, h("span", {}, note));
      row.ariaPressed = index === editor.current;
    });
    const row = list.children[editor.current];
    if (row?.isConnected && scrolledTo !== editor.current) {
      // `scrollIntoView` would scroll the panel too.
      const lowest = row.offsetTop + row.offsetHeight + 4 - list.clientHeight;
      list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), row.offsetTop - 4);
      scrolledTo = editor.current;
    }
    angles.update();
  }
  return { element: h("section", {}, heading, list, legend, angles.element), update };
}

function actions(editor, goOn) {
  const next = singleButton("", () => goOn({ check: true }), {
    className: "primary",
    title: "Enter",
  });
  const skip = singleButton("Skip", () => goOn({ check: false }), {
    title: "Go on without checking (S)",
  });
  const check = button("", () => editor.check(), { title: "Mark this face as checked (C)" });
  const refit = button("Fit again", () => editor.refit(), {
    title: "Let the model place this face's points afresh",
  });
  const remove = singleButton("Delete", () => editor.remove(), { title: "Delete" });
  const add = button("Add a face", () => editor.set({ isBoxing: !editor.isBoxing }), {
    title: "B",
  });
  const follow = checkbox("Neighbours follow a dragged point", {
    checked: true,
    onchange: ({ target }) => editor.set({ isFollowing: target.checked }),
  });
  function update() {
    const { face, proposal, sheet } = editor;
    next.textContent = face ? "Check and go on" : "No face; go on";
    check.textContent = face?.checked ? "Uncheck" : "Check";
    next.hidden = skip.hidden = !sheet.work.inCollection;
    for (const control of [check, refit, remove]) control.disabled = !face || Boolean(proposal);
    next.disabled = add.disabled = Boolean(proposal);
    add.ariaPressed = editor.isBoxing;
  }
  return {
    element: h(
      "section",
      {},
      h(".row", {}, next, check, skip),
      h(".row", {}, add, refit, remove),
      follow,
    ),
    update,
  };
}

function output(editor) {
  const { sheet } = editor;
  const model = select(
    settings.models.map((name) => [name, name]),
    {
      onchange: reported(() => editor.switchModel(model.value)),
    },
  );
  const formats = [...settings.formats, "picture"].map((name) => [
    name,
    FORMAT_NAMES[name] ?? name,
  ]);
  const format = select(formats, { value: "ljson" });
  const download = button("Download", async () => {
    const [{ faces }, query] = [editor, { format: format.value }];
    await saveResponse(
      await request(`works/${sheet.work.id}/download`, { query, json: { faces } }),
    );
    if (sheet.state === "homeless" && faces === sheet.faces && query.format !== "picture")
      sheet.settle();
  });
  const detect = button("Detect", () => editor.switchModel(model.value), {
    title: "Show what this model finds",
  });
  const score = h("b", { ariaHidden: "true" });
  const search = latestOnly((value) => editor.setThreshold(value));
  const threshold = h("input", {
    type: "range",
    min: 0.05,
    max: 0.95,
    step: 0.05,
    ariaLabel: "Detection threshold",
    title: "The least score of a face. Lower it to find more, and more false ones",
    oninput: reported(() => {
      editor.set({ minScore: threshold.valueAsNumber });
      return search(editor.minScore);
    }),
  });
  const stylise = h("a", {}, "Stylise or sketch it");
  const similar = h("a", {}, "Works most like this");
  function update() {
    model.value = editor.model ?? settings.models[0];
    threshold.value = editor.minScore;
    fill(score, editor.minScore.toFixed(2));
    stylise.href = `#/stylise/${sheet.work.id}`;
    similar.href = `#/similar/${sheet.work.id}/${editor.current}`;
    similar.hidden = !collection.works.size || !editor.face || Boolean(editor.proposal);
  }
  const rows = [
    h(".row", {}, field("Model", model), detect),
    h("label.slider", {}, "Detection threshold", score, threshold),
    h(".row", {}, field("Format", format), download),
  ];
  return { element: h("section", {}, rows, h("p.links", {}, similar, stylise), keyHelp()), update };
}

export function panel(editor, goOn) {
  const parts = [label, adding, faceList, actions, output].map((part) => part(editor, goOn));
  return {
    element: h(
      "aside.panel",
      {},
      parts.map((part) => part.element),
    ),
    update: () => parts.forEach((part) => part.update()),
  };
}
