// What is shown above every view: the search for faces, and edits that are not safe yet.

import { collection } from "./collection.js";
import { button, fill, h, sentence } from "./dom.js";
import { changes, unsaved } from "./sheets.js";

function alertFor(sheet) {
  const { work, state, reason } = sheet;
  const name = () => h("a", { href: `#/work/${work.id}` }, work.name);
  const discard = button("Discard my changes", () => sheet.discard());
  const parts = {
    conflict: [
      h("span", {}, "Not saved: ", name(), " was changed in another tab or program."),
      button("Keep mine", () => sheet.save({ overrule: true })),
      button("Take theirs", () => sheet.reload()),
    ],
    failed: [
      h(
        "span",
        {},
        "Not saved: ",
        name(),
        ` (${reason}). This browser keeps your changes, and keeps trying.`,
      ),
      discard,
    ],
    homeless: [
      h(
        "span",
        {},
        "No collection is open, so the changes to ",
        name(),
        " are in no file. Download them to keep them.",
      ),
      button("Dismiss", () => sheet.settle()),
    ],
  };
  return h(`.alert.${state}`, {}, parts[state]);
}

let shown = "";

function showAlerts() {
  const troubled = unsaved().filter((sheet) => sheet.state !== "saving");
  const fault = !troubled.length && collection.fault;
  // Drawn again only when it differs, so that a button does not vanish under a click.
  const content = JSON.stringify([fault?.message, troubled.map((s) => [s.key, s.state, s.reason])]);
  if (content === shown) return;
  shown = content;
  const advice = fault?.status === 0 && " Start it again, and this page carries on.";
  const lost = fault && h(".alert.failed", {}, sentence(fault.message), advice);
  fill(document.querySelector("#alerts"), lost, troubled.map(alertFor));
}

function showSurvey() {
  const bar = document.querySelector("#survey");
  const [max, pending] = [collection.works.size, collection.pending];
  bar.hidden = !pending;
  if (!pending) return;
  Object.assign(bar.querySelector("progress"), { max, value: max - pending });
  const [done, all] = [max - pending, max].map((n) => n.toLocaleString("en"));
  fill(bar.querySelector("span"), `Finding faces: ${done} of ${all}`);
}

export function watchAlerts() {
  changes.addEventListener("change", showAlerts);
  collection.addEventListener("change", showAlerts);
  collection.addEventListener("change", showSurvey);
  addEventListener("beforeunload", (event) => unsaved().length && event.preventDefault());
}
