// The list of works, kept up to date with the server's.

import { address, ask, settings } from "./api.js";
import { addressOf } from "./place.js";

class Collection extends EventTarget {
  works = new Map();
  notes = [];
  columns = [];
  /** The error that the server last met a request with; null while it answers. */
  fault = null;
  edition = "";
  #changes = 0;
  #run;

  /** How many works have not been searched for faces yet. */
  get pending() {
    return [...this.works.values()].filter((work) => !work.faces && !work.error).length;
  }

  async refresh() {
    try {
      this.#take(
        await ask("collection", { query: { edition: this.edition, since: this.#changes } }),
      );
    } catch (error) {
      this.fault = error;
      this.dispatchEvent(new Event("change"));
    }
  }

  async reread() {
    this.#take(await ask("collection/reread", { method: "POST" }));
  }

  /** Refreshes for ever, and calls `after` each time. */
  watch(after) {
    const again = () =>
      this.refresh()
        .then(after)
        .finally(() => this.watch(after));
    setTimeout(again, this.pending ? 500 : 2000);
  }

  #take({ folder, run, edition, changes, works, notes, columns }) {
    // Another collection has been opened on this port.
    if (folder !== settings.folder) return location.reload();
    const isOvertaken = edition === this.edition && changes < this.#changes;
    if (isOvertaken) return;
    // It may have been restarted between two refreshes.
    const wasLost = Boolean(this.fault) || run !== (this.#run ?? run);
    this.#run = run;
    if (notes) Object.assign(this, { works: new Map(), notes, columns });
    [this.edition, this.#changes, this.fault] = [edition, changes, null];
    for (const work of works) this.works.set(work.id, work);
    if (works.length || notes || wasLost) this.dispatchEvent(new Event("change"));
    if (wasLost) this.dispatchEvent(new Event("return"));
  }

  /** `[artist, works]` pairs in order of name; works of no known artist come last. */
  groups() {
    const groups = Map.groupBy(this.works.values(), (work) => work.artist);
    return [...groups].sort(([a], [b]) => !a - !b || a.localeCompare(b));
  }

  thumbnail(id, face) {
    const change = `${this.edition}-${this.works.get(id)?.change ?? 0}`;
    return address(`works/${id}/thumbnail`, { face, change });
  }
}

export const facesOf = (work) => (work.faces ?? []).map((face, index) => ({ work, face, index }));

export function linkTo({ work, index }, { inReview = false } = {}, values = {}) {
  return addressOf("work", [work.id, index ?? 0, inReview && "review"], values);
}

export const collection = new Collection();
