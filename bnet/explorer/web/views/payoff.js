// A payoff's diamond in the graph.

import { solutionIn } from "../diagram.js";
import { svg } from "../dom.js";
import { formatUtility } from "../text.js";
import { LEADING, fit } from "./card.js";

export class PayoffView {
  /**
   * @param {Network} network
   * @param {Scene} scene
   * @param {number} index
   */
  constructor(network, scene, index) {
    const { corner, width, height, header, title } = scene.cards[network.nodes.length + index];
    const { title: large, note } = scene.sizes;
    const [x, top] = [width / 2, (height - header) / 2];
    this.payoff = network.payoffs[index];
    this.index = index;
    this.room = /** @type {const} */ ([note, 0.55 * width]);
    this.note = svg("text", { x, y: top + title.length * large * LEADING + note });
    this.element = svg(
      "g",
      { class: "payoff middle", role: "img", transform: `translate(${corner.join(" ")})` },
      this.payoff.description && svg("title", {}, this.payoff.description),
      svg("polygon", { points: [x, 0, width, height / 2, x, height, 0, height / 2].join(" ") }),
      ...title.map((line, i) =>
        fit(
          svg("text", { class: "title", x, y: top + large + i * large * LEADING }),
          line,
          large,
          width,
        ),
      ),
      this.note,
    );
  }

  /** @param {Shown} shown */
  paint({ answer }) {
    const found = solutionIn(answer);
    const text = found
      ? `expected ${formatUtility(found.payoffs[this.index], found.errors[this.index])}`
      : "";
    fit(this.note, text, ...this.room);
    this.element.setAttribute("aria-label", `${this.payoff.title}: ${text || "no answer"}`);
  }
}
