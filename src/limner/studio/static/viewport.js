// A canvas that zooms and pans over a plane, by mouse, touch and keyboard.

import { button, h } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const CLICK_SLACK = 3;
// Room for the tools, and for the hint.
const MARGINS = [24, 60];

export const arrowOf = (event) => ARROWS[event.key];

export class Viewport extends EventTarget {
  /** CSS pixels for each unit of the plane. */
  scale = 1;
  /** Given a press and its place, may return `{ move, end }` to take the drag from panning. */
  ongrab = () => null;
  onclick = () => {};
  #centre = [0, 0];
  #size = [0, 0];
  #middle = [0, 0];
  #framed;
  #frame = 0;
  #touches = new Map();

  /** `bounds` is `[x0, y0, x1, y1]`; `paint` is given a 2D context in CSS pixels. */
  constructor({ bounds, label, largestScale, paint, signal }) {
    super();
    Object.assign(this, { bounds, largestScale, paint });
    this.#framed = bounds;
    this.canvas = h("canvas", { tabIndex: 0, role: "application", ariaLabel: label });
    this.canvas.addEventListener("pointerdown", (event) => this.#press(event));
    this.canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    const observer = new ResizeObserver(() => this.resize());
    observer.observe(this.canvas);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  toScreen(place) {
    return place.map(
      (value, axis) => (value - this.#centre[axis]) * this.scale + this.#size[axis] / 2,
    );
  }

  toPlane(place) {
    return place.map(
      (value, axis) => (value - this.#size[axis] / 2) / this.scale + this.#centre[axis],
    );
  }

  placeOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return this.toPlane([event.clientX - left, event.clientY - top]);
  }

  get visible() {
    return [...this.toPlane([0, 0]), ...this.toPlane(this.#size)];
  }

  /** Fits a box in the view, and keeps it fitted until the user moves. */
  frame(box = this.bounds) {
    this.#look([(box[0] + box[2]) / 2, (box[1] + box[3]) / 2], this.#scaleFor(box), box);
  }

  /** Takes the zoom from the address, and keeps it there. Says whether the address had one. */
  keepIn(place) {
    const [x, y, scale] = place.get("at").split(",").map(Number);
    const isKnown = [x, y, scale].every(Number.isFinite) && scale > 0;
    if (isKnown) this.#look([x, y], scale);
    this.addEventListener("move", () => {
      const at = [...this.#centre, this.scale].map((value) => Number(value.toPrecision(6)));
      const isWhole = this.#framed === this.bounds || !this.#size[0];
      place.set({ at: isWhole ? null : String(at) }, { isMoving: true });
    });
    return isKnown;
  }

  zoom(factor, about = this.#centre) {
    const scale = this.#limited(this.scale * factor);
    this.#look(
      about.map((value, axis) => value + ((this.#centre[axis] - value) * this.scale) / scale),
      scale,
    );
  }

  pan(shift) {
    this.#look(
      this.#centre.map((value, axis) => value + shift[axis] / this.scale),
      this.scale,
    );
  }

  /** Pans to a place if it is out of sight. */
  reveal([x, y]) {
    const [x0, y0, x1, y1] = this.visible;
    if (x < x0 || x > x1 || y < y0 || y > y1) this.#look([x, y], this.scale);
  }

  /** Acts on the keys that zoom and pan, and says whether this was one. */
  press(event) {
    const factor = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 }[event.key];
    if (factor) this.zoom(factor);
    else if (event.key === "0") this.frame();
    else if (arrowOf(event)) this.pan(arrowOf(event).map((step) => 60 * step));
    else return false;
    return true;
  }

  buttons() {
    return [
      button("−", () => this.zoom(1 / 1.4), { ariaLabel: "Zoom out", title: "Zoom out (-)" }),
      button("+", () => this.zoom(1.4), { ariaLabel: "Zoom in", title: "Zoom in (+)" }),
      button("Whole", () => this.frame(), { title: "Show all of it (0)" }),
    ];
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const context = this.canvas.getContext("2d");
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, ...this.#size);
    this.paint(context);
  }

  #scaleFor([x0, y0, x1, y1]) {
    const [width, height] = this.#size.map((side, axis) => Math.max(side - 2 * MARGINS[axis], 1));
    return Math.min(width / (x1 - x0), height / (y1 - y0));
  }

  #limited(scale) {
    const whole = this.#scaleFor(this.bounds);
    return Math.max(Math.min(scale, Math.max(this.largestScale, whole)), whole / 2);
  }

  #look(centre, scale, framed = null) {
    const { bounds } = this;
    this.#centre = centre.map((value, axis) =>
      Math.min(Math.max(value, bounds[axis]), bounds[axis + 2]),
    );
    [this.scale, this.#framed] = [this.#limited(scale), framed];
    this.redraw();
    this.dispatchEvent(new Event("move"));
  }

  /** Takes the size that the canvas has in the page. */
  resize() {
    const { canvas } = this;
    this.#size = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = this.#size.map((side) => Math.round(side * devicePixelRatio));
    const { x, y, width, height } = canvas.getBoundingClientRect();
    const [before, middle] = [this.#middle, [x + width / 2, y + height / 2]];
    this.#middle = middle;
    // Under a pointer that is down, the picture must not move.
    if (this.#touches.size) this.pan(middle.map((value, axis) => value - before[axis]));
    else if (this.#framed) this.frame(this.#framed);
    this.#draw();
  }

  #wheel(event) {
    event.preventDefault();
    // A pinch on a touchpad comes as small steps with Ctrl held; some mice count in lines.
    const steps = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    this.zoom(Math.exp(-Math.min(Math.max(steps, -200), 200) / 450), this.placeOf(event));
  }

  #press(start) {
    if (start.button > 1) return;
    const { canvas } = this;
    const id = start.pointerId;
    const drag =
      start.button === 0 && !this.#touches.size && this.ongrab(start, this.placeOf(start));
    const released = new AbortController();
    const on = (type, action) =>
      canvas.addEventListener(type, (event) => event.pointerId === id && action(event), released);
    let hasMoved = false;
    this.#touches.set(id, start);
    canvas.setPointerCapture(id);
    on("pointermove", (event) => {
      hasMoved ||= distance(event, start) > CLICK_SLACK;
      if (!hasMoved) return;
      if (drag) drag.move(this.placeOf(event));
      else this.#slide(this.#touches.get(id), event);
      this.#touches.set(id, event);
    });
    on("lostpointercapture", () => {
      released.abort();
      this.#touches.delete(id);
      if (drag) drag.end();
      else if (!hasMoved) this.onclick(this.placeOf(start));
    });
  }

  #slide(from, to) {
    const other = [...this.#touches.values()].find((touch) => touch.pointerId !== to.pointerId);
    if (other) this.zoom(distance(to, other) / (distance(from, other) || 1), this.placeOf(other));
    else this.pan([from.clientX - to.clientX, from.clientY - to.clientY]);
  }
}

const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
