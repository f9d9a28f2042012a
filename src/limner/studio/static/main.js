// Starts the page, and shows the view that its address names.
//
// A view is `async (place, signal) => element`. `place` is its address, which holds its state, and
// `signal` aborts when the view is left.

import { watchAlerts } from "./alerts.js";
import { settings } from "./api.js";
import { collection } from "./collection.js";
import { clearError, empty, fill, h, sentence, waiting } from "./dom.js";
import { acceptDrops, chooseFile, openFile } from "./opening.js";
import { Place, addressOf, lastQuery } from "./place.js";
import { keepScroll } from "./scrolling.js";
import { resumeDrafts, unsaved } from "./sheets.js";
import { artists } from "./views/artists.js";
import { atlas } from "./views/atlas.js";
import { browse, review } from "./views/browse.js";
import { compare } from "./views/compare.js";
import { repeats } from "./views/repeats.js";
import { similar } from "./views/similar.js";
import { stylise } from "./views/stylise.js";
import { work } from "./views/work.js";

const VIEWS = new Map(
  Object.entries({ browse, review, work, similar, artists, compare, repeats, atlas, stylise }),
);
const main = document.querySelector("main");
let leaving = new AbortController();

/** Marks the section that is open. The others' links lead back to them as they were left. */
function showSections(current) {
  for (const link of document.querySelectorAll("nav a")) {
    const isCurrent = link.dataset.view === current;
    const view = link.dataset.view.replace("browse", "");
    link.ariaCurrent = isCurrent ? "page" : null;
    link.href = addressOf(view, [], isCurrent ? {} : lastQuery(view));
  }
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const place = new Place();
  signal.addEventListener("abort", () => place.leave());
  const name = VIEWS.has(place.view) ? place.view : "browse";
  showSections(place.parts.includes("review") ? "review" : name);
  clearError();
  for (const old of main.children) old.inert = true;
  for (const type of ["pointerup", "keydown", "change"]) {
    addEventListener(type, () => place.write(), { signal, capture: true });
  }
  const slow = setTimeout(() => signal.aborted || fill(main, waiting("Opening")), 400);
  // The other views show what is saved.
  if (name !== "work") await Promise.all(unsaved().map((sheet) => sheet.flush()));
  const view = await VIEWS.get(name)(place, signal).catch((error) => {
    collection.addEventListener("return", show, { signal });
    const back = h("a", { href: "#/" }, "Back to the start");
    return empty("This cannot be shown", sentence(error.message), back);
  });
  clearTimeout(slow);
  if (signal.aborted) return;
  keepScroll(fill(main, view), place, signal);
  (main.querySelector("canvas[tabindex]") ?? main).focus({
    preventScroll: true,
    focusVisible: false,
  });
  view.dispatchEvent(new Event("shown"));
}

if (settings.collection) document.title = `${settings.collection} · limner studio`;
document.querySelector("#open").onclick = () => chooseFile(openFile);
// A long name is cut short in a `select`.
addEventListener("pointerover", ({ target }) => {
  if (target.matches?.("select")) target.title = target.selectedOptions[0]?.text ?? "";
});
acceptDrops();
watchAlerts();
await Promise.all([collection.refresh(), resumeDrafts()]);
collection.watch(() => document.hasFocus() && resumeDrafts());
collection.addEventListener("return", clearError);
addEventListener("hashchange", show);
show();
