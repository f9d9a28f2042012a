// The image under the points: all of it at a modest size, and the part in view more sharply.

import { bitmapOf, latestOnly, request } from "../api.js";

const SETTLE_DELAY = 150;
const LARGEST_SIDE = 4096;

export class Backdrop {
  #whole = null;
  #detail = null;
  #timer;

  constructor(sheet, viewport, signal) {
    Object.assign(this, { sheet, viewport });
    // If it fails, the picture stays as it is, and the next move tries again.
    const sharpen = latestOnly(() => signal.aborted || this.#sharpen().catch(() => {}));
    viewport.addEventListener("move", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(sharpen, SETTLE_DELAY);
    });
    this.ready = this.#fetch({}).then((whole) => (this.#whole = whole));
  }

  async #fetch(query) {
    const response = await request(`works/${this.sheet.work.id}/picture`, { query });
    const rect = response.headers.get("X-Rect").split(",").map(Number);
    return { rect, bitmap: await bitmapOf(response) };
  }

  async #sharpen() {
    const { bounds, visible, scale } = this.viewport;
    const sharpness = this.#whole && this.#whole.bitmap.width / this.#whole.rect[2];
    if (!sharpness || sharpness >= Math.min(scale * devicePixelRatio, 1)) return;
    const box = visible.map((edge, i) =>
      Math.round((i < 2 ? Math.max : Math.min)(edge, bounds[i])),
    );
    const longest = Math.max(box[2] - box[0], box[3] - box[1]) * scale * devicePixelRatio;
    const side = Math.min(Math.max(Math.ceil(longest), 16), LARGEST_SIDE);
    const detail = await this.#fetch({ box, side });
    this.#detail?.bitmap.close();
    this.#detail = detail;
    this.viewport.redraw();
  }

  paint(context) {
    const { scale } = this.viewport;
    context.imageSmoothingQuality = "high";
    for (const { bitmap, rect } of [this.#whole, this.#detail].filter(Boolean)) {
      // Pixel centres lie on whole numbers, so an image starts half a pixel before them.
      const corner = this.viewport.toScreen([rect[0] - 0.5, rect[1] - 0.5]);
      context.drawImage(bitmap, ...corner, rect[2] * scale, rect[3] * scale);
    }
  }
}
