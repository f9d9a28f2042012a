// Making the picture at full size, as a job that shows its progress and can be cancelled.

import { address, ask, bitmapOf, request, saveLink, settings } from "../api.js";
import { button, fill, h, select, toast } from "../dom.js";
import { style } from "./controls.js";

const POLL_DELAY = 200;

/** `show(bitmap, label)` puts a result on the stage. */
export function making(sheet, show, signal) {
  const bar = h("progress", { max: 1, ariaLabel: "Progress" });
  const words = h("span.quiet");
  const format = select(
    [
      [".jpg", "JPEG"],
      [".png", "PNG"],
    ],
    { ariaLabel: "File format" },
  );
  let [running, made] = [null, null];
  const stop = () =>
    running && request(`jobs/${running.id}`, { method: "DELETE", keepalive: true });
  const busy = h(".job", { hidden: true }, words, h(".row", {}, bar, button("Cancel", stop)));
  signal.addEventListener("abort", stop);
  addEventListener("pagehide", stop, { signal });

  async function make(method) {
    const asked = JSON.stringify(style);
    fill(words, method === "gatys" ? "Painting by Gatys's method" : "Making it at full size");
    busy.hidden = save.disabled = gatys.disabled = true;
    try {
      running = await ask(`works/${sheet.work.id}/jobs`, { json: { ...style, method } });
      busy.hidden = false;
      while (running.state === "running") {
        if (running.share) bar.value = running.share;
        else bar.removeAttribute("value");
        await new Promise((resume) => setTimeout(resume, POLL_DELAY));
        running = await ask(`jobs/${running.id}`);
      }
      if (running.state === "failed") throw new Error(running.error);
      if (running.state === "cancelled") toast("Cancelled.");
      return running.state === "done" && (made = { id: running.id, asked });
    } finally {
      [running, busy.hidden, save.disabled, gatys.disabled] = [null, true, false, !settings.neural];
    }
  }

  const save = button(
    "Save at full size",
    async () => {
      if (made?.asked !== JSON.stringify(style) && !(await make("guided"))) return;
      const name = `${sheet.work.title}-${style.sketch ? "sketch" : "stylised"}`;
      saveLink(address(`jobs/${made.id}/picture`, { save: format.value, name }));
    },
    { className: "primary" },
  );

  const gatys = button(
    "Paint by Gatys's method",
    async () => {
      if (!(await make("gatys"))) return;
      show(await bitmapOf(await request(`jobs/${made.id}/picture`)), "After, by Gatys's method");
      // What is on the stage is what is saved, even if a slider has moved meanwhile.
      made.asked = JSON.stringify(style);
    },
    { disabled: !settings.neural },
  );
  const note = settings.neural
    ? "Slow. Downloads VGG16 (553 MB) once."
    : "It needs limner's neural extra.";
  const neural = h(".stack", {}, gatys, h("p.quiet", {}, note));

  function update() {
    made = null;
    neural.hidden = Boolean(style.sketch) || !style.paintings.length;
  }
  return { element: h("section.making", {}, neural, busy, h(".row", {}, save, format)), update };
}
