// Drawing faces and boxes over the image.

import { EDGES, boxOf, colourOf, isHidden, isPlaced, pinsOf, sureness } from "./faces.js";

const CASING = "rgb(8 12 24 / 0.55)";
const DOTS_FROM = 70;

function dot(context, [x, y], radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

function stroke(context, colour, width) {
  Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke();
}

/** `lit` are the indices of the points that are selected or under the pointer. */
export function paintFace(context, viewport, face, { isCurrent, lit }) {
  const [x0, y0, x1, y1] = boxOf(face);
  const [left, top, right, bottom] = viewport.visible;
  if (x1 < left || x0 > right || y1 < top || y0 > bottom) return;
  const size = Math.max(x1 - x0, y1 - y0) * viewport.scale;
  const places = face.points.map((point) => isPlaced(point) && viewport.toScreen(point));
  const edges = EDGES.filter(([from, to]) => places[from] && places[to]);
  const trace = ([from, to]) => {
    context.moveTo(...places[from]);
    context.lineTo(...places[to]);
  };
  Object.assign(context, { globalAlpha: isCurrent ? 1 : 0.65, lineCap: "round" });
  context.beginPath();
  const isFaint = (edge) => edge.some((index) => isHidden(face, index));
  edges.filter((edge) => !isFaint(edge)).forEach(trace);
  stroke(context, CASING, 2.6);
  // A crowd has many small faces: each gets one colour, and no dots.
  if (size < DOTS_FROM) stroke(context, colourOf(sureness(face)), 1.1);
  for (const edge of size < DOTS_FROM ? [] : edges) {
    context.beginPath();
    trace(edge);
    context.setLineDash(isFaint(edge) ? [2, 4] : []);
    stroke(context, colourOf((face.confidence[edge[0]] + face.confidence[edge[1]]) / 2), 1.1);
  }
  context.setLineDash([]);
  const radius = Math.min(1.2 + size / 220, 3.6);
  const pins = pinsOf(face);
  places.forEach((place, index) => {
    if (!place || size < DOTS_FROM) return;
    const isPinned = pins.includes(index);
    dot(context, place, radius + isPinned);
    const colour = isPinned ? "#fff" : colourOf(face.confidence[index]);
    stroke(context, CASING, 2);
    if (isHidden(face, index)) stroke(context, colour, 1);
    else Object.assign(context, { fillStyle: colour }).fill();
    if (!lit.includes(index)) return;
    dot(context, place, radius + (lit.length > 1 ? 3 : 5));
    stroke(context, CASING, 3.5);
    stroke(context, "#fff", 1.5);
  });
  context.globalAlpha = 1;
}

export function paintBox(context, viewport, corners) {
  const [[x0, y0], [x1, y1]] = corners.map((corner) => viewport.toScreen(corner));
  context.beginPath();
  context.rect(x0, y0, x1 - x0, y1 - y0);
  stroke(context, CASING, 4);
  stroke(context, "#fff", 1.5);
}
