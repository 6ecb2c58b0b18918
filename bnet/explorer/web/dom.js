// Making elements. A string always becomes text, never markup.

import { printable } from "./text.js";

/**
 * @typedef {Node | string | null | undefined | false | 0} Child
 * @typedef {Record<string, string | number | boolean | null | ((event: any) => void)>} Attributes
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(set(document.createElement(tag), attributes), ...children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(set(element, attributes), ...children);
}

/**
 * Sets attributes. A function becomes a listener for the event of that name, and null or false
 * removes the attribute.
 * @template {Element} Target
 * @param {Target} element
 * @param {Attributes} attributes
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === null || value === false) element.removeAttribute(name);
    else if (element.getAttribute(name) !== String(value))
      element.setAttribute(name, String(value));
  }
  return element;
}

/**
 * @template {Element} Target
 * @param {Target} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const kept = children.flatMap((child) => child || []);
  element.replaceChildren(
    ...kept.map((child) => (typeof child === "string" ? printable(child) : child)),
  );
  return element;
}

/**
 * Sets an element's text, unless it is already the same, which saves laying it out again.
 * @param {Element} element
 * @param {string} text
 */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = printable(text);
}

/**
 * Fill an element again, keeping the keyboard on the control with the same `data-key`.
 * @param {Element} element
 * @param {Child[]} children
 */
export function refill(element, ...children) {
  const held = element.contains(document.activeElement) ? document.activeElement : null;
  fill(element, ...children);
  if (!held) return;
  const controls = [...element.querySelectorAll("button, input, select, textarea")];
  const same = controls.find(
    (each) => each.getAttribute("data-key") === held.getAttribute("data-key"),
  );
  /** @type {HTMLElement} */ (same ?? controls[0] ?? byId("known-heading")).focus({
    preventScroll: true,
  });
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} text
 * @param {() => void} click
 * @param {Attributes} attributes
 */
export function button(text, click, attributes = {}) {
  return html("button", { type: "button", "data-key": text, click, ...attributes }, text);
}

/**
 * A bar of this share of the width.
 * @param {number} share
 */
export function meter(share) {
  const element = html("span", { class: "meter", "aria-hidden": "true" });
  element.style.setProperty("--share", String(share));
  return element;
}

/**
 * Has screen readers say some text.
 * @param {string} text
 */
export function announce(text) {
  fill(byId("announcer"), text);
}
