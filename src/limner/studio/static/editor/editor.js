// Correcting the faces of one sheet: what is selected, and every action on it.

import { ask, latestOnly } from "../api.js";
import { report, reported } from "../dom.js";
import { Viewport } from "../viewport.js";
import { Backdrop } from "./backdrop.js";
import {
  FEATURES,
  POINT_COUNT,
  boxOf,
  faceAt,
  featureOf,
  isPlaced,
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
  /** Another model's faces, which are shown in place of the sheet's until they are accepted. */
  proposal = null;
  isBoxing = false;
  isFollowing = true;
  showsPoints = true;
  #dragged = null;
  #box = null;
  #hovered = null;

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
    this.#replace(moved, this.selected);
  }

  check(checked = !this.face.checked) {
    if (checked !== this.face.checked) this.#replace({ ...this.face, checked });
  }

  remove() {
    this.sheet.edit(this.sheet.faces.toSpliced(this.current, 1));
    this.set({ selected: [] });
  }

  /** Lets the rest of the selected feature follow its pinned points. */
  async follow() {
    const { face, selected } = this;
    if (!selected.length) throw new Error("select a point of the feature first");
    this.#swap(face, await this.#followed(face, face, selected[0]));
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
    this.sheet.edit([...this.sheet.faces, { ...found[0], score: 1 }]);
    this.set({ current: this.sheet.faces.length - 1, selected: [] });
  }

  async switchModel(model) {
    this.model = model;
    const proposal = await this.#detect();
    if (model === this.model) this.set({ proposal, selected: [], isBoxing: false });
  }

  closeProposal({ accept }) {
    if (accept) this.sheet.edit(this.proposal);
    this.set({ proposal: null, model: accept ? this.model : undefined });
  }

  #detect(box) {
    return ask(`works/${this.sheet.work.id}/detect`, { json: { box, model: this.model } });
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
    const before = this.sheet.faces[number];
    const run = Symbol("drag");
    let [placed, rest, dropped] = [null, before, null];
    const merged = () => ({
      ...placed,
      points: rest.points.map((point, index) =>
        indices.includes(index) ? placed.points[index] : point,
      ),
    });
    const show = () => {
      this.#dragged = this.sheet.faces.with(number, merged());
      this.viewport.redraw();
    };
    const follow = latestOnly(async () => {
      rest = await this.#followed(before, placed, indices[0]);
      if (!dropped) show();
    });
    let following = null;
    return {
      move: (place) => {
        placed = shifted(before, indices, [place[0] - start[0], place[1] - start[1]]);
        show();
        if (follows) following = follow().catch(report);
      },
      end: async () => {
        this.#dragged = null;
        if (!placed) return;
        this.#swap(before, (dropped = merged()), run);
        const faces = this.sheet.faces;
        await following;
        if (follows && faces === this.sheet.faces) this.#swap(dropped, merged(), run);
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
