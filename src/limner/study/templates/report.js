const all = (selector) => [...document.querySelectorAll(selector)];

function showMap(kind) {
  for (const tab of all(".tabs button")) tab.ariaPressed = tab.dataset.kind === kind;
  for (const map of all(".map")) map.classList.toggle("behind", map.dataset.kind !== kind);
}

function singleOut() {
  const chosen = all('.key [aria-pressed="true"]').map((key) => key.dataset.group);
  for (const cell of all(".board rect")) {
    cell.classList.toggle("dim", chosen.length > 0 && !chosen.includes(cell.dataset.group));
  }
}

const tabs = all(".tabs button");
if (tabs.length > 1) {
  tabs[0].parentElement.hidden = false;
  for (const tab of tabs) tab.addEventListener("click", () => showMap(tab.dataset.kind));
  showMap(tabs.at(-1).dataset.kind);
}

for (const key of all(".key button")) {
  key.addEventListener("click", () => {
    key.ariaPressed = key.ariaPressed !== "true";
    singleOut();
  });
}

// Made here, so that the page holds each picture only once.
for (const image of all("img[data-name]")) {
  const link = document.createElement("a");
  Object.assign(link, { href: image.src, download: image.dataset.name, className: "screen" });
  link.textContent = "Save";
  image.closest("figure").querySelector("figcaption").append(" ", link);
}

addEventListener("beforeprint", () => all("details").forEach((list) => (list.open = true)));
