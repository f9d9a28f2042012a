// @ts-check
// Keeping the editor's keys and buttons from acting on anything but what the user means.

import { button } from "../dom.js";

const CONTROLS = "a, button, input, select, summary";

/**
 * Tells the keys that belong to a control from the editor's. A control that was clicked keeps the
 * focus, but only one that was reached by keyboard may take Enter, Space or letters.
 * @param {AbortSignal} signal
 * @returns {(event: KeyboardEvent) => boolean}
 */
export function controlsKeys(signal) {
  /** @type {Element | null} */
  let clicked = null;
  const note = (/** @type {Event} */ { target }) => {
    const element = /** @type {Element} */ (target);
    clicked = element.closest?.("label")?.control ?? element.closest?.(CONTROLS);
  };
  addEventListener("pointerdown", note, { signal, capture: true });
  return ({ key, target, ctrlKey, metaKey }) => {
    if (key === "Tab") clicked = null;
    if (!(target instanceof Element) || !target.matches(CONTROLS) || ctrlKey || metaKey)
      return false;
    if (key.startsWith("Arrow")) return target.matches("select, [type=range]");
    return target !== clicked && (key === "Enter" || key === " " || target.matches("select"));
  };
}

/**
 * A button that moves on to another face, so that a double click must count as one.
 * @param {string} label
 * @param {() => unknown} action
 * @param {object} properties
 */
export function singleButton(label, action, properties) {
  return button(
    label,
    (/** @type {MouseEvent} */ { detail }) => detail > 1 || action(),
    properties,
  );
}
