// A photo in an artist's manner, or as a sketch, with a live preview over the original.

import { address } from "../api.js";
import { collection } from "../collection.js";
import { fill, h, sentence } from "../dom.js";
import { lastOpened, openSheet } from "../opening.js";
import { geometry, medium, texture } from "../stylise/controls.js";
import { making } from "../stylise/making.js";
import { painters } from "../stylise/painters.js";
import { previewer } from "../stylise/preview.js";
import { resumeStyle, setStyle, styleOf } from "../stylise/style.js";
import { welcome } from "./welcome.js";

/** The result, with the original over its left part, up to a divider. */
function beforeAndAfter({ id, title, width, height }) {
  const after = h("canvas", { role: "img", ariaLabel: `${title}, stylised` });
  const before = h("img", { alt: title, src: address(`works/${id}/picture`) });
  const divider = h("input", {
    type: "range",
    min: 0,
    max: 100,
    step: 1,
    value: 0,
    ariaLabel: "Before and after",
  });
  const element = h(".compare", {}, after, before, h("span.divider"), divider);
  element.style.setProperty("--aspect", width / height);
  divider.oninput = () => element.style.setProperty("--split", `${divider.value}%`);
  function show(bitmap) {
    Object.assign(after, { width: bitmap.width, height: bitmap.height })
      .getContext("2d")
      .drawImage(bitmap, 0, 0);
    bitmap.close();
    element.classList.add("made");
  }
  return { element, show };
}

export async function stylise(place, signal) {
  const [id] = place.parts;
  const sheet = await (id
    ? openSheet(id)
    : lastOpened() && openSheet(lastOpened()).catch(() => null));
  if (!sheet) return welcome("Paint a portrait in another artist's manner", "stylise");
  place.set({}, { parts: [sheet.work.id] });
  resumeStyle(place);
  const style = () => styleOf(place.query);
  const picture = beforeAndAfter(sheet.work);
  const [hint, caption] = [h(".hint", { role: "status" }), h("p.caption")];
  function show(bitmap, label) {
    picture.show(bitmap);
    fill(caption, `${label}. Drag across the picture to see it before.`);
  }
  const toEditor = (text) => h("a", { href: `#/work/${sheet.work.id}` }, text);
  const faceless = !sheet.faces.length && [
    h("span", {}, "No face was found, so only a texture or a sketch changes this picture."),
    toEditor("Add a face"),
  ];

  const preview = previewer(sheet, signal, {
    show,
    explain: (error) => fill(hint, error ? sentence(error.message) : faceless),
    setState(state) {
      picture.element.dataset.preview = state;
      picture.element.ariaBusy = state !== "true";
    },
  });
  function change(values, { isMoving = false } = {}) {
    setStyle(place, values, { isMoving });
    for (const part of [...parts, kind, output]) part.update(style());
    preview(style(), isMoving);
  }
  const [kind, output] = [medium(change), making(sheet, { style, show, signal })];
  const parts = await Promise.all([
    painters(change),
    geometry(style(), change),
    texture(style(), change, { photo: sheet.work.id, neural: output.neural, signal }),
  ]);
  change({});
  collection.addEventListener("return", () => hint.textContent && change({}), { signal });

  const { title } = sheet.work;
  const label = h("section.label.brief", {}, h("h1", { title }, title), toEditor("See its points"));
  const controls = h(
    ".controls",
    {},
    label,
    parts.map((part) => part.element),
  );
  const saving = h(".row", {}, kind.element, output.format, output.save);
  const side = h("aside.panel.footed", {}, controls, h("section.making", {}, output.busy, saving));
  return h(".workspace.roomy", {}, h(".stage.easel", {}, picture.element, hint, caption), side);
}
