// The faces of each open image: their history, and saving them.
//
// An edit is written to the browser's storage at once, and stays there until the server has it in
// a file. So it outlives the tab and the server, and is saved when the studio is next opened.

import { ask, settings } from "./api.js";
import { collection } from "./collection.js";

const DRAFTS = `limner-draft-1:${settings.folder}:`;
// A tab holds a lock of this name while it lives, so that others leave its drafts alone.
const TAB = DRAFTS + crypto.randomUUID();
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
  /** The artist among whose works an image from outside the collection will be put. */
  home = "";
  key = `${TAB}:${crypto.randomUUID()}`;
  #past = [];
  #future = [];
  #run = null;
  #timer;
  #saving = null;
  #holder = null;
  // The faces that the server has; and those that it gave, if it had no LJSON file.
  #saved;
  #unfiled;
  // The file holds someone else's work, which undo could overwrite: the next save keeps a copy.
  #keeps = false;

  constructor({ faces, ...work }) {
    Object.assign(this, { work, faces });
    const hasOwnFile = work.revision && !/\.pts$/i.test(work.file);
    [this.#saved, this.#unfiled] = [faces, hasOwnFile ? null : faces];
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
    const { work, faces, home } = this;
    const draft = { ...work, faces, home, saved: this.#saved, keeps: this.#keeps };
    try {
      localStorage.setItem(this.key, JSON.stringify(draft));
    } catch {
      // Storage is full or forbidden. Closing the tab still asks first.
    }
  }

  get isIdle() {
    return this.state === "saved" && !this.#holder;
  }

  /** Takes over a draft that a closed tab left under `key`, and saves it. */
  resume(key, { faces, saved, keeps = false, home = "", ...work }) {
    Object.assign(this, { work, home });
    [this.#saved, this.#keeps, this.#past, this.#future] = [saved, keeps, [], []];
    this.#unfiled = null;
    localStorage.removeItem(key);
    this.#set(faces);
    return this.flush();
  }

  /**
   * While a gesture is under way, faces from the server replace these only if `accepts(faces)`.
   * Gives the function that ends the hold.
   */
  hold(accepts) {
    this.#holder = accepts;
    return () => (this.#holder = null);
  }

  #saveAfter(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), delay);
  }

  /** Saves now what would be saved in a moment. */
  async flush() {
    if (this.state === "saving") await this.save();
  }

  async save({ overrule = false } = {}) {
    while (this.#saving) await this.#saving;
    if (this.state === "saved" || (this.state === "conflict" && !overrule)) return;
    await (this.#saving = this.#send(overrule).finally(() => (this.#saving = null)));
  }

  async #send(overrule) {
    const { faces, work, home } = this;
    clearTimeout(this.#timer);
    try {
      // A new empty list is a person's word that there is no face.
      const isAsFound = faces.length && JSON.stringify(faces) === JSON.stringify(this.#unfiled);
      const [keep, undone] = [this.#keeps, Boolean(isAsFound) || faces === this.#unfiled];
      const json = { faces, revision: work.revision, overrule, keep, undone, artist: home };
      const whereabouts = await ask(`works/${work.id}/faces`, { method: "PUT", json });
      [this.#saved, this.#keeps] = [faces, false];
      this.moveTo({ ...whereabouts, fault: null });
      await collection.refresh();
      if (faces !== this.faces) {
        this.state = "saving";
        this.#set(this.faces);
      } else if (this.work.inCollection || undone) this.settle();
      else this.#enter("homeless");
    } catch (error) {
      if (this.state === "saved") return;
      this.reason = error.message;
      this.#enter(error.status === 409 ? "conflict" : "failed");
      if (this.state === "failed") this.#saveAfter(RETRY_DELAY);
    }
  }

  /** Takes the server's word for where the image and its landmarks now are. */
  moveTo(whereabouts) {
    sheets.delete(this.work.id);
    this.work = { ...this.work, ...whereabouts };
    sheets.set(this.work.id, this);
    this.#enter(this.state);
  }

  /** The edits are safe, or are given up. */
  settle() {
    clearTimeout(this.#timer);
    localStorage.removeItem(this.key);
    this.#enter("saved");
  }

  /** Goes back to the faces that were last saved. It needs no server, and can be undone. */
  async discard() {
    if (!this.#saved) {
      // A draft from an earlier version does not say what was saved.
      await this.reload().catch((error) => (error.status === 404 ? null : Promise.reject(error)));
      return this.settle();
    }
    this.#past.push(this.faces);
    [this.faces, this.#future, this.#run] = [this.#saved, [], null];
    this.settle();
  }

  /** Shows what is on disk. If that replaces edits, undo brings them back. */
  async reload() {
    const [before, state] = [this.faces, this.state];
    const { faces, ...work } = await ask(`works/${this.work.id}`);
    if (before !== this.faces || state !== this.state) return;
    if (state === "saved" && work.revision === this.work.revision) return this.moveTo(work);
    if (this.#holder?.(faces) === false) return;
    [this.#past, this.#keeps] = state === "saved" ? [[], false] : [[...this.#past, before], true];
    [this.faces, this.#saved, this.#future, this.#run] = [faces, faces, [], null];
    this.moveTo(work);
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

/** Saves the drafts of tabs that are closed. Those of one image take turns, so none is hidden. */
export function resumeDrafts() {
  return navigator.locks.request(`${DRAFTS}resuming`, async () => {
    const { held } = await navigator.locks.query();
    const isOrphan = (key) =>
      key.startsWith(DRAFTS) && !held.some(({ name }) => key.startsWith(name));
    for (const key of Object.keys(localStorage).filter(isOrphan)) {
      const draft = JSON.parse(localStorage.getItem(key));
      const sheet = draft && (sheets.get(draft.id) ?? new Sheet(draft));
      if (sheet?.isIdle) await sheet.resume(key, draft);
    }
  });
}

await new Promise((held) => navigator.locks.request(TAB, () => new Promise(() => held())));
