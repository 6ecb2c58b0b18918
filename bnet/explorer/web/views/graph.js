// The network as a graph of cards.

import { fill, html, set, svg } from "../dom.js";
import { CardView } from "./card.js";
import { PayoffView } from "./payoff.js";
import { Viewport } from "./viewport.js";

const GLIDING = 20; // nodes, up to which the bars glide to their new lengths
const CULLED = 150; // nodes, past which only the cards that can be read have their text laid out
const LEGIBLE = 0.35; // pixels to a point

/** @implements {Display} */
export class Graph {
  layer = svg("g");
  element = html(
    "div",
    { class: "graph" },
    svg("svg", { role: "group", "aria-label": "Graph" }, this.layer),
  );
  viewport = new Viewport(this.element, this.layer, () => this.#cull());
  /** @type {CardView[]} */
  #cards = [];
  /** @type {PayoffView[]} */
  #payoffs = [];
  /** @type {{ link: [number, number], element: SVGElement }[]} */
  #arrows = [];
  /** @type {Set<number>} */
  #cut = new Set();

  /**
   * @param {Network} network
   * @param {Scene} scene
   */
  build(network, scene) {
    this.#cards = network.nodes.map((_, place) => new CardView(network, scene, place));
    this.#payoffs = network.payoffs.map((_, index) => new PayoffView(network, scene, index));
    this.#arrows = scene.routes.map((route) => ({ link: route.link, element: arrow(route) }));
    fill(
      this.layer,
      svg("g", { "aria-hidden": "true" }, ...scene.frames.map((each) => frame(each, scene.sizes))),
      svg("g", { "aria-hidden": "true" }, ...this.#arrows.map(({ element }) => element)),
      ...[...this.#cards, ...this.#payoffs].map(({ element }) => element),
    );
    this.#cut.clear();
    this.viewport.size = scene;
    this.element.classList.toggle("gliding", this.#cards.length <= GLIDING);
    if (this.viewport.moved) this.#cull();
    else this.viewport.fit();
  }

  #cull() {
    if (this.#cards.length <= CULLED) return;
    const legible = this.viewport.scale >= LEGIBLE;
    this.#cards.forEach((card, i) => card.strip(!legible || !this.viewport.shows(this.#box(i))));
  }

  /** @param {number} place */
  #box(place) {
    const { corner, width, height, stack } = this.#cards[place].card;
    return { x: corner[0], y: corner[1], width: width + stack, height: height + stack };
  }

  order() {
    const hidden = this.#cards.map((_, place) => Number(!this.viewport.shows(this.#box(place))));
    return [...hidden.keys()].sort((a, b) => hidden[a] - hidden[b]);
  }

  /**
   * @param {Shown} shown
   * @param {number} place
   */
  paint(shown, place) {
    const card = this.#cards[place];
    card.paint(shown);
    if (!place) for (const payoff of this.#payoffs) payoff.paint(shown);
    const cut = shown.case.findings.some(
      ({ name, kind }) => (kind === "do" || card.node.isDecision) && name === card.node.name,
    );
    if (cut === this.#cut.has(place)) return;
    this.#cut[cut ? "add" : "delete"](place);
    for (const { link, element } of this.#arrows) {
      if (link[1] === place) element.classList.toggle("cut", cut);
    }
  }

  /** @param {number | null} place */
  select(place) {
    this.#cards.forEach(({ element }, index) =>
      element.classList.toggle("selected", index === place),
    );
    for (const { link, element } of this.#arrows)
      element.classList.toggle("near", link.includes(place ?? -1));
  }

  /** @param {number} place */
  reveal(place) {
    this.viewport.reveal(this.#box(place));
  }

  /** @param {Set<number> | null} places */
  highlight(places) {
    this.#cards.forEach(({ element }, i) =>
      element.classList.toggle("missed", places !== null && !places.has(i)),
    );
  }

  /** A file of the whole graph as it looks now, with its styles written in and no buttons. */
  picture() {
    for (const card of this.#cards) card.strip(false);
    const copy = /** @type {SVGElement} */ (this.layer.cloneNode(true));
    const [sources, copies] = [this.layer, copy].map((root) => [...root.querySelectorAll("*")]);
    sources.forEach((source, index) => {
      const [style, target] = [getComputedStyle(source), copies[index]];
      if (source.matches(".target, .halo, .step, title")) target.remove();
      for (const name of target.getAttributeNames())
        if (INTERACTIVE.test(name)) target.removeAttribute(name);
      const names = source.matches("g") ? [] : source.matches("text") ? TEXT_STYLES : SHAPE_STYLES;
      for (const name of names)
        target.setAttribute(name, style.getPropertyValue(name).replaceAll("px", ""));
    });
    const [x, y, width, height] = [
      -14,
      -14,
      this.viewport.size.width + 28,
      this.viewport.size.height + 28,
    ];
    const { backgroundColor, fontFamily } = getComputedStyle(this.element);
    const root = svg(
      "svg",
      { viewBox: [x, y, width, height].join(" "), width: `${width}pt`, height: `${height}pt` },
      svg("title", {}, document.title),
      svg("rect", { x, y, width, height, fill: backgroundColor }),
      set(copy, { transform: null, "font-family": fontFamily }),
    );
    this.#cull();
    return new XMLSerializer().serializeToString(root);
  }
}

const INTERACTIVE = /^(aria-|data-|role$|tabindex$|class$)/;
const SHAPE_STYLES = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray"];
const TEXT_STYLES = ["fill", "font-weight", "font-style", "text-anchor"];

/**
 * @param {Scene["frames"][number]} frame
 * @param {Scene["sizes"]} sizes
 */
function frame({ title, corner: [x, y], width, height }, sizes) {
  // A long title shrinks to fit. A letter is at most about two thirds as wide as it is tall.
  const size = Math.min(sizes.title, (1.5 * (width - 2 * sizes.pad)) / title.length);
  return svg(
    "g",
    { class: "instance" },
    svg("rect", { x, y, width, height, rx: 8 }),
    svg("text", { x: x + sizes.pad, y: y + 4 + sizes.title, "font-size": size }, title),
  );
}

/** @param {Scene["routes"][number]} route */
function arrow({ curve: [start, ...rest], tip, dashed }) {
  const [x, y] = rest[rest.length - 1];
  const half = 3.2 / (Math.hypot(tip[0] - x, tip[1] - y) || 1);
  const [dx, dy] = [(tip[0] - x) * half, (tip[1] - y) * half];
  return svg(
    "g",
    { class: dashed ? "arrow dashed" : "arrow" },
    svg("path", { d: `M${start}C${rest.join(" ")}` }),
    svg("polygon", { points: [tip, [x - dy, y + dx], [x + dy, y - dx]].join(" ") }),
  );
}
