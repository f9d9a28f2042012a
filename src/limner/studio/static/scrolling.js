// @ts-check
// How far each address was scrolled, for Back and for a reload.

/**
 * Scrolls to where the place was left, as soon as the view has grown that long.
 * @param {HTMLElement} main
 * @param {import("./place.js").Place} place
 * @param {AbortSignal} signal
 */
export function keepScroll(main, place, signal) {
  const key = () => `scroll:${place.address || "#/"}`;
  const wanted = Number(sessionStorage.getItem(key()));
  let isRestoring = true;
  const observer = new ResizeObserver(() => {
    main.scrollTop = wanted;
    if (main.scrollTop >= wanted - 1) stopRestoring();
  });
  function stopRestoring() {
    observer.disconnect();
    isRestoring = false;
  }
  function save() {
    if (!isRestoring) sessionStorage.setItem(key(), String(main.scrollTop));
    observer.disconnect();
  }
  main.scrollTop = wanted;
  for (const view of main.children) observer.observe(view);
  for (const type of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(type, stopRestoring, { signal, passive: true });
  }
  addEventListener("pagehide", save, { signal });
  signal.addEventListener("abort", save);
}
