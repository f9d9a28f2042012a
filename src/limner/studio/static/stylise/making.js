// Making the picture at full size, as a job that shows its progress and can be cancelled.

import { ask, bitmapOf, request, saveResponse, settings } from "../api.js";
import { button, fill, h, select, toast } from "../dom.js";

const POLL_DELAY = 200;

/** `style()` gives the style as it is now, and `show(bitmap, label)` puts a result on the stage. */
export function making(sheet, { style, show, signal }) {
  const bar = h("progress", { max: 1, ariaLabel: "Progress" });
  const words = h("span.quiet");
  const format = select(
    [
      [".jpg", "JPEG"],
      [".png", "PNG"],
    ],
    { ariaLabel: "File format" },
  );
  // `made` is the job whose picture belongs to the style as it is now.
  let [starting, made, changes] = [null, null, 0];
  async function stop() {
    if (!starting) return;
    fill(words, "Stopping");
    const remove = ({ id }) => request(`jobs/${id}`, { method: "DELETE", keepalive: true });
    // If the studio has stopped, so has the job.
    await starting.then(remove).catch(() => {});
  }
  const busy = h(".job", { hidden: true }, words, h(".row", {}, bar, button("Cancel", stop)));
  signal.addEventListener("abort", stop);
  addEventListener("pagehide", stop, { signal });

  /** The finished job, or null if it was cancelled. */
  async function make(method) {
    const [before, json] = [changes, { ...style(), method }];
    fill(words, method === "gatys" ? "Painting by Gatys's method" : "Making it at full size");
    bar.removeAttribute("value");
    [busy.hidden, save.disabled, gatys.disabled] = [false, true, true];
    try {
      let job = await (starting = ask(`works/${sheet.work.id}/jobs`, { json }));
      while (job.state === "running") {
        if (job.share) bar.value = job.share;
        await new Promise((resume) => setTimeout(resume, POLL_DELAY));
        job = await ask(`jobs/${job.id}`);
      }
      if (job.state === "failed") throw new Error(job.error);
      if (job.state === "cancelled") {
        toast("Cancelled.");
        return null;
      }
      if (changes === before) made = { ...job, method };
      return job;
    } finally {
      [starting, busy.hidden, save.disabled, gatys.disabled] = [
        null,
        true,
        false,
        !settings.neural,
      ];
    }
  }

  async function download() {
    const fetchFile = ({ id }) => request(`jobs/${id}/picture`, { query: { save: format.value } });
    // A studio that was restarted no longer has the picture.
    const kept = made && (await fetchFile(made).catch(() => null));
    const job = kept ? null : await make(made?.method ?? "guided");
    if (kept || job) await saveResponse(kept ?? (await fetchFile(job)));
  }
  const save = button("Save at full size", download, { className: "primary" });

  const gatys = button(
    "Paint by Gatys's method",
    async () => {
      const job = await make("gatys");
      if (!job) return;
      show(await bitmapOf(await request(`jobs/${job.id}/picture`)), "After, by Gatys's method");
      // What is on the stage is what is saved, even if a slider has moved meanwhile.
      made = { ...job, method: "gatys" };
    },
    { disabled: !settings.neural },
  );
  const note = settings.neural
    ? "Slow. Downloads VGG16 (553 MB) once."
    : "It needs limner's neural extra.";

  function update() {
    made = null;
    changes++;
  }
  const neural = h(".row.neural", {}, gatys, h("p.quiet", {}, note));
  return { neural, busy, save, format, update };
}
