// Correcting the faces of one sheet: what is selected, and every action on it.

import { ask, latestOnly, settings } from "../api.js";
import { reported } from "../dom.js";
import { Viewport } from "../viewport.js";
import { Backdrop } from "./backdrop.js";
import {
  FEATURES,
  POINT_COUNT,
  boxOf,
  faceAt,
  featureOf,
  isHidden,
  isPlaced,
  isSameFace,
  isVouchedFor,
  partAt,
  pinsOf,
  shifted,
} from "./faces.js";
import { paintBox, paintFace } from "./marks.js";

const REACH = 8;
const SMALLEST_BOX = 12;

/** Fires "change" when the selection or a mode changes. */
export class Editor extends EventTarget {
  current = 0;
  selected = [];
  model = undefined;
  minScore = settings.minScore;
  /** What another model or threshold finds: shown in place of the sheet's faces until accepted. */
  proposal = null;
  isBoxing = false;
  isFollowing = true;
  showsPoints = true;
  #dragged = null;
  #box = null;
  #hovered = null;
  // The face as it was before a run of nudges, and as they have left it.
  #nudged = null;
  #proposals = 0;

  constructor(sheet, signal) {
    super();
    const { width, height, title } = sheet.work;
    this.sheet = sheet;
    this.viewport = new Viewport({
      bounds: [-0.5, -0.5, width - 0.5, height - 0.5],
      label: `${title}, with the points of its faces`,
      largestScale: 32,
      paint: (context) => this.#paint(context),
      signal,
    });
    this.backdrop = new Backdrop(sheet, this.viewport, signal);
    this.viewport.ongrab = (event, place) => this.#grab(event, place);
    this.viewport.onclick = (place) => {
      const found = faceAt(this.faces, place);
      this.set({ current: found < 0 ? this.current : found, selected: [] });
    };
    this.viewport.canvas.addEventListener(
      "pointermove",
      (event) => event.buttons || this.#hover(event),
    );
  }

  get faces() {
    return this.proposal ?? this.#dragged ?? this.sheet.faces;
  }

  get face() {
    return this.faces[this.current];
  }

  get canEdit() {
    return Boolean(this.face) && !this.proposal && !this.#dragged;
  }

  set(changes = {}) {
    Object.assign(this, changes);
    this.current = Math.max(Math.min(this.current, this.faces.length - 1), 0);
    this.viewport.canvas.classList.toggle("boxing", this.isBoxing);
    this.viewport.redraw();
    this.dispatchEvent(new Event("change"));
  }

  showFace(current = this.current, margin = 0.35) {
    this.set({ current, selected: [] });
    if (this.face) this.viewport.frame(boxOf(this.face, margin));
  }

  /** Whether the current face is on the screen. If not, it is shown, to be acted on next time. */
  confirmSeen() {
    if (!this.face) return true;
    const [[x0, y0, x1, y1], [left, top, right, bottom]] = [
      boxOf(this.face),
      this.viewport.visible,
    ];
    const isSeen = x1 > left && x0 < right && y1 > top && y0 < bottom;
    if (!isSeen) this.showFace();
    return isSeen;
  }

  /** Steps through the history by "undo" or "redo", and shows the face that has changed. */
  step(way) {
    if (this.proposal || this.#dragged) return;
    const before = this.sheet.faces;
    this.sheet[way]();
    const changed = this.faces.findIndex((face) => !before.includes(face));
    if (changed >= 0 && changed !== this.current) this.set({ current: changed, selected: [] });
    this.confirmSeen();
  }

  selectPoint(step) {
    const from = this.selected[0] ?? (step > 0 ? -1 : 0);
    this.#select([(from + step + POINT_COUNT) % POINT_COUNT]);
  }

  selectFeature(step) {
    const from = this.selected.length ? FEATURES.indexOf(featureOf(this.selected[0])) : -1;
    this.#select(FEATURES.at((from + step) % FEATURES.length).indices);
  }

  #select(selected) {
    if (!this.face) return;
    this.set({ selected });
    if (isPlaced(this.face.points[selected[0]]))
      this.viewport.reveal(this.face.points[selected[0]]);
  }

  /** Moves the selection by some pixels of the screen. */
  nudge(shift) {
    const moved = shifted(
      this.face,
      this.selected,
      shift.map((step) => step / this.viewport.scale),
    );
    const isWhole = this.selected.length > 1;
    this.#nudged = { before: isWhole ? moved : this.#beforeNudges(), after: moved };
    this.#replace(moved, this.selected);
  }

  #beforeNudges() {
    return this.#nudged?.after === this.face ? this.#nudged.before : this.face;
  }

  check(checked = !this.face.checked) {
    if (!this.confirmSeen()) return;
    if (checked !== this.face.checked) this.#replace({ ...this.face, checked });
  }

  toggleHidden() {
    const { face, selected } = this;
    if (!selected.length) throw new Error("select a point or a feature first");
    const visible = face.points.map((_, index) =>
      selected.includes(index) ? isHidden(face, selected[0]) : !isHidden(face, index),
    );
    this.#replace({ ...face, visible, status: "labelled" });
  }

  remove() {
    if (!this.confirmSeen()) return;
    this.sheet.edit(this.sheet.faces.toSpliced(this.current, 1));
    this.set({ selected: [] });
    const isInView = ([x, y]) => {
      const [left, top, right, bottom] = this.viewport.visible;
      return x >= left && x <= right && y >= top && y <= bottom;
    };
    if (this.face && !this.face.points.filter(isPlaced).every(isInView)) this.showFace();
  }

  /** Lets the rest of the selected feature follow its pinned points. */
  async follow() {
    const { face, selected } = this;
    if (!selected.length) throw new Error("select a point of the feature first");
    this.#swap(face, await this.#followed(this.#beforeNudges(), face, selected[0]));
  }

  /** Has the model place the points of this face afresh. */
  async refit() {
    const { face } = this;
    const [x0, y0, x1, y1] = boxOf(face);
    this.#swap(
      face,
      (
        await this.#detect([
          [x0, y0],
          [x1, y1],
        ])
      )[0],
    );
  }

  async addFace([[xa, ya], [xb, yb]]) {
    this.set({ isBoxing: false });
    const found = await this.#detect([
      [Math.min(xa, xb), Math.min(ya, yb)],
      [Math.max(xa, xb), Math.max(ya, yb)],
    ]);
    // A person has said that it is a face.
    this.sheet.edit([...this.sheet.faces, { ...found[0], score: 1, status: "labelled" }]);
    this.set({ current: this.sheet.faces.length - 1, selected: [] });
  }

  switchModel(model) {
    this.model = model;
    return this.#propose([]);
  }

  /** Shows what is found at this threshold, beside the faces that a person has vouched for. */
  setThreshold(minScore) {
    this.minScore = minScore;
    return this.#propose(this.sheet.faces.filter(isVouchedFor));
  }

  async #propose(kept) {
    const turn = ++this.#proposals;
    const found = await this.#detect();
    const others = found.filter((face) => !kept.some((own) => isSameFace(own, face)));
    if (turn === this.#proposals && !this.#dragged)
      this.set({ proposal: [...kept, ...others], selected: [], isBoxing: false });
  }

  closeProposal({ accept }) {
    this.#proposals++;
    if (accept) this.sheet.edit(this.proposal);
    this.set({ proposal: null, ...(!accept && { model: undefined, minScore: settings.minScore }) });
  }

  #detect(box) {
    const json = { box, model: this.model, min_score: this.minScore };
    return ask(`works/${this.sheet.work.id}/detect`, { json });
  }

  #replace(face, run) {
    this.sheet.edit(this.sheet.faces.with(this.current, face), run);
  }

  /** Puts in an answer of the server's, unless the face has been changed while it was awaited. */
  #swap(before, after, run) {
    const index = this.sheet.faces.indexOf(before);
    if (index >= 0) this.sheet.edit(this.sheet.faces.with(index, after), run);
  }

  async #followed(before, face, index) {
    const pinned = pinsOf(face).filter((pin) => featureOf(pin) === featureOf(index));
    if (!pinned.length) throw new Error("move a point of this feature first");
    const pins = Object.fromEntries(pinned.map((pin) => [pin, face.points[pin]]));
    const points = await ask(`works/${this.sheet.work.id}/follow`, {
      json: { face: before, pins },
    });
    return { ...face, points };
  }

  #partAt(event, place) {
    if (this.proposal || this.isBoxing || !this.showsPoints) return null;
    const reach = (event.pointerType === "touch" ? 2 * REACH : REACH) / this.viewport.scale;
    const part = partAt(this.faces, place, reach);
    return part && event.shiftKey ? { ...part, indices: featureOf(part.indices[0]).indices } : part;
  }

  #hover(event) {
    const part = this.#partAt(event, this.viewport.placeOf(event));
    this.viewport.canvas.classList.toggle("over-point", Boolean(part));
    if (JSON.stringify(part) !== JSON.stringify(this.#hovered)) this.viewport.redraw();
    this.#hovered = part;
  }

  #grab(event, start) {
    if (this.isBoxing) return this.#drawBox(start);
    const part = this.#partAt(event, start);
    if (!part) return null;
    this.#hovered = null;
    this.set({ current: part.face, selected: part.indices });
    const follows = this.isFollowing !== event.altKey && this.face.points.every(isPlaced);
    return this.#drag(part, start, follows && part.indices.length === 1);
  }

  /** The dragged points keep up with the pointer, and the others come as the server answers. */
  #drag({ face: number, indices }, start, follows) {
    const { sheet } = this;
    const [grabbed, run] = [sheet.faces[number], Symbol("drag")];
    let [before, rest, shift, dropped, following] = [grabbed, grabbed, null, null, null];
    const from = (face, others) =>
      others.points.map((point, index) => (indices.includes(index) ? face.points[index] : point));
    const placed = () =>
      shifted(
        indices.length > 1 ? before : { ...before, points: from(grabbed, before) },
        indices,
        shift,
      );
    const merged = () => ({ ...placed(), points: from(placed(), rest) });
    const show = () => {
      this.#dragged = shift ? sheet.faces.with(number, merged()) : sheet.faces;
      this.viewport.redraw();
    };
    const follow = latestOnly(async () => {
      const asked = before;
      const followed = await this.#followed(asked, placed(), indices[0]);
      if (asked === before) rest = followed;
      if (!dropped) show();
    });
    const update = () => {
      show();
      // With no answer the point moves alone, and the save says what is wrong.
      if (follows && shift) following = follow().catch(() => {});
    };
    // The press that gives a window the focus also brings in what another window has saved.
    const release = sheet.hold((faces) => {
      if (!faces[number] || !isSameFace(before, faces[number])) return false;
      before = rest = faces[number];
      queueMicrotask(update);
      return true;
    });
    show();
    return {
      move: (place) => {
        shift = [place[0] - start[0], place[1] - start[1]];
        update();
      },
      end: async () => {
        release();
        this.#dragged = null;
        if (!shift) return this.set();
        sheet.edit(sheet.faces.with(number, (dropped = merged())), run);
        const { faces } = sheet;
        await following;
        if (follows && faces === sheet.faces && !this.#dragged) this.#swap(dropped, merged(), run);
      },
    };
  }

  #drawBox(start) {
    return {
      move: (place) => {
        this.#box = [start, place];
        this.viewport.redraw();
      },
      end: reported(async () => {
        const box = this.#box;
        const isLarge = (axis) =>
          Math.abs(box[1][axis] - start[axis]) * this.viewport.scale >= SMALLEST_BOX;
        try {
          if (box && [0, 1].every(isLarge)) await this.addFace(box);
        } finally {
          this.#box = null;
          this.viewport.redraw();
        }
      }),
    };
  }

  #paint(context) {
    this.backdrop.paint(context);
    for (const [index, face] of this.showsPoints ? this.faces.entries() : []) {
      const isCurrent = index === this.current;
      const hovered = this.#hovered?.face === index ? this.#hovered.indices : [];
      const lit = [...new Set([...(isCurrent ? this.selected : []), ...hovered])];
      paintFace(context, this.viewport, face, { isCurrent, lit });
    }
    if (this.#box) paintBox(context, this.viewport, this.#box);
  }
}
