// The list of works, kept up to date with the server's.

import { address, ask } from "./api.js";

class Collection extends EventTarget {
  works = new Map();
  notes = [];
  isAnswering = true;
  #edition = "";
  #changes = 0;

  /** How many works have not been searched for faces yet. */
  get pending() {
    return [...this.works.values()].filter((work) => !work.faces && !work.error).length;
  }

  async refresh() {
    try {
      this.#take(
        await ask("collection", { query: { edition: this.#edition, since: this.#changes } }),
      );
    } catch {
      this.isAnswering = false;
      this.dispatchEvent(new Event("change"));
    }
  }

  async reread() {
    this.#take(await ask("collection/reread", { method: "POST" }));
  }

  watch() {
    const again = () => this.refresh().then(() => this.watch());
    setTimeout(again, this.pending ? 500 : 2000);
  }

  #take({ edition, changes, works, notes }) {
    const isNews = works.length || notes || !this.isAnswering;
    if (notes) [this.works, this.notes] = [new Map(), notes];
    [this.#edition, this.#changes, this.isAnswering] = [edition, changes, true];
    for (const work of works) this.works.set(work.id, work);
    if (isNews) this.dispatchEvent(new Event("change"));
  }

  /** `[artist, works]` pairs in order of name; works of no known artist come last. */
  groups() {
    const groups = Map.groupBy(this.works.values(), (work) => work.artist);
    return [...groups].sort(([a], [b]) => !a - !b || a.localeCompare(b));
  }

  /** The faces that no one has checked, least sure first; then the works in which none was found. */
  queue() {
    const works = [...this.works.values()].filter((work) => work.faces);
    const faces = works.flatMap(facesOf).filter(({ face }) => !face.checked);
    const faceless = works.filter((work) => !work.faces.length && !work.file);
    return [
      ...faces.sort((a, b) => a.face.sure - b.face.sure),
      ...faceless.map((work) => ({ work })),
    ];
  }

  thumbnail(id, face) {
    const change = `${this.#edition}-${this.works.get(id)?.change ?? 0}`;
    return address(`works/${id}/thumbnail`, { face, change });
  }
}

export const facesOf = (work) => (work.faces ?? []).map((face, index) => ({ work, face, index }));

export function linkTo({ work, index }, { inReview = false } = {}) {
  return `#/work/${work.id}/${index ?? 0}${inReview ? "/review" : ""}`;
}

export const collection = new Collection();
