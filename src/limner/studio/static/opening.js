// Opening images: by their id, or from a file that is chosen, dropped or pasted.

import { ask, settings } from "./api.js";
import { h, reported, toast } from "./dom.js";
import { sheetFor } from "./sheets.js";

let justUploaded = null;

/** The id of the image that was last opened in this tab, if any. */
export const lastOpened = () => sessionStorage.getItem("last-opened");

export async function openSheet(id) {
  const work = justUploaded?.id === id ? justUploaded : await ask(`works/${id}`);
  justUploaded = null;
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
  return ask("uploads", { query: { name: file.name }, body: file });
}

export function chooseFile(then) {
  const input = h("input", { type: "file", onchange: reported(() => then(input.files[0])) });
  input.click();
}

/** Shows a file in the stylising view if that is open, and otherwise in the editor. */
export async function openFile(file) {
  toast(`Looking for faces in ${file.name}`);
  justUploaded = await upload(file);
  toast("");
  location.hash = `#/${location.hash.startsWith("#/stylise") ? "stylise" : "work"}/${justUploaded.id}`;
}

export function acceptDrops() {
  const cover = document.querySelector("#drop");
  const open = reported(async (files) => {
    if (!files.length) throw new Error("that is not an image file: save it, then drop the file");
    await openFile(files[0]);
    if (files.length > 1)
      toast("Only the first was opened. To see many, run: limner studio FOLDER");
  });
  let isFromHere = false;
  addEventListener("dragstart", () => (isFromHere = true));
  addEventListener("dragend", () => (isFromHere = false));
  addEventListener("dragover", (event) => {
    if (isFromHere) return;
    event.preventDefault();
    cover.hidden = false;
  });
  addEventListener("dragleave", (event) => (cover.hidden ||= !event.relatedTarget));
  addEventListener("drop", (event) => {
    event.preventDefault();
    cover.hidden = true;
    open([...event.dataTransfer.files]);
  });
  addEventListener("paste", ({ clipboardData }) => {
    if (clipboardData.files.length) open([...clipboardData.files]);
  });
}
