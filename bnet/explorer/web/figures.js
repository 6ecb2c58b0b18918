// One variable's answer as labelled figures, for the headline and for a column of the comparison.

import { bestOf } from "./diagram.js";
import { formatProbability, formatSummary, formatUtilities } from "./text.js";

/** @typedef {{ label: string, text: string, share?: number, isBest?: boolean }} Figure */

/**
 * There are none if the variable has no answer.
 * @param {Network} network
 * @param {NetworkNode} node
 * @param {Posterior} found
 * @returns {Figure[]}
 */
export function figuresOf(network, node, found) {
  if ("utilities" in found) {
    const [texts, best] = [formatUtilities(found.utilities, found.error), bestOf(found)];
    return node.states.map((label, i) => ({ label, text: texts[i], isBest: best[i] }));
  }
  if (!("values" in found)) return [];
  if (found.states.length) {
    return found.states.map((label, i) => ({
      label,
      text: formatProbability(found, [i]),
      share: found.values[i],
    }));
  }
  const summary = found.summary ? formatSummary(found.summary, network.accuracy) : {};
  const labels = { lower: "95% from", upper: "95% to" };
  return Object.entries(summary).map(([key, text]) => ({
    label: Object(labels)[key] ?? key,
    text,
  }));
}
