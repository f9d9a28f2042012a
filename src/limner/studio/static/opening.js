// Opening images: by their id, or from a file that is chosen, dropped or pasted.

import { ask, settings, uploads } from "./api.js";
import { h, reported, toast } from "./dom.js";
import { sheetFor } from "./sheets.js";

/** The id of the image that was last opened in this tab, if any. */
export const lastOpened = () => sessionStorage.getItem("last-opened");

export async function openSheet(id) {
  const work = await ask(`works/${id}`);
  sessionStorage.setItem("last-opened", work.id);
  return sheetFor(work);
}

export async function upload(file) {
  if (file.size > settings.largestUpload) {
    throw new Error(
      `${file.name} is larger than ${settings.largestUpload / 1e6} MB. ` +
        "Put it in the collection's folder instead",
    );
  }
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error(`${file.name} cannot be read. To open a folder, run: limner studio FOLDER`);
    });
  const work = await ask("uploads", { query: { name: file.name }, body: file });
  uploads.set(work.id, file);
  return work;
}

export function chooseFile(then) {
  const input = h("input", { type: "file", onchange: reported(() => then(input.files[0])) });
  input.click();
}

/** Shows a file in the stylising view if that is open, and otherwise in the editor. */
export async function openFile(file) {
  toast(`Looking for faces in ${file.name}`);
  const { id } = await upload(file);
  toast("");
  if (location.hash.startsWith(`#/work/${id}/`) && document.querySelector(".workspace")) return;
  location.hash = `#/${location.hash.startsWith("#/stylise") ? "stylise" : "work"}/${id}`;
}

/** An element with `data-drop` takes a file that is dropped on it, by its `takeFile`. */
export function acceptDrops() {
  const cover = document.querySelector("#drop");
  const zoneOf = ({ target }) => target.closest?.("[data-drop]");
  const showTarget = (isOver, zone) => {
    cover.hidden = !isOver || Boolean(zone);
    for (const each of document.querySelectorAll("[data-drop]"))
      each.classList.toggle("taking", isOver && each === zone);
  };
  const open = reported(async (files, zone) => {
    if (!files.length) throw new Error("that is not an image file: save it, then drop the file");
    await (zone?.takeFile ?? openFile)(files[0]);
    if (files.length > 1)
      toast("Only the first was opened. To see many, run: limner studio FOLDER");
  });
  let isFromHere = false;
  addEventListener("dragstart", () => (isFromHere = true));
  addEventListener("dragend", () => (isFromHere = false));
  addEventListener("dragover", (event) => {
    if (isFromHere) return;
    event.preventDefault();
    showTarget(true, zoneOf(event));
  });
  addEventListener("dragleave", (event) => event.relatedTarget || showTarget(false));
  addEventListener("drop", (event) => {
    event.preventDefault();
    showTarget(false);
    open([...event.dataTransfer.files], zoneOf(event));
  });
  addEventListener("paste", ({ clipboardData }) => {
    if (clipboardData.files.length) open([...clipboardData.files]);
  });
}
