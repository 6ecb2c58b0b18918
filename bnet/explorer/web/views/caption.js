// The text and bars on a node's card, in the graph and in the list.
//
// Python has the same logic in drawing/captions.py. Both are checked against
// tests/explorer/shared_vectors.json.

import { solutionIn } from "../diagram.js";
import { countOf, observedStates } from "../edits.js";
import { entriesOf, settledAt, unsettled } from "../entries.js";
import { awaitingDecisions } from "../findings.js";
import {
  decimal,
  formatProbability,
  formatSummary,
  formatUtility,
  percent,
  withCommas,
} from "../text.js";

/** @import { Entry } from "../entries.js" */

/**
 * @typedef {object} Row
 * @property {number | null} state null for the row that several states share
 * @property {string} label
 * @property {string} name for a screen reader
 * @property {number} value
 * @property {string} reading
 * @property {number | null} prior
 * @property {string} was the prior as text or, for an option, its expected utility
 * @property {boolean} pressed
 * @property {boolean} impossible
 * @property {number} count the number of copies observed in this state
 *
 * @typedef {"plain" | "observed" | "weighed" | "forced"} Mark
 * @typedef {{ mark: Mark, notes: string[], rows: Row[], curve?: Curve }} Caption
 */

const LISTED = 8; // the most values that a note names
const NOTE_COLUMNS = 48; // a longer note is cut short, since the bars show the rest

/**
 * Returns the belief about the node at this place, or null if there is no answer for it.
 * @param {Beliefs | Failure | null} answer
 * @param {number} place
 */
export function beliefIn(answer, place) {
  const found = answer && "nodes" in answer ? answer.nodes[place] : null;
  return found && "values" in found ? found : null;
}

/**
 * @param {Belief | null} belief
 * @param {number} accuracy
 */
function summaryNotes(belief, accuracy) {
  if (!belief?.summary) return [];
  const { mean, sd, lower, upper } = formatSummary(belief.summary, accuracy);
  if (!belief.summary.sd) return [`exactly ${mean}`];
  const atom = belief.atom
    ? [`${percent(belief.atom[1])} at exactly ${decimal(belief.atom[0])}`]
    : [];
  return [`mean ${mean}, sd ${sd}`, `95% in ${lower} to ${upper}`, ...atom];
}

/**
 * @param {Shown} shown
 * @param {number} place
 * @param {number} most rows, past which the least probable states share one
 * @returns {Caption}
 */
export function captionOf({ network, case: { findings }, answer, prior: priors }, place, most) {
  const node = network.nodes[place];
  const entries = entriesOf(network, findings, node);
  const [belief, prior] = [
    beliefIn(answer, place),
    findings.length && !node.isDecision ? beliefIn(priors, place) : null,
  ];
  const { mark, notes } = (node.groups ? stepNotes : findingNotes)(node, entries);
  if (node.previous.length) {
    const names = node.previous.map((each) => network.nodes[each].name);
    notes.unshift(`follows ${names.join(", ")} of the step before`);
  }
  if (node.placeholder) notes.unshift("not filled in yet");
  const index = node.isDecision ? network.decisions.findIndex((each) => each.place === place) : -1;
  const policy = solutionIn(answer)?.policies[index];
  if (policy && !entries.length)
    notes.push(policy.given.length ? policy.rule : `best: ${policy.rows[0][0]}`);
  const options = "nodes" in answer ? answer.decisions[index] : null;
  if (belief && node.paired.length && !node.groups && !notes.length)
    notes.push("the mean of its copies:");
  const refused = !belief && "nodes" in answer;
  notes.push(
    ...summaryNotes(belief, network.accuracy),
    ...(refused ? ["no answer: select it to see why"] : []),
  );
  if (node.curved || node.groups) return { mark, notes, rows: [], curve: belief?.curve };

  const own = entries.flatMap((entry) => entry.findings);
  const said = new Set(observedStates(own, node.name));
  for (const { name, kind, value } of own) if (kind === "do" && name === node.name) said.add(value);
  const free = unsettled(node, entries);
  const isOpen = (/** @type {number} */ state) =>
    free > 0 && (!own.length || node.repeat > 0 || said.has(node.states[state]));
  const total = (/** @type {Belief} */ { values }, /** @type {number[]} */ states) =>
    states.reduce((sum, state) => sum + values[state], 0);

  // A state that the best policies never lead to is not impossible: another choice may lead to it.
  const waits = network.decisions.length > 0 && waitsForChoice(network, findings, node);
  const rows = rowStates(node, belief, most).map((states) => {
    const state = states.length === 1 ? states[0] : null;
    const label = state === null ? `… ${withCommas(states.length)} more` : node.titles[state];
    const text = belief ? formatProbability(belief, states) : "?";
    const count =
      state !== null && node.repeat && own.length
        ? countOf(network, findings, node, node.states[state])
        : 0;
    // A quantity's bin may have a probability of 0 only because it is far out in a tail.
    const certain = state !== null && isOpen(state) && !(node.range && node.approximate) && !waits;
    const utility =
      options && "utilities" in options && state !== null
        ? `EU ${formatUtility(options.utilities[state], options.error)}`
        : "";
    return {
      state,
      label,
      name: `${node.label}: ${label}, ${belief ? text : "no answer"}`,
      value: belief ? total(belief, states) : 0,
      reading: brief(text),
      prior: prior && total(prior, states),
      was: prior ? `was ${brief(formatProbability(prior, states))}` : utility,
      pressed: count > 0 || (state !== null && said.has(node.states[state])),
      impossible: certain && belief?.values[state] === 0,
      count,
    };
  });
  return { mark, notes, rows };
}

/**
 * Shortens a rough probability, to fit the room that an accurate one takes.
 * @param {string} text
 */
function brief(text) {
  return text.replace("about ", "≈").replace("% to ", "–");
}

/**
 * Returns whether a node is a decision, or depends on one that has not been made.
 * @param {Network} network
 * @param {Finding[]} findings
 * @param {NetworkNode} node
 */
function waitsForChoice(network, findings, { name, isDecision, states }) {
  /** @type {Finding} */
  const tried = { name, kind: "is", value: states[0] };
  return isDecision || awaitingDecisions(network, [...findings, tried]).has(tried);
}

/**
 * Returns a chain's mark, and a note that counts the steps with each sort of finding.
 * @param {NetworkNode} node
 * @param {Entry[]} entries
 * @returns {{ mark: Mark, notes: string[] }}
 */
function stepNotes(node, entries) {
  const verbs = { forced: "set", observed: "observed", weighed: "weighed" };
  const marks = entries.map((entry) => findingNotes(node, [entry]).mark);
  const said = /** @type {Mark[]} */ (Object.keys(verbs)).filter((mark) => marks.includes(mark));
  const parts = said.map((mark) => {
    const count = marks.filter((each) => each === mark).length;
    return `${Object(verbs)[mark]} at ${withCommas(count)} step${count > 1 ? "s" : ""}`;
  });
  return { mark: said[0] ?? "plain", notes: parts.length ? [parts.join(", ")] : [] };
}

/**
 * Returns the states in each row. If there are too many, the least probable share the last row.
 * @param {NetworkNode} node
 * @param {Belief | null} belief
 * @param {number} most
 */
function rowStates(node, belief, most) {
  const states = [...node.states.keys()];
  if (states.length <= most) return states.map((state) => [state]);
  if (belief) states.sort((a, b) => belief.values[b] - belief.values[a]);
  const first = states.slice(0, most - 1).sort((a, b) => a - b);
  return [...first.map((state) => [state]), states.slice(most - 1)];
}

/**
 * Returns the mark of a node that is not a chain, and the notes that list its findings.
 * @param {NetworkNode} node
 * @param {Entry[]} entries
 * @returns {{ mark: Mark, notes: string[] }}
 */
function findingNotes(node, entries) {
  /** @type {Record<"set" | "observed", Map<string, number>>} */
  const seen = { set: new Map(), observed: new Map() };
  const soft = [];
  const free = unsettled(node, entries);
  for (const entry of entries) {
    for (const finding of entry.findings) {
      const value = settledAt(node, { ...entry, findings: [finding] });
      const text =
        value && ("state" in value ? node.titles[value.state] : decimal(value.number, 15));
      const counts = finding.kind === "do" ? seen.set : seen.observed;
      if (text === null) soft.push({ finding, count: entry.count });
      else counts.set(text, (counts.get(text) ?? 0) + entry.count);
    }
  }
  const notes = Object.entries(seen).flatMap(([verb, counts]) =>
    counts.size ? tallyNote(node, node.isDecision ? "chosen" : verb, counts) : [],
  );
  const copies = soft.reduce((sum, { count }) => sum + count, 0);
  if (copies && node.repeat)
    notes.push(`soft evidence on ${withCommas(copies)} ${copies > 1 ? "copies" : "copy"}`);
  else if (copies) notes.push(softNote(soft[0].finding));
  if (free > 0 && free < node.repeat) notes.push(`${withCommas(free)} not counted:`);
  if (seen.set.size) return { mark: "forced", notes };
  if (seen.observed.size) return { mark: "observed", notes };
  return { mark: copies ? "weighed" : "plain", notes };
}

/**
 * Returns a note such as "observed: 12 blue, 8 red", with as many values as fit.
 * @param {NetworkNode} node
 * @param {string} verb
 * @param {Map<string, number>} counts
 */
function tallyNote(node, verb, counts) {
  const isState = (/** @type {string} */ text) => node.titles.includes(text) && !node.range?.whole;
  if (counts.size > LISTED && ![...counts.keys()].some(isState))
    return `${verb}: ${withCommas([...counts.values()].reduce((a, b) => a + b))} numbers`;
  const parts = [...counts]
    .sort((a, b) => b[1] - a[1])
    .slice(0, LISTED)
    .map(([text, count]) => {
      if (isState(text)) return node.repeat ? `${withCommas(count)} ${text}` : text;
      return count > 1 ? `${text} (${withCommas(count)} times)` : text;
    });
  while (parts.join(", ").length > NOTE_COLUMNS) parts.pop();
  return parts.length
    ? `${verb}: ${[...parts, ...(parts.length < counts.size ? ["…"] : [])].join(", ")}`
    : verb;
}

/** @param {Finding} finding */
function softNote({ kind, value }) {
  if (kind === "is") return `${value.includes("..") ? "within" : "known:"} ${value}`;
  if (kind !== "any") return "soft evidence";
  const listed = value.join(", ");
  return listed.length <= NOTE_COLUMNS
    ? `one of: ${listed}`
    : `one of ${withCommas(value.length)} states`;
}

/**
 * The attributes of a row's button, which the stage reads when it is clicked.
 * @param {Row} row
 */
export function rowAttributes({ state, name, pressed, impossible, was }) {
  return {
    "data-action": state === null ? "select" : "toggle",
    "data-state": state,
    "aria-label": name,
    "aria-pressed": state === null ? null : String(pressed),
    "aria-description": [impossible && "impossible", was].filter(Boolean).join(", ") || null,
    "data-impossible": impossible,
  };
}

/**
 * The attributes of a repeated node's button that counts one more or one fewer in a state.
 * @param {NetworkNode} node
 * @param {Row} row
 * @param {number} step
 */
export function stepAttributes(node, { state, label, count }, step) {
  return {
    "data-action": step > 0 ? "more" : "fewer",
    "data-state": state,
    "aria-label": `One ${step > 0 ? "more" : "fewer"} ${label} for ${node.label}`,
    "aria-disabled": String(state === null || (step < 0 && !count)),
  };
}
