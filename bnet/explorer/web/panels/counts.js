// Typing how many copies of a node were seen in each state.

import { button, html, set } from "../dom.js";
import { MAX_EXPANDED_COPIES, countOf, withCount } from "../edits.js";
import { entriesOf } from "../entries.js";
import { withCommas } from "../text.js";
import { Boxes } from "./boxes.js";

/** @import { Session } from "../session.js" */

const MOST_OFFERS = 4;

/**
 * If only some of a node's copies are counted, says so, and offers to count the rest in one click.
 * @param {Session} session
 * @param {Network} network
 * @param {NetworkNode} node
 */
export function uncounted(session, network, node) {
  const entries = entriesOf(network, session.findings, node);
  const rest = entries.reduce((left, { count }) => left - count, node.repeat);
  if (!entries.length || rest <= 0 || node.groups || node.curved) return null;
  const countIn = (/** @type {string} */ state) => countOf(network, session.findings, node, state);
  const unseen = node.states.filter((state) => !countIn(state));
  const offer = (/** @type {string} */ state) =>
    button(
      `the rest: ${state}`,
      () => session.say(withCount(network, session.findings, node, state, countIn(state) + rest)),
      { "data-key": `${node.name} ${state}` },
    );
  const states = unseen.length ? unseen : node.states;
  const canCount =
    states.length <= MOST_OFFERS && !(node.paired.length && rest > MAX_EXPANDED_COPIES);
  const said = `${node.label}: ${withCommas(rest)} not counted. `;
  return html("p", { class: "uncounted" }, said, ...(canCount ? states.map(offer) : []));
}

/**
 * The boxes are read together, at each key. While they do not fit, the findings are as they were
 * before that box was typed in.
 * @param {Session} session
 * @param {Network} network
 * @param {NetworkNode} node
 * @param {string[]} states
 */
export function countBoxes(session, network, node, states) {
  const fields = states.map(() => html("input", { type: "number", min: 0 }));
  // A browser selects a number only if the double-click is on its digits.
  for (const field of fields) set(field, { dblclick: () => field.select() });
  const typed = () => fields.map((field) => field.valueAsNumber || 0);
  const countsIn = (/** @type {Finding[]} */ findings) =>
    states.map((state) => countOf(network, findings, node, state));
  const holds = (/** @type {Finding[]} */ findings) => countsIn(findings).join() === typed().join();

  /** @param {Finding[]} findings */
  const withTyped = (findings) => {
    const [old, counts] = [countsIn(findings), typed()];
    const changed = [...states.keys()].filter((state) => counts[state] !== old[state]);
    // Apply the counts that fall first, to free copies for the counts that rise.
    changed.sort((a, b) => Number(counts[a] > old[a]) - Number(counts[b] > old[b]));
    return changed.reduce(
      (all, i) => withCount(network, all, node, states[i], counts[i]),
      findings,
    );
  };

  const objection = () => {
    if (fields.some((field) => !field.validity.valid))
      return "Not used: a count is a whole number, 0 or more.";
    const total = typed().reduce((sum, count) => sum + count, 0);
    if (total > node.repeat)
      return `Not used: they add up to ${withCommas(total)}, of only ${withCommas(node.repeat)}.`;
    if (holds(withTyped(session.findings))) return "";
    return typed().some((count) => count > MAX_EXPANDED_COPIES)
      ? `Not used: only ${withCommas(MAX_EXPANDED_COPIES)} can be named one by one.`
      : "Not used: other findings leave too few copies.";
  };

  const boxes = new Boxes(session, fields, () => countsIn(session.findings).map(String), objection);
  /** @type {{ before: Finding[], after: Case } | null} */
  let edit = null;
  const input = () => {
    const before = edit?.after === session.view.case ? edit.before : session.findings;
    // All the keys that are typed in one box are one step to undo.
    boxes.apply(objection() ? before : withTyped(before), before === session.findings);
    edit = { before, after: session.view.case };
  };
  const group = html(
    "fieldset",
    {},
    html("legend", {}, "How many were seen"),
    ...fields.map((field, state) => html("label", { class: "field" }, node.titles[state], field)),
  );
  set(group, { input, change: () => (edit = null) });
  return { element: html("div", {}, group, boxes.line), update: () => boxes.update() };
}
