// Artists: a wall of their average portraits, and one or two of them in full.

import { address, ask } from "../api.js";
import { collection } from "../collection.js";
import { count, field, h, sentence } from "../dom.js";
import { live, partialNote } from "../live.js";
import { addressOf } from "../place.js";
import { listIn } from "./parts.js";

// A departure of this many percent fills its half of the bar.
const FULL_BAR = 30;

const isOwn = (key) => key.startsWith("collection:");
const nameOf = ({ key, name }) => (isOwn(key) ? name : `${name} (built in)`);

/** The collection's artists and the built-in ones, as `{ artists, leftOut }` each. */
export async function listArtists(kind) {
  const found = await ask("artists", { query: { kind } });
  found.artists.sort((a, b) => a.name.localeCompare(b.name));
  return found;
}

/** A `select` of the collection's artists, and of `builtIn`. */
export function artistChoice(builtIn, { none, ...properties }) {
  const own = collection
    .groups()
    .flatMap(([name]) => (name ? [{ key: `collection:${name}`, name }] : []));
  const group = (label, artists) =>
    artists.length > 0 &&
    h(
      "optgroup",
      { label },
      artists.map((artist) => h("option", { value: artist.key }, nameOf(artist))),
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
      { href: addressOf("artists", [key]), title: nameOf({ key, name }) },
      picture(isOwn(key) ? "average" : "plot", key, ""),
      h("span.name", {}, name),
      h("span.caption", {}, count(faces, "face"), !isOwn(key) && " · built in"),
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
    h("h2", {}, nameOf({ key, name }), h("span", {}, count(faces, "face"))),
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

async function profiles([key, other]) {
  const asked = [{ key, other: other || null }, other && { key: other }].filter(Boolean);
  const found = await Promise.all(asked.map((query) => ask("artist", { query })));
  const apart =
    other && `Their mean faces lie ${found[0].distance.toFixed(1)}% of a face's length apart.`;
  return [
    apart && h("p.lede", {}, apart),
    h(other ? ".profiles.pair" : ".profiles", {}, found.map(profile)),
  ];
}

async function walls(builtIn) {
  const { artists, leftOut } = await listArtists("collection");
  return [
    wall("This collection", "Average portraits", artists),
    listIn(h("details.notes"), `${count(leftOut.length, "work")} left out`, leftOut),
    wall("Built in", "Mean faces, over the natural face in grey", builtIn),
  ];
}

export async function artists(place, signal) {
  const [[key, other = ""], body] = [place.parts, h("div")];
  const builtIn = (await listArtists("built-in")).artists;
  const make = () => (key ? profiles(place.parts) : walls(builtIn));
  const restart = live(body, "Measuring the artists", make, signal);
  function onchange() {
    place.set({}, { parts: [first.value, second.value] });
    restart();
  }
  const first = artistChoice(builtIn, { value: key, onchange });
  const second = artistChoice(builtIn, { value: other, none: "No one", onchange });
  const lede = h("p.lede", {}, "How each painter bends the face");
  return h(
    ".page",
    {},
    h(".head", {}, h("div", {}, h("h1", {}, "Artists"), lede, partialNote(signal))),
    key && h(".row.choices", {}, field("Artist", first), field("Compared with", second)),
    body,
  );
}
