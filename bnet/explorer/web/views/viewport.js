// Panning and zooming, by pointer, wheel and button.

import { set } from "../dom.js";

/** @typedef {{ x: number, y: number, width: number, height: number }} Box in the scene's points */

const MARGIN = 18; // pixels
const BUTTONS = 32; // pixels more at the bottom
const DRAG = 6; // pixels that a press may move and still be a click
const [LARGEST_FIT, COMFORTABLE, LARGEST] = [1.9, 1.1, 6]; // pixels to a point
export const READABLE = 0.8; // below which a card shrinks to its name

/**
 * @param {Element} frame
 * @param {{ width: number, height: number }} size
 */
export function fitScale(frame, { width, height }) {
  const [across, down] = [frame.clientWidth, frame.clientHeight - BUTTONS].map((room) =>
    Math.max(room - 2 * MARGIN, 1),
  );
  return Math.min(across / width, down / height, LARGEST_FIT);
}

export class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  /** Until the user moves it, it stays fitted. */
  moved = false;
  size = { width: 1, height: 1 };
  /** @type {Map<number, Point>} */
  #pointers = new Map();
  #dragged = false;

  /**
   * @param {HTMLElement} frame
   * @param {SVGElement} layer
   * @param {() => void} changed
   */
  constructor(frame, layer, changed) {
    this.changed = changed;
    this.frame = frame;
    this.layer = layer;
    new ResizeObserver(() => (this.moved ? changed() : this.fit())).observe(frame);
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    frame.addEventListener(
      "click",
      (event) => this.#dragged && event.detail && event.stopPropagation(),
      true,
    );
    const lift = (/** @type {PointerEvent} */ event) => this.#pointers.delete(event.pointerId);
    set(frame, {
      pointerdown: (/** @type {PointerEvent} */ event) => {
        this.#dragged = false;
        if (!event.button && !event.defaultPrevented)
          this.#pointers.set(event.pointerId, this.#at(event));
      },
      pointermove: (event) => this.#move(event),
      pointerup: lift,
      pointercancel: lift,
      pointerleave: lift,
    });
  }

  fit() {
    const scale = fitScale(this.frame, this.size);
    this.#centre({ x: 0, y: 0, ...this.size }, scale);
    this.moved = false;
  }

  /**
   * @param {number} factor
   * @param {Point} about
   */
  zoom(factor, [x, y] = [this.frame.clientWidth / 2, this.frame.clientHeight / 2]) {
    const scale = Math.min(
      Math.max(this.scale * factor, fitScale(this.frame, this.size) / 2),
      LARGEST,
    );
    const ratio = scale / this.scale;
    this.#place(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale);
  }

  /**
   * @param {Box} box
   * @param {boolean} wholly
   */
  shows({ x, y, width, height }, wholly = false) {
    const [left, top] = [this.x + x * this.scale, this.y + y * this.scale];
    const [right, bottom] = [left + width * this.scale, top + height * this.scale];
    const { clientWidth, clientHeight } = this.frame;
    if (wholly) return left >= 0 && top >= 0 && right <= clientWidth && bottom <= clientHeight;
    return right > 0 && bottom > 0 && left < clientWidth && top < clientHeight;
  }

  /**
   * Bring it into view, at a size that can be read.
   * @param {Box} box
   */
  reveal(box) {
    if (this.shows(box, true) && this.scale >= READABLE) return;
    this.#centre(box, Math.min(Math.max(this.scale, COMFORTABLE), fitScale(this.frame, box)));
  }

  /**
   * @param {Box} box
   * @param {number} scale
   */
  #centre({ x, y, width, height }, scale) {
    const { clientWidth, clientHeight } = this.frame;
    this.#place(
      clientWidth / 2 - (x + width / 2) * scale,
      (clientHeight - BUTTONS) / 2 - (y + height / 2) * scale,
      scale,
    );
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} scale
   */
  #place(x, y, scale) {
    this.x = x;
    this.y = y;
    this.scale = scale;
    this.moved = true;
    set(this.layer, { transform: `translate(${x} ${y}) scale(${scale})` });
    this.changed();
  }

  /**
   * @param {MouseEvent} event
   * @returns {Point}
   */
  #at({ clientX, clientY }) {
    const { left, top } = this.frame.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /**
   * In a frame the wheel scrolls the page around it, unless Ctrl is held.
   * @param {WheelEvent} event
   */
  #wheel(event) {
    if (window.top !== window && !event.ctrlKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    this.zoom(Math.exp(-Math.max(Math.min(pixels, 150), -150) / 500), this.#at(event));
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const [from, to] = [this.#pointers.get(event.pointerId), this.#at(event)];
    if (!from || (!this.#dragged && Math.hypot(to[0] - from[0], to[1] - from[1]) < DRAG)) return;
    this.#dragged = true;
    this.frame.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, to);
    const other = [...this.#pointers.values()].find((point) => point !== to);
    if (!other) return this.#place(this.x + to[0] - from[0], this.y + to[1] - from[1], this.scale);
    const [before, after] = [from, to].map(([x, y]) => Math.hypot(x - other[0], y - other[1]));
    this.zoom(after / (before || after || 1), other);
  }
}
