// The network as a graph of cards.

import { fill, html, svg } from "../dom.js";
import { wholePercent } from "../text.js";
import { CardView } from "./card.js";
import { PayoffView } from "./payoff.js";
import { withStylesWrittenIn } from "./picture.js";
import { READABLE, Viewport } from "./viewport.js";

const GLIDING = 20; // nodes, up to which the bars glide to their new lengths
const CULLED = 150; // nodes, past which only the cards in view have their text laid out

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
    const [isFar, isLarge] = [this.viewport.scale < READABLE, this.#cards.length > CULLED];
    this.#cards.forEach((card, i) =>
      card.strip(isFar || (isLarge && !this.viewport.shows(this.#box(i)))),
    );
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

  /** A copy of the whole graph as it looks now, with its styles written in and no buttons. */
  copy() {
    for (const card of this.#cards) card.strip(false);
    const copy = withStylesWrittenIn(this.layer);
    this.#cull();
    return copy;
  }
}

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

/** @param {Route} route */
function arrow({ link, curve: [start, ...rest], tip, dashed, strength }) {
  const [x, y] = rest[rest.length - 1];
  const half = (3.2 + 2 * (strength ?? 0)) / (Math.hypot(tip[0] - x, tip[1] - y) || 1);
  const [dx, dy] = [(tip[0] - x) * half, (tip[1] - y) * half];
  const d = `M${start}C${rest.join(" ")}`;
  const line = svg("path", { class: "line", d });
  // As in drawing/paint.py, a link that was learned more often is wider.
  if (strength !== null) line.style.strokeWidth = String(0.3 + 3.7 * strength);
  return svg(
    "g",
    { class: dashed ? "arrow dashed" : "arrow", "data-link": link.join() },
    strength !== null && svg("title", {}, `Learned from ${wholePercent(strength)} of resamples`),
    svg("path", { class: "target", d }),
    line,
    svg("polygon", { points: [tip, [x - dy, y + dx], [x + dy, y - dx]].join(" ") }),
  );
}
