// The faces of each open image: their history, and saving them.
//
// An edit is written to the browser's storage at once, and stays there until the server has it in
// a file. So it outlives the tab and the server, and is saved when the studio is next opened.

import { ask, settings } from "./api.js";
import { collection } from "./collection.js";

const DRAFTS = `limner-draft-1:${settings.folder}:`;
const SAVE_DELAY = 120;
const RETRY_DELAY = 2000;
const KEPT_SHEETS = 30;

const sheets = new Map();

/** Fires "change" when any sheet does. */
export const changes = new EventTarget();

/**
 * `faces` is never changed in place. `state` is "saved", "saving", "failed" (see `reason`),
 * "conflict", or "homeless": there is no collection to save it in.
 */
class Sheet {
  state = "saved";
  reason = "";
  #past = [];
  #future = [];
  #run = null;
  #timer;
  #isSaving = false;
  #draft;

  constructor({ faces, ...work }, key = DRAFTS + crypto.randomUUID()) {
    Object.assign(this, { work, faces, key });
    sheets.set(work.id, this);
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Edits in a row that give the same `run` are undone together. */
  edit(faces, run = null) {
    if (run === null || run !== this.#run) this.#past.push(this.faces);
    [this.#future, this.#run] = [[], run];
    this.#set(faces);
  }

  undo() {
    this.#step(this.#past, this.#future);
  }

  redo() {
    this.#step(this.#future, this.#past);
  }

  #step(from, to) {
    if (!from.length) return;
    to.push(this.faces);
    this.#run = null;
    this.#set(from.pop());
  }

  #set(faces) {
    this.faces = faces;
    this.#writeDraft();
    if (this.state === "conflict") return this.#enter("conflict");
    this.#enter(this.state === "failed" ? "failed" : "saving");
    this.#saveAfter(SAVE_DELAY);
  }

  #writeDraft() {
    this.#draft = JSON.stringify({ ...this.work, faces: this.faces });
    try {
      localStorage.setItem(this.key, this.#draft);
    } catch {
      // Storage is full or forbidden. Closing the tab still asks first.
    }
  }

  /** Saves a draft that was found in storage. */
  resume(draft) {
    [this.#draft, this.state] = [draft, "saving"];
    return this.save();
  }

  #saveAfter(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), delay);
  }

  async save({ overrule = false } = {}) {
    if (this.state === "saved") return;
    if (this.#isSaving) return this.state === "conflict" || this.#saveAfter(SAVE_DELAY);
    const { faces, work } = this;
    clearTimeout(this.#timer);
    this.#isSaving = true;
    try {
      const json = { faces, revision: work.revision, overrule };
      this.moveTo(await ask(`works/${work.id}/faces`, { method: "PUT", json }));
      if (faces !== this.faces) {
        this.state = "saving";
        this.#set(this.faces);
      } else if (this.work.inCollection) this.settle();
      else this.#enter("homeless");
      collection.refresh();
    } catch (error) {
      if (this.state === "saved") return;
      this.reason = error.message;
      this.#enter(error.status === 409 ? "conflict" : "failed");
      if (this.state === "failed") this.#saveAfter(RETRY_DELAY);
    } finally {
      this.#isSaving = false;
    }
  }

  /** Takes the server's word for where the image and its landmarks now are. */
  moveTo(whereabouts) {
    sheets.delete(this.work.id);
    this.work = { ...this.work, ...whereabouts, fault: null };
    sheets.set(this.work.id, this);
    this.#enter(this.state);
  }

  /** The edits are safe, or are given up. */
  settle() {
    clearTimeout(this.#timer);
    // Another tab may have taken up this draft, and gone on with it.
    if (localStorage.getItem(this.key) === this.#draft) localStorage.removeItem(this.key);
    this.#enter("saved");
  }

  /** Shows what is on disk. If that replaces edits, undo brings them back. */
  async reload() {
    const [before, state] = [this.faces, this.state];
    const { faces, ...work } = await ask(`works/${this.work.id}`);
    if (before !== this.faces) return;
    if (state !== "saved") this.#past.push(before);
    else if (work.revision === this.work.revision) return;
    else this.#past = [];
    [this.faces, this.work, this.#future, this.#run] = [faces, work, [], null];
    this.settle();
  }

  #enter(state) {
    this.state = state;
    changes.dispatchEvent(new Event("change"));
  }
}

/** The sheet for an image as the server describes it; one with unsaved edits is kept. */
export function sheetFor(work) {
  const known = sheets.get(work.id);
  if (known && (known.state !== "saved" || known.work.revision === work.revision)) return known;
  const saved = [...sheets.values()].filter((sheet) => sheet.state === "saved");
  for (const old of saved.slice(0, -KEPT_SHEETS)) sheets.delete(old.work.id);
  return new Sheet(work);
}

export const unsaved = () => [...sheets.values()].filter((sheet) => sheet.state !== "saved");

export function resumeDrafts() {
  const drafts = Object.entries(localStorage).filter(([key]) => key.startsWith(DRAFTS));
  const saves = drafts.map(([key, draft]) => {
    const work = JSON.parse(draft);
    return sheets.has(work.id) || new Sheet(work, key).resume(draft);
  });
  return Promise.all(saves);
}
