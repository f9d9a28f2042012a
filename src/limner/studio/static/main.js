// Starts the page, and shows the view that its address names.
//
// A view is `async (parts, signal) => element`. `parts` is the rest of the address, and `signal`
// aborts when the view is left.

import { watchAlerts } from "./alerts.js";
import { settings } from "./api.js";
import { collection } from "./collection.js";
import { empty, fill, h, sentence, waiting } from "./dom.js";
import { acceptDrops, chooseFile, openFile } from "./opening.js";
import { resumeDrafts } from "./sheets.js";
import { artists } from "./views/artists.js";
import { atlas } from "./views/atlas.js";
import { browse, review } from "./views/browse.js";
import { similar } from "./views/similar.js";
import { stylise } from "./views/stylise.js";
import { work } from "./views/work.js";

const VIEWS = new Map(Object.entries({ browse, review, work, similar, artists, atlas, stylise }));
const main = document.querySelector("main");
let leaving = new AbortController();

async function show() {
  const [first, ...parts] = location.hash.slice(2).split("/");
  const name = VIEWS.has(first) ? first : "browse";
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const section = parts.includes("review") ? "review" : name;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.view === section ? "page" : null;
  }
  const slow = setTimeout(() => signal.aborted || fill(main, waiting("Opening")), 400);
  const view = await VIEWS.get(name)(parts, signal).catch((error) =>
    empty(
      "This cannot be shown",
      sentence(error.message),
      h("a", { href: "#/" }, "Back to the start"),
    ),
  );
  clearTimeout(slow);
  if (signal.aborted) return;
  fill(main, view).scrollTop = 0;
  (main.querySelector("canvas[tabindex]") ?? main).focus({
    preventScroll: true,
    focusVisible: false,
  });
  view.dispatchEvent(new Event("shown"));
}

if (settings.collection) document.title = `${settings.collection} · limner studio`;
document.querySelector("#open").onclick = () => chooseFile(openFile);
acceptDrops();
watchAlerts();
await Promise.all([collection.refresh(), resumeDrafts()]);
collection.watch();
addEventListener("hashchange", show);
show();
