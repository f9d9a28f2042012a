// The live preview. Painting takes longer than a person should wait, so a rough picture comes at
// once, and the true one follows when the controls rest.

import { bitmapOf, latestOnly, request } from "../api.js";

const REST = 300;
const OVERTAKEN = 409;

/**
 * Gives a function to call with each new style, and whether a slider is moving. `setState` is
 * told "stale", "rough" or "true".
 */
export function previewer(sheet, signal, { show, explain, setState }) {
  let [asked, shown, resting] = [0, 0, undefined];

  async function draw(style, turn, rough) {
    if (signal.aborted) return;
    const result = await request(`works/${sheet.work.id}/preview`, {
      query: { rough },
      json: style,
    })
      .then(bitmapOf)
      .catch((error) => error);
    if (result.status === OVERTAKEN) return turn === asked && draw(style, turn, rough);
    if (turn < shown) return;
    shown = turn;
    const isFault = result instanceof Error;
    if (!isFault) show(result, rough ? "A rough preview" : "After");
    explain(isFault ? result : null);
    if (turn === asked) setState(rough ? "rough" : "true");
  }

  // Apart, so that a slider never waits for a true preview that it has made stale.
  const drawTrue = latestOnly((style, turn) => draw(style, turn, false));
  const drawRough = latestOnly(async (style, turn, rest) => {
    await draw(style, turn, true);
    if (turn === asked) resting = setTimeout(() => drawTrue(style, turn), rest);
  });

  return (style, isMoving) => {
    const turn = ++asked;
    clearTimeout(resting);
    setState("stale");
    if (style.paintings.length && !style.sketch) drawRough(style, turn, isMoving ? REST : 0);
    else drawTrue(style, turn);
  };
}
