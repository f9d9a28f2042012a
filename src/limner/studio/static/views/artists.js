// Artists: a wall of their average portraits, and one or two of them in full.

import { address, ask } from "../api.js";
import { collection } from "../collection.js";
import { count, field, h, load, select, sentence } from "../dom.js";

// A departure of this many percent fills its half of the bar.
const FULL_BAR = 30;

const isOwn = (key) => key.startsWith("collection:");
const linkTo = (...keys) => `#/artists/${keys.filter(Boolean).map(encodeURIComponent).join("/")}`;

/** The collection's artists and the built-in ones, as `{ artists, leftOut }` each. */
export const listArtists = (kind) => ask("artists", { query: { kind } });

export function artistChoice(own, builtIn, { none, ...properties }) {
  const group = (label, artists) =>
    artists.length > 0 &&
    h(
      "optgroup",
      { label },
      artists.map(({ key, name }) => h("option", { value: key }, name)),
    );
  const nobody = none && h("option", { value: "" }, none);
  return h("select", properties, nobody, group("This collection", own), group("Built in", builtIn));
}

function picture(kind, key, alt, query) {
  // A picture of the collection's changes with its faces, so it must not be reused.
  return h("img", {
    loading: "lazy",
    alt,
    src: address(`artist/${kind}`, { key, ...query, at: Date.now() }),
  });
}

function wall(title, note, artists) {
  const tiles = artists.map(({ key, name, faces }) =>
    h(
      "a.tile",
      { href: linkTo(key) },
      picture(isOwn(key) ? "average" : "plot", key, ""),
      h("span.name", {}, name),
      h("span.caption", {}, count(faces, "face")),
    ),
  );
  return artists.length > 0 && h(".grid.wall", {}, h("h2", {}, title, h("span", {}, note)), tiles);
}

function departure({ words, percent, interval, clear }) {
  const bar = h("i");
  const reach = (50 * Math.min(Math.abs(percent), FULL_BAR)) / FULL_BAR;
  Object.assign(bar.style, { width: `${reach}%`, left: `${percent < 0 ? 50 - reach : 50}%` });
  const note = h("small", {}, clear ? interval : `${interval}: not clear`);
  return h(
    clear ? "li" : "li.unclear",
    {},
    h("span", {}, sentence(words).slice(0, -1), note),
    h("span.bar", {}, bar),
  );
}

function profile({ key, name, faces, departures }) {
  const figure = (image, caption) => h("figure", {}, image, h("figcaption", {}, caption));
  return h(
    "article.profile",
    {},
    h("h2", {}, name, h("span", {}, count(faces, "face"))),
    h(
      ".figures",
      {},
      isOwn(key) &&
        figure(picture("average", key, `The average portrait of ${name}`), "Average portrait"),
      figure(
        picture("plot", key, `Where ${name} puts each point`),
        "Mean face and one sigma, over the natural face in grey",
      ),
    ),
    h(
      "div",
      {},
      h("h3", {}, "Main departures from the natural face, with 95% intervals"),
      h("ul.departures", {}, departures.map(departure)),
    ),
  );
}

async function comparison(own, builtIn, [key, other]) {
  const asked = [{ key, other }, other && { key: other }].filter(Boolean);
  const profiles = await Promise.all(asked.map((query) => ask("artist", { query })));
  const onchange = () => (location.hash = linkTo(first.value, second.value));
  const first = artistChoice(own, builtIn, { value: key, onchange });
  const second = artistChoice(own, builtIn, { value: other ?? "", none: "No one", onchange });
  const apart =
    other && `Their mean faces lie ${profiles[0].distance.toFixed(1)}% of a face's length apart.`;
  return [
    h(
      ".row.choices",
      {},
      field("Artist", first),
      field("Compared with", second),
      apart && h("p.lede", {}, apart),
    ),
    h(other ? ".profiles.pair" : ".profiles", {}, profiles.map(profile)),
  ];
}

/** Says that the survey has not finished, if it has not. */
export function partialNote() {
  const { pending } = collection;
  return (
    pending > 0 &&
    h(
      "p.quiet",
      {},
      `${count(pending, "work")} not yet searched for faces; reload later to include them.`,
    )
  );
}

export async function artists(parts) {
  const keys = parts.filter(Boolean).map(decodeURIComponent);
  const body = h("div");
  load(body, "Measuring the artists", async () => {
    const [own, builtIn] = await Promise.all(["collection", "built-in"].map(listArtists));
    if (keys.length) return comparison(own.artists, builtIn.artists, keys);
    const lines = own.leftOut.slice(0, 500).map((line) => h("li", {}, line));
    return [
      wall("This collection", "Average portraits", own.artists),
      lines.length > 0 &&
        h(
          "details.notes",
          {},
          h("summary", {}, `${count(own.leftOut.length, "work")} left out`),
          h("ul", {}, lines),
        ),
      wall("Built in", "Mean faces, over the natural face in grey", builtIn.artists),
    ];
  });
  const lede = h("p.lede", {}, "How each painter bends the face");
  return h(
    ".page",
    {},
    h(".head", {}, h("div", {}, h("h1", {}, "Artists"), lede, partialNote())),
    body,
  );
}
