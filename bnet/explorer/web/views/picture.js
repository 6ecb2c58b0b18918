// The page as an SVG file: its title, any comparison, what is given, and the graph.

import { set, svg } from "../dom.js";
import { textWidth } from "./card.js";

/** @import { Graph } from "./graph.js" */

const INTERACTIVE = /^(aria-|data-|role$|tabindex$|class$|style$)/;
const SHAPE_STYLES = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray"];
const TEXT_STYLES = ["fill", "font-weight", "font-style", "text-anchor"];
const [MARGIN, SIZE, LINE] = [14, 10, 16]; // points
const WRAPPED = /\S.{0,79}(?=\s|$)|\S+/gsu; // a line of a caption

/**
 * Returns a copy of some shapes that needs no style sheet, and has no buttons.
 * @param {SVGElement} layer
 */
export function withStylesWrittenIn(layer) {
  const copy = /** @type {SVGElement} */ (layer.cloneNode(true));
  const [sources, copies] = [layer, copy].map((root) => [...root.querySelectorAll("*")]);
  sources.forEach((source, index) => {
    const [style, target] = [getComputedStyle(source), copies[index]];
    if (source.matches(".target, .halo, .step, .plate, title")) target.remove();
    for (const name of target.getAttributeNames())
      if (INTERACTIVE.test(name)) target.removeAttribute(name);
    const names = source.matches("g") ? [] : source.matches("text") ? TEXT_STYLES : SHAPE_STYLES;
    for (const name of names)
      target.setAttribute(name, style.getPropertyValue(name).replaceAll("px", ""));
  });
  return copy;
}

/**
 * @param {Graph} graph
 * @param {string[][]} table by row, with its headings first
 * @param {string[]} captions
 */
export function picture(graph, table, captions) {
  const { backgroundColor, color, fontFamily } = getComputedStyle(graph.element);
  const heading = svg("g", { fill: color });
  let [y, right] = [0, graph.viewport.size.width];
  const put = (/** @type {string} */ text, x = 0, size = SIZE, isBold = false) => {
    heading.append(svg("text", { x, y, "font-size": size, "font-weight": isBold && "bold" }, text));
    right = Math.max(right, x + textWidth(text, size * (isBold ? 1.15 : 1)));
  };
  y += LINE;
  put(document.title, 0, 1.4 * SIZE, true);
  // Each scenario is a row here, since their names are long.
  const rows = table[0]?.map((_, i) => table.map((row) => row[i])) ?? [];
  const widths = table.map((own) => Math.max(...own.map((text) => textWidth(text, 1.15 * SIZE))));
  y += rows.length && LINE / 2;
  rows.forEach((row, index) => {
    y += LINE;
    let x = 0;
    row.forEach((text, i) => {
      put(text, x, SIZE, !index);
      x += widths[i] + LINE;
    });
  });
  y += LINE / 2;
  for (const line of captions.flatMap((text) => text.match(WRAPPED) ?? [])) {
    y += LINE;
    put(line);
  }
  const top = y + LINE;
  const [width, height] = [right, top + graph.viewport.size.height].map((n) => n + 2 * MARGIN);
  const viewBox = [-MARGIN, -MARGIN, width, height].join(" ");
  const root = svg(
    "svg",
    { viewBox, width: `${width}pt`, height: `${height}pt`, "font-family": fontFamily },
    svg("title", {}, document.title),
    svg("rect", { x: -MARGIN, y: -MARGIN, width, height, fill: backgroundColor }),
    heading,
    set(graph.copy(), { transform: `translate(0 ${top})` }),
  );
  return new XMLSerializer().serializeToString(root);
}
