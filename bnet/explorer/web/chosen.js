// The one node and step that the page asks about. The answer, the details, Compare and Share all
// follow it, and any of them can change it.

import { fill, html, set, write } from "./dom.js";
import { entriesOf, freeCopy, variableName } from "./entries.js";
import { findingsOn, locate, sameCase } from "./findings.js";
import { withCommas } from "./text.js";

/** @import { Session } from "./session.js" */

/** @type {WeakMap<View, { network: Network, name: string }>} */
const CHOSEN = new WeakMap();

/** @param {Network} network */
function usableScenarios({ scenarios }) {
  return scenarios.flatMap((each) => ("case" in each ? each : []));
}

/**
 * Until a node is chosen, it is what the scenario on the screen asks, or a pinned one, or the first,
 * or else it is one that has no finding. Every panel asks this, so it is found once for each view.
 * @param {Network} network
 * @param {View} view
 */
function chosenName(network, view) {
  const known = CHOSEN.get(view);
  if (known?.network === network) return known.name;
  const saved = usableScenarios(network);
  const cases = [view.case, ...view.pins.map((pin) => pin.case)];
  const inView = cases.flatMap((own) => saved.filter((each) => sameCase(each.case, own)));
  const findings = cases.flatMap((own) => own.findings);
  const wanted = [
    view.chosen,
    ...[...inView, ...saved].map(({ target }) => target),
    network.target,
  ];
  const open = network.nodes.find((node) => !findingsOn(network, findings, node).length);
  const name =
    wanted.find((each) => each !== null && locate(network, each)) ??
    (open ?? network.nodes[0]).name;
  CHOSEN.set(view, { network, name });
  return name;
}

/**
 * Returns the variable that is asked about, with its node, or null if there are no nodes yet.
 * @param {Session} session
 */
export function targetOf({ view, shown }) {
  if (!shown?.network.nodes.length) return null;
  const { network } = shown;
  const { node, place, copy } = /** @type {NonNullable<ReturnType<typeof locate>>} */ (
    locate(network, chosenName(network, view))
  );
  // With no number, a chain stands for its first step, and other copies for one with no finding.
  const free = node.groups ? 0 : freeCopy(node, entriesOf(network, view.case.findings, node));
  const variable = variableName(node, copy ? copy - 1 : Math.max(free, 0));
  return { network, node, place, copy: copy || (node.groups ? 1 : 0), name: variable };
}

/**
 * Returns the scenario whose case is in view. Of several, it is one that asks what is chosen.
 * @param {Session} session
 */
export function scenarioShown(session) {
  const saved = session.shown ? usableScenarios(session.shown.network) : [];
  const same = saved.filter((each) => sameCase(each.case, session.view.case));
  return same.find(({ target }) => target === targetOf(session)?.name) ?? same.at(0);
}

/**
 * Returns the name by which to choose a node. From one chain to another, the step stays the same.
 * @param {Session} session
 * @param {NetworkNode} node
 */
export function atChosenStep(session, node) {
  const before = targetOf(session);
  const keepsStep = node.groups && before?.node.groups && before.copy <= node.repeat;
  return keepsStep ? variableName(node, before.copy - 1) : node.name;
}

/**
 * The box for the chosen step or copy, and the line that says when what is typed in it is none.
 * @param {Session} session
 * @param {() => void} typed called after each key
 */
export function stepBox(session, typed = () => {}) {
  const field = html("input", { type: "number", min: 1 });
  const line = html("div", { class: "objection", role: "status" });
  let [shown, owner] = ["", ""];
  const object = (/** @type {string} */ text) => {
    write(line, text);
    set(field, { "aria-invalid": text ? "true" : null });
  };
  const input = () => {
    const { node } = targetOf(session) ?? {};
    if (!node) return;
    const [{ validity, value }, most] = [field, withCommas(node.repeat)];
    if (validity.rangeOverflow)
      object(`There are only ${most} ${node.groups ? "steps" : "copies"}.`);
    else if (!validity.valid) object(`Give a whole number from 1 to ${most}.`);
    else {
      object("");
      shown = value ? variableName(node, field.valueAsNumber - 1) : node.name;
      session.change({ chosen: shown });
    }
    typed();
  };
  const update = () => {
    const { node, copy } = targetOf(session) ?? {};
    if (!node) return;
    const hasGrown = node.name === owner && node.repeat > Number(field.max);
    set(field, { max: node.repeat, placeholder: node.groups ? "1" : "all" });
    owner = node.name;
    // A step may be typed before the network that has it arrives.
    if (hasGrown && line.textContent) return void queueMicrotask(input);
    const chosen = copy ? variableName(node, copy - 1) : node.name;
    if (shown === chosen || shown === session.view.chosen) return;
    [shown, field.value] = [chosen, copy ? String(copy) : ""];
    object("");
  };
  return { field: set(field, { input }), line, update };
}

/**
 * A menu of the nodes, and a box for the step if the chosen one is a chain.
 * @param {Session} session
 */
export function picker(session) {
  const [menu, step] = [html("select", { "aria-label": "Ask about" }), stepBox(session)];
  const label = html("label", {}, "at step ", step.field);
  /** @type {NetworkNode[]} */
  let listed = [];
  set(menu, {
    change: () => session.change({ chosen: atChosenStep(session, listed[menu.selectedIndex]) }),
  });
  session.on(["view", "network"], () => {
    const target = targetOf(session);
    if (!target) return;
    if (listed !== target.network.nodes) {
      listed = target.network.nodes;
      fill(menu, ...listed.map((node) => html("option", { value: node.name }, node.label)));
    }
    menu.selectedIndex = target.place;
    if (label.firstChild) label.firstChild.textContent = target.node.groups ? "at step " : "copy ";
    set(label, { hidden: !target.copy });
    step.update();
  });
  return html("div", { class: "picker" }, menu, label, step.line);
}
