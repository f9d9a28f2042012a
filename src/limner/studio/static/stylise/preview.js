// The live preview. Painting takes longer than a slider may wait, so while one moves the server
// reshapes a picture that it has painted before. The true preview follows when the slider rests.

import { bitmapOf, latestOnly, request } from "../api.js";
import { style } from "./controls.js";

const REST = 300;

/** Gives a function to call after each change of the style, with whether a slider is moving. */
export function previewer(sheet, signal, { show, explain, setBusy }) {
  let [asked, shown, resting] = [0, 0, undefined];
  const fetchPreview = (quick) =>
    request(`works/${sheet.work.id}/preview`, { query: { quick }, json: style });

  async function draw(quick, turn) {
    if (signal.aborted) return;
    const result = await fetchPreview(quick)
      .then(bitmapOf)
      .catch((error) => error);
    if (turn < shown) return;
    shown = turn;
    if (result instanceof Error) explain(result);
    else {
      show(result);
      explain(null);
    }
    if (turn === asked) setBusy(false);
  }

  // Apart, so that a slider never waits for a true preview that it has made stale.
  const drawQuick = latestOnly((turn) => draw(true, turn));
  const drawTrue = latestOnly(async (turn) => {
    await draw(false, turn);
    // This has the server paint what the next quick preview will need.
    if (turn === asked && style.paintings.length) fetchPreview(true).catch(() => {});
  });

  return (isMoving) => {
    const turn = ++asked;
    clearTimeout(resting);
    setBusy(true);
    (isMoving ? drawQuick : drawTrue)(turn);
    if (isMoving && style.paintings.length) resting = setTimeout(() => drawTrue(turn), REST);
  };
}
