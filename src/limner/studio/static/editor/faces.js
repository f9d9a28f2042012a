// Faces as plain values: measuring them, finding what lies under the pointer, and moving points.

import { settings } from "../api.js";

export const FEATURES = Object.entries(settings.features).map(([name, [start, stop]]) => ({
  name: name.replace("_", " "),
  indices: Array.from({ length: stop - start }, (_, step) => start + step),
}));
export const POINT_COUNT = FEATURES.flatMap((feature) => feature.indices).length;
export const EDGES = settings.outlines.flatMap((line) =>
  line.slice(1).map((end, i) => [line[i], end]),
);

export const featureOf = (index) => FEATURES.find((feature) => feature.indices.includes(index));

/** A landmark file may leave points out. */
export const isPlaced = (point) => point[0] !== null;

export const sureness = ({ score, confidence }) =>
  (score * confidence.reduce((sum, value) => sum + value)) / confidence.length;

export function colourOf(confidence) {
  return `rgb(${settings.colours[Math.round(confidence * (settings.colours.length - 1))]})`;
}

/** The box of a face's points, grown on each side by `margin` times its length. */
export function boxOf(face, margin = 0) {
  const [xs, ys] = [0, 1].map((axis) => face.points.filter(isPlaced).map((point) => point[axis]));
  const [x0, y0, x1, y1] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  const more = margin * Math.max(x1 - x0, y1 - y0, 1);
  return [x0 - more, y0 - more, x1 + more, y1 + more];
}

/** Whether `other` is `face`, perhaps corrected: its middle lies in the face's box. */
export function isSameFace(face, other) {
  const [x0, y0, x1, y1] = boxOf(other);
  return faceAt([face], [(x0 + x1) / 2, (y0 + y1) / 2]) === 0;
}

export const isHidden = (face, index) => face.visible?.[index] === false;

/** Whether a person has placed, moved or checked it. */
export const isVouchedFor = (face) => face.checked || face.status !== "detected";

/** The points that a person has placed singly: not those of a feature that was placed whole. */
export function pinsOf({ pins, confidence }) {
  const single = ({ indices }) => {
    const certain = indices.filter((index) => confidence[index] === 1);
    return certain.length < indices.length ? certain : [];
  };
  return pins ?? FEATURES.flatMap(single);
}

/** The face with some points shifted, and so certain. A point that is moved alone is pinned. */
export function shifted(face, indices, [dx, dy]) {
  const isMoved = (index) => indices.includes(index) && isPlaced(face.points[index]);
  return {
    ...face,
    points: face.points.map(([x, y], index) => (isMoved(index) ? [x + dx, y + dy] : [x, y])),
    confidence: face.confidence.map((value, index) => (isMoved(index) ? 1 : value)),
    pins: [...new Set([...pinsOf(face), ...(indices.length > 1 ? [] : indices)])],
    status: "labelled",
  };
}

function toSegment([x, y], [x0, y0], [x1, y1]) {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = Math.min(
    Math.max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1), 0),
    1,
  );
  return Math.hypot(x - x0 - along * dx, y - y0 - along * dy);
}

/** The nearest point within `reach`, or else the feature of the nearest line: `{ face, indices }`. */
export function partAt(faces, place, reach) {
  const nearest = (pairs, limit, indicesOf) => {
    let best = null;
    faces.forEach(({ points }, face) => {
      for (const [from, to] of pairs.filter((pair) => pair.every((i) => isPlaced(points[i])))) {
        const gap = toSegment(place, points[from], points[to]);
        if (gap < limit) [best, limit] = [{ face, indices: indicesOf(from) }, gap];
      }
    });
    return best;
  };
  const dots = Array.from({ length: POINT_COUNT }, (_, index) => [index, index]);
  return (
    nearest(dots, reach, (i) => [i]) ?? nearest(EDGES, 0.6 * reach, (i) => featureOf(i).indices)
  );
}

export function faceAt(faces, [x, y]) {
  return faces
    .map((face) => boxOf(face))
    .findLastIndex(([x0, y0, x1, y1]) => x >= x0 && x <= x1 && y >= y0 && y <= y1);
}
