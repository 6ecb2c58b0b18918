// The network as a plain list, which suits a large one and a small screen.

import { fill, html, set, svg, write } from "../dom.js";
import { withCommas } from "../text.js";
import { captionOf, rowAttributes, stepAttributes } from "./caption.js";
import { plot } from "./plot.js";
import { Strips } from "./strips.js";

const MAX_ROWS = 24;
const MAX_NODES = 2000; // in the list at once
const STRIPS = { left: 70, row: 28, sizes: { state: 13, prior: 11, cell: 10, pad: 6 } };

/** @implements {Display} */
export class List {
  element = html("div", { class: "list", role: "group", "aria-label": "List of nodes" });
  /** @type {Map<number, Item>} */
  #items = new Map();
  /** @type {NetworkNode[]} */
  #nodes = [];

  /** @param {Network} network */
  build(network) {
    this.#nodes = network.nodes;
    this.#items.clear();
    this.highlight(null);
  }

  order() {
    const places = [...this.#items.keys()];
    const { scrollTop, scrollHeight } = this.element;
    const first = Math.max(Math.floor((places.length * scrollTop) / (scrollHeight || 1)) - 20, 0);
    return [...places.slice(first), ...places.slice(0, first)];
  }

  /**
   * @param {Shown} shown
   * @param {number} place
   */
  paint(shown, place) {
    this.#items.get(place)?.paint(shown);
  }

  /** @param {number | null} place */
  select(place) {
    for (const [own, { element }] of this.#items)
      element.classList.toggle("selected", own === place);
  }

  /** @param {number} place */
  reveal(place) {
    this.#items.get(place)?.element.scrollIntoView({ block: "nearest" });
  }

  /**
   * Only these are listed.
   * @param {Set<number> | null} places
   */
  highlight(places) {
    const wanted = [...(places ?? this.#nodes.keys())];
    const kept = wanted.slice(0, MAX_NODES);
    if (kept.length && kept.join() === [...this.#items.keys()].join()) return;
    this.#items = new Map(
      kept.map((place) => [place, this.#items.get(place) ?? new Item(this.#nodes[place], place)]),
    );
    const left = wanted.length - kept.length;
    fill(
      this.element,
      ...[...this.#items.values()].map(({ element }) => element),
      left && html("p", { class: "muted" }, `Search to find the other ${withCommas(left)}.`),
    );
  }
}

class Item {
  /** @type {ReturnType<typeof row>[]} */
  #rows = [];

  /**
   * @param {NetworkNode} node
   * @param {number} place
   */
  constructor(node, place) {
    this.node = node;
    this.place = place;
    this.notes = html("span", { class: "note" });
    this.plot =
      node.curved && !node.groups
        ? svg("svg", { viewBox: "0 -1 240 64", "aria-hidden": "true" })
        : null;
    this.heading = html(
      "button",
      { type: "button", class: "heading", "data-action": "select" },
      html("b", {}, node.title),
      this.notes,
      node.description && html("span", { class: "muted" }, node.description),
      this.plot,
    );
    const group = {
      class: node.isDecision ? "card square" : "card",
      role: "group",
      "aria-label": node.title,
      "data-place": place,
      "data-unfilled": node.placeholder,
    };
    this.element = html("div", group, this.heading);
    this.strips = node.groups && this.#strips(node.groups.map(({ label }) => label));
    this.element.style.setProperty(
      "--rows",
      String(node.curved ? 4 : Math.min(node.states.length, MAX_ROWS)),
    );
  }

  /** @param {string[]} names */
  #strips(names) {
    const { left, row: high, sizes } = STRIPS;
    const width = this.node.repeat > 40 ? 220 : Math.max(220, 32 * this.node.repeat);
    const labels = names.map((name) => [name.length > 9 ? `${name.slice(0, 8)}…` : name]);
    const rows = names.map(() => high);
    const strips = new Strips(this.node, this.place, { left, width, rows, labels, sizes });
    const size = { width: left + width + sizes.pad, height: high * rows.length + 30 };
    set(strips.element, { transform: "translate(0 14)" }); // below the label of a forecast
    this.element.append(html("div", { class: "scrolls" }, svg("svg", size, strips.element)));
    return strips;
  }

  /** @param {Shown} shown */
  paint(shown) {
    this.strips?.paint(shown);
    const { mark, notes, rows, curve } = captionOf(shown, this.place, MAX_ROWS);
    set(this.element, { "data-mark": mark });
    set(this.heading, { "aria-label": [`Details of ${this.node.title}`, ...notes].join(". ") });
    write(this.notes, notes.join(" · "));
    if (this.plot) fill(this.plot, ...(curve ? plot(curve, 240, 50, 9) : []));
    rows.forEach((own, index) => {
      const parts = (this.#rows[index] ??= row(this.element, this.node.repeat > 0));
      set(parts.button, rowAttributes(own));
      write(parts.label, own.label);
      write(parts.track, own.impossible ? "impossible" : "");
      write(parts.reading, own.reading);
      write(parts.was, own.was);
      // Anything that can happen gets a sliver.
      const [now, before] = [own.value, own.prior].map(
        (p) => `${p ? Math.max(100 * p, 1).toFixed(1) : 0}%`,
      );
      parts.track.style.backgroundSize = `${now} 9px, 100% 9px, ${before} 3px`;
      parts.steps.forEach((step, i) => set(step, stepAttributes(this.node, own, i ? 1 : -1)));
    });
  }
}

/**
 * @param {Element} parent
 * @param {boolean} counted
 */
function row(parent, counted) {
  const [label, track, reading, was] = ["label", "track", "reading", "was"].map((name) =>
    html("span", { class: name }),
  );
  const button = html("button", { type: "button", class: "row" }, label, track, reading, was);
  const steps = (counted ? ["−", "+"] : []).map((sign) =>
    html("button", { type: "button", class: "step" }, sign),
  );
  parent.append(counted ? html("div", { class: "counted" }, button, ...steps) : button);
  return { button, label, track, reading, was, steps };
}
