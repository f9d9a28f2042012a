// @ts-check
// Parts of a view that come from the collection, and are made again when they have gone stale.

import { collection } from "./collection.js";
import { count, fill, h, sentence, waiting } from "./dom.js";

/**
 * Calls `action` when the search for faces ends, the list of works changes, or the studio returns.
 * @param {() => void} action
 * @param {AbortSignal} signal
 */
export function whenStale(action, signal) {
  const stage = () => String([collection.edition, !collection.pending, collection.fault]);
  let last = stage();
  const look = () => {
    const before = last;
    last = stage();
    if (last !== before && !collection.fault) action();
  };
  collection.addEventListener("change", look, { signal });
}

/**
 * Fills `element` with what `make` gives, or with why it failed, and keeps it up to date.
 * @param {HTMLElement} element
 * @param {string} text What is said meanwhile.
 * @param {(isWanted: () => boolean) => Promise<unknown>} make
 * @param {AbortSignal} signal
 * @returns {() => void} Makes it anew, after a choice has changed. A later call wins.
 */
export function live(element, text, make, signal) {
  let turns = 0;
  async function renew() {
    const [turn, wasSearching] = [++turns, collection.pending > 0];
    const isWanted = () => turn === turns && !signal.aborted;
    element.ariaBusy = "true";
    const content = await make(isWanted).catch((error) =>
      wasSearching && error.isLackOfFaces
        ? waiting("Waiting for more faces to be found")
        : h("p.fault", {}, sentence(error.message)),
    );
    if (isWanted()) fill(element, content).ariaBusy = "false";
  }
  function start() {
    fill(element, waiting(text));
    renew();
  }
  whenStale(renew, signal);
  start();
  return start;
}

/**
 * Says that the search for faces has not finished, for as long as it has not.
 * @param {AbortSignal} signal
 */
export function partialNote(signal) {
  const note = h("p.quiet");
  function update() {
    const { pending } = collection;
    const words = `${count(pending, "work")} not yet searched for faces. This page will update itself.`;
    fill(note, pending > 0 && words);
  }
  collection.addEventListener("change", update, { signal });
  update();
  return note;
}
