// A chain's rows: a strip for each state, with a column for each step. See drawing/strips.py.

import { fill, set, svg, write } from "../dom.js";
import { entriesOf, settledAt, variableName } from "../entries.js";
import { locate } from "../findings.js";
import { formatProbability, wholePercent, withCommas } from "../text.js";
import { beliefIn } from "./caption.js";

const MAX_COLUMNS = 240; // past which each stands for several steps
const MAX_BUTTONS = 40; // steps, past which they are entered in the node's details
const READABLE = 19; // the width of a column that has room for its number

/**
 * @typedef {object} Measures
 * @property {number} left where the strips start
 * @property {number} width
 * @property {number[]} rows their heights
 * @property {string[][]} labels
 * @property {Record<"state" | "prior" | "cell" | "pad", number>} sizes
 */

export class Strips {
  /**
   * @param {NetworkNode} node
   * @param {number} place
   * @param {Measures} measures
   */
  constructor(node, place, { left, width, rows, labels, sizes }) {
    this.node = node;
    this.place = place;
    const count = Math.min(node.repeat, MAX_COLUMNS);
    this.starts = Array.from({ length: count + 1 }, (_, i) =>
      Math.floor((i * node.repeat) / count),
    );
    const wide = width / count;
    const inner = wide > 5 ? wide - 1.2 : wide;
    this.readable = wide >= READABLE;
    this.element = svg("g", { class: `strips${this.readable ? " numbered" : ""}` });
    const text = (/** @type {Record<string, string | number>} */ at, words = "") =>
      svg("text", { "font-size": sizes.prior, ...at }, words);

    let top = 0;
    this.cells = rows.map((height, row) => {
      const [y, high] = [(top += height) - height, height - 2];
      const { states } = (node.groups ?? [])[row];
      const pressable = states.length === 1 && node.repeat <= MAX_BUTTONS;
      const first = y + (high - labels[row].length * sizes.state * 1.3) / 2 + sizes.state;
      const strip = svg(
        "g",
        pressable ? {} : { "data-action": "select" },
        ...labels[row].map((line, i) =>
          text({ x: sizes.pad, y: first + i * sizes.state * 1.3, "font-size": sizes.state }, line),
        ),
      );
      this.element.append(strip);
      return this.starts.slice(1).map((_, copy) => {
        const box = { x: left + copy * wide, y, width: inner };
        const parts = {
          most: svg("rect", { class: "tails", ...box }),
          least: svg("rect", { class: "bar", ...box }),
          number: text({
            class: "middle",
            x: box.x + inner / 2,
            y: y + high / 2 + 2.7,
            "font-size": sizes.cell,
          }),
        };
        const button = svg(
          "g",
          pressable
            ? {
                role: "button",
                tabindex: 0,
                class: "cell",
                "data-action": "toggle",
                "data-state": states[0],
                "data-copy": copy,
              }
            : { class: "cell" },
          svg("rect", { class: "ground", ...box, height: high }),
          count < node.repeat && parts.most,
          parts.least,
          this.readable && parts.number,
          pressable && svg("rect", { class: "target", ...box, height: high }),
        );
        strip.append(button);
        return { ...parts, button, pressable, y, high };
      });
    });
    const axis = { class: "faint", y: top + sizes.prior };
    const ticks =
      wide >= 12
        ? this.starts
            .slice(1)
            .map((step, i) =>
              text(
                { ...axis, class: "faint middle", x: left + i * wide + inner / 2 },
                String(step),
              ),
            )
        : [
            text({ ...axis, x: left }, "1"),
            text({ ...axis, class: "faint end", x: left + width }, withCommas(node.repeat)),
          ];
    this.forecast = svg("g", { class: "forecast", "aria-hidden": "true" });
    this.measures = { left, width, height: top, size: sizes.cell };
    this.element.append(
      this.forecast,
      fill(svg("g", { "aria-hidden": "true" }), text({ ...axis, x: sizes.pad }, "step"), ...ticks),
    );
  }

  /** @param {Shown} shown */
  paint({ network, case: { findings }, answer }) {
    const { node, starts } = this;
    const belief = beliefIn(answer, this.place);
    const entries = new Map(entriesOf(network, findings, node).map((each) => [each.copy, each]));
    const kindAt = (/** @type {number} */ copy) => {
      const entry = entries.get(copy);
      if (!entry) return null;
      if (entry.findings.some(({ kind }) => kind === "do")) return "do";
      return settledAt(node, entry) ? "is" : "any";
    };
    const forecast = firstForecast(network, findings, node);
    this.#markForecast(forecast);
    this.cells.forEach((cells, row) => {
      const { label, states } = (node.groups ?? [])[row];
      cells.forEach(({ button, least, most, number, pressable, y, high }, column) => {
        const [start, end] = starts.slice(column, column + 2);
        const steps = belief?.steps?.slice(start, end) ?? [];
        const values = steps.length ? steps.map((step) => step[row]) : [0];
        const low = values.reduce((a, b) => Math.min(a, b));
        const stand = (/** @type {Element} */ bar, /** @type {number} */ share) =>
          set(bar, { y: (y + high * (1 - share)).toFixed(2), height: (high * share).toFixed(2) });
        // The top of a bar would strike through a number, so a cell that has one is shaded instead.
        stand(least, this.readable ? 1 : low);
        if (this.readable) least.style.fillOpacity = (0.6 * low).toFixed(2);
        stand(
          most,
          values.reduce((a, b) => Math.max(a, b)),
        );
        const kinds = new Set(values.map((_, i) => kindAt(start + i)));
        set(button, { "data-kind": kinds.size === 1 ? [...kinds][0] : null });
        if (this.readable) write(number, belief ? wholePercent(low) : "?");
        if (!pressable) return;
        const said =
          entries.get(start)?.findings.flatMap(({ value }) => /** @type {unknown} */ (value)) ?? [];
        const chance = belief
          ? formatProbability({ values: steps[0], least: belief.least }, [row])
          : "no answer";
        set(button, {
          "aria-label": `${variableName({ ...node, name: node.label }, start)}: ${label}, ${chance}`,
          "aria-description": start >= forecast && "forecast",
          "aria-pressed": String(said.includes(node.states[states[0]])),
        });
      });
    });
  }

  /** @param {number} first the step at which the forecast starts, from 0 */
  #markForecast(first) {
    const { left, width, height, size } = this.measures;
    const [start, end] = [left + (width * first) / this.node.repeat - 0.6, left + width];
    const outline = svg("rect", { x: start, y: -1, width: end - start, height });
    const label = svg("text", { class: "faint end", x: end, y: -3, "font-size": size }, "forecast");
    fill(this.forecast, ...(first < this.node.repeat ? [outline, label] : []));
  }
}

/**
 * Returns the step after the last that has a finding on any chain. With none, nothing is a forecast.
 * @param {Network} network
 * @param {Finding[]} findings
 * @param {NetworkNode} node
 */
function firstForecast(network, findings, { repeat }) {
  const found = findings.flatMap(({ name }) => locate(network, name) ?? []);
  const steps = found.filter(({ node }) => node.groups && node.repeat === repeat);
  return steps.reduce((last, { copy }) => Math.max(last, copy), 0) || repeat;
}
