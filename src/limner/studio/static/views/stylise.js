// A photo in an artist's manner, or as a sketch, with a live preview over the original.

import { address } from "../api.js";
import { fill, h, sentence } from "../dom.js";
import { lastOpened, openSheet } from "../opening.js";
import { geometry, medium, style, texture } from "../stylise/controls.js";
import { making } from "../stylise/making.js";
import { previewer } from "../stylise/preview.js";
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
  }
  return { element, show };
}

export async function stylise([id], signal) {
  const sheet = await (id
    ? openSheet(id)
    : lastOpened() && openSheet(lastOpened()).catch(() => null));
  if (!sheet) return welcome("Paint a portrait in another artist's manner", "stylise");
  await sheet.save();
  const picture = beforeAndAfter(sheet.work);
  const [hint, caption] = [h(".hint", { role: "status" }), h("p.caption")];
  function show(bitmap, label = "After") {
    picture.show(bitmap);
    fill(caption, `${label}. Drag across the picture to see it before.`);
  }

  const preview = previewer(sheet, signal, {
    show,
    explain: (error) => fill(hint, error && sentence(error.message)),
    setBusy: (isBusy) => (picture.element.ariaBusy = isBusy),
  });
  function change(values, { isMoving = false } = {}) {
    Object.assign(style, values);
    for (const part of parts) part.update();
    shape.element.hidden = paint.element.hidden = Boolean(style.sketch);
    preview(isMoving);
  }
  const [shape, paint] = [await geometry(change), texture(change)];
  const parts = [shape, paint, making(sheet, show, signal)];
  change({});

  const { title, artist } = sheet.work;
  const label = h(
    "section.label",
    {},
    artist && h("p.artist", {}, artist),
    h("h1", {}, title),
    h("p.links", {}, h("a", { href: `#/work/${sheet.work.id}` }, "See its points")),
    medium(change),
  );
  const stage = h(".stage.easel", {}, picture.element, hint, caption);
  return h(
    ".workspace",
    {},
    stage,
    h(
      "aside.panel",
      {},
      label,
      parts.map((part) => part.element),
    ),
  );
}
