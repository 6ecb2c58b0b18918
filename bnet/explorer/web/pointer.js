// Seeing that a click lands where it was aimed, though the panels grow and shrink with each answer.

import { set } from "./dom.js";

/** @import { Session } from "./session.js" */

/**
 * The panel under the pointer keeps its place on the screen while those above it change size.
 * @param {Session} session
 * @param {HTMLElement} column of panels
 */
export function holdStill(session, column) {
  /** @type {HTMLElement | null} */
  let held = null;
  let [top, selected] = [0, selection(session.view)];
  const hold = (/** @type {HTMLElement | null} */ panel) => {
    held = panel;
    top = panel?.getBoundingClientRect().top ?? 0;
  };
  const release = () => {
    held = null;
    column.classList.remove("held");
    for (const panel of column.querySelectorAll("section")) panel.style.marginTop = "";
  };
  const follow = (/** @type {PointerEvent} */ event) => {
    const target = /** @type {Element} */ (event.target);
    if (column.contains(target)) hold(target.closest("section") ?? held);
    else release();
  };
  const drift = () => (held && !held.hidden ? held.getBoundingClientRect().top - top : 0);
  const restore = () => {
    if (!held || Math.abs(drift()) < 0.01) return;
    held.style.marginTop = "";
    column.classList.add("held"); // which gives it room to scroll
    for (const scroller of [column, window]) scroller.scrollBy(0, drift());
    // Nothing scrolls above its top, or by part of a pixel, so a gap makes up the rest.
    held.style.marginTop = `${Math.max(-drift(), -1)}px`;
  };
  new MutationObserver(restore).observe(column, { childList: true, subtree: true });
  set(document.documentElement, { pointermove: follow, pointerdown: follow });
  addEventListener("scroll", () => hold(held), { capture: true });
  // The details of a node that is newly selected are meant to come into view.
  session.on(["view"], () => {
    if (selected !== selection(session.view) && !held?.matches("#scenarios, #details")) release();
    selected = selection(session.view);
  });
}

/** @param {View} view */
function selection({ chosen, details }) {
  return details ? chosen : null;
}

/** If a first click takes its control away, the second must not press what comes in its place. */
export function guardDoubleClicks() {
  /** @type {unknown[]} */
  let first = [];
  const guard = (/** @type {MouseEvent} */ event) => {
    const target = /** @type {Element} */ (event.target);
    const control = target.closest("label") ?? target.closest("button, input, [data-action]");
    // A card's row can come to stand for another state.
    const aimedAt = [control, control?.getAttribute("data-state")];
    if (event.detail <= 1) first = aimedAt;
    if (aimedAt.every((each, i) => each === first[i])) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", guard, { capture: true });
}
