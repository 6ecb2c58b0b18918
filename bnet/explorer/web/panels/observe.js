// The controls for findings that a click cannot give: one of several states, a number, counts or
// do.

import { targetOf } from "../chosen.js";
import { fill, html, set, write } from "../dom.js";
import {
  MAX_EXPANDED_COPIES,
  findingsFor,
  observedStates,
  replaced,
  withStates,
} from "../edits.js";
import { entriesOf, variableName } from "../entries.js";
import { locate } from "../findings.js";
import { formatProbability, withCommas } from "../text.js";
import { beliefIn } from "../views/caption.js";
import { countBoxes } from "./counts.js";
import { numberForms } from "./numbers.js";
import { stepList } from "./steps.js";

/** @import { Session } from "../session.js" */
/** @typedef {{ element: Element, update(): void }} Part */

const MAX_STATES = 500; // with a control each

/**
 * @param {Session} session
 * @param {Network} network
 * @param {NetworkNode} node
 * @param {ReturnType<typeof import("../chosen.js").stepBox>} copy which picks a copy or a step
 * @returns {Part}
 */
export function observe(session, network, node, copy) {
  const controls = new Controls(session, network, node);
  const refusal = html("p", { class: "notice" });
  const [body, lumped] = [html("div"), html("p", { class: "objection", role: "status" })];
  const list = node.groups ? [stepList(session, network, node)] : [];
  /** @type {Part[]} */
  let parts = [];
  /** @type {string | null | undefined} */
  let picked;

  const update = () => {
    copy.update();
    const number = targetOf(session)?.copy;
    const entries = entriesOf(network, session.findings, node);
    const isLumped = number && entries.some(({ count }) => count > MAX_EXPANDED_COPIES);
    const one = number ? variableName(node, number - 1) : node.name;
    const name = isLumped || copy.line.textContent ? null : one;
    if (name !== picked) {
      [picked, parts] = [name, controls.about(name ?? variableName(node, 0))];
      fill(body, ...parts.map(({ element }) => element));
    }
    // With no copy picked, its controls stay blank and cannot be used.
    set(body, { inert: !name && "", "aria-disabled": !name && "true" });
    [...list, ...(name ? parts : [])].forEach((part) => part.update());
    const { answer } = session.shown ?? {};
    const own = answer && "nodes" in answer ? answer.nodes[network.nodes.indexOf(node)] : null;
    write(lumped, isLumped ? "The counts are too large to change one copy." : "");
    write(refusal, own && "refused" in own ? own.refused : "");
  };
  update();
  const label = `Which ${node.groups ? "step " : ""}of the ${withCommas(node.repeat)}`;
  const picker = node.repeat
    ? [html("label", { class: "field" }, label, copy.field), copy.line]
    : [];
  const heading = html("h3", {}, node.isDecision ? "Make the choice" : "Say what you know");
  // What comes and goes with the answer lies below the controls, where it does not move them.
  return {
    element: html("div", {}, heading, list[0]?.element, ...picker, body, lumped, refusal),
    update,
  };
}

class Controls {
  /**
   * @param {Session} session
   * @param {Network} network
   * @param {NetworkNode} node
   */
  constructor(session, network, node) {
    this.session = session;
    this.network = network;
    this.node = node;
    this.states = node.curved ? [] : node.states.slice(0, MAX_STATES);
  }

  /**
   * For one variable, or for all the copies of a repeated node.
   * @param {string} name
   * @returns {Part[]}
   */
  about(name) {
    const { session, network, node, states } = this;
    if (node.isDecision) return [this.#choice(name)];
    const all = node.repeat > 0 && !locate(network, name)?.copy;
    const numeric = node.range ? numberForms(session, network, node, name, all) : [];
    if (!states.length) return numeric;
    const seen = all ? countBoxes(session, network, node, states) : this.#oneOf(name);
    return [...numeric, seen, this.#intervention(name, all)];
  }

  /**
   * @param {string} name
   * @param {Finding | null} finding
   */
  #replace(name, finding) {
    this.session.say(replaced(this.network, this.session.findings, name, finding));
  }

  /**
   * @param {string} name
   * @returns {Part}
   */
  #oneOf(name) {
    const { session, network, node, states } = this;
    const boxes = states.map(() => html("input", { type: "checkbox" }));
    const chances = states.map(() => html("span", { class: "muted number" }));
    const element = html(
      "fieldset",
      {
        change: () => {
          const ticked = states.filter((_, state) => boxes[state].checked);
          session.say(withStates(network, session.findings, name, ticked));
        },
      },
      html("legend", {}, "It is one of these"),
      ...boxes.map((box, i) =>
        html("label", { class: "choice" }, box, html("span", {}, node.titles[i]), chances[i]),
      ),
    );
    const update = () => {
      const said = new Set(observedStates(findingsFor(network, session.findings, name), name));
      const found = beliefIn(session.shown?.answer ?? null, network.nodes.indexOf(node));
      const step = found?.steps?.[(locate(network, name)?.copy ?? 0) - 1];
      const atStep = found && step?.length === states.length ? { ...found, values: step } : null;
      const belief = node.repeat ? atStep : found;
      boxes.forEach((box, state) => (box.checked = said.has(states[state])));
      chances.forEach((own, state) => write(own, belief ? formatProbability(belief, [state]) : ""));
    };
    return { element, update };
  }

  /**
   * @param {string} name
   * @returns {Part}
   */
  #choice(name) {
    const { session, states } = this;
    const menu = html(
      "select",
      {},
      ...["left open", ...states].map((text) => html("option", {}, text)),
    );
    menu.addEventListener("change", () =>
      this.#replace(
        name,
        menu.selectedIndex ? { name, kind: "is", value: states[menu.selectedIndex - 1] } : null,
      ),
    );
    const update = () => {
      const made = session.findings.find((each) => each.name === name);
      menu.selectedIndex = 1 + states.findIndex((state) => state === made?.value);
    };
    return { element: html("label", { class: "field" }, "It is", menu), update };
  }

  /**
   * @param {string} name
   * @param {boolean} all
   * @returns {Part}
   */
  #intervention(name, all) {
    const { session, network, node, states } = this;
    const options = [
      "not set",
      ...node.titles.slice(0, states.length).map((title) => `to ${title}`),
    ];
    const unlisted = html("option", { hidden: true, disabled: true }); // for a number that is set
    const menu = html("select", {}, ...options.map((text) => html("option", {}, text)), unlisted);
    menu.addEventListener("change", () =>
      this.#replace(
        name,
        menu.selectedIndex ? { name, kind: "do", value: states[menu.selectedIndex - 1] } : null,
      ),
    );
    const element = html(
      "div",
      {},
      html("label", { class: "field" }, `Set ${all ? "them all" : "it"} yourself (do)`, menu),
      html("p", { class: "muted" }, "That changes its effects, and says nothing about its causes."),
    );
    const update = () => {
      const forced = findingsFor(network, session.findings, name).find(({ kind }) => kind === "do");
      menu.selectedIndex = 1 + states.findIndex((state) => state === forced?.value);
      if (forced && !menu.selectedIndex) fill(unlisted, `to ${forced.value}`).selected = true;
    };
    return { element, update };
  }
}
