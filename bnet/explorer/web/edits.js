// The changes that a user can make to the findings. Each gives a new list.

import { entriesOf, entryAt, variableName } from "./entries.js";
import { findingsOn, locate } from "./findings.js";

export const MAX_EXPANDED_COPIES = 1000; // the most copies that each get a finding of their own

/**
 * Returns the findings with those on one name replaced by this finding, or removed if it is null.
 * If the name is one copy, a finding on its whole node is first expanded into one for each copy.
 * @param {Network} network
 * @param {Finding[]} findings
 * @param {string} name
 * @param {Finding | null} finding
 */
export function replaced(network, findings, name, finding) {
  const found = locate(network, name);
  if (!found) return findings;
  const own = findingsOn(network, findings, found.node);
  let kept = findings.filter((each) => !own.includes(each));
  if (found.copy) kept = [...kept, ...expandToCopies(network, own, found.node)];
  kept = kept.filter((each) => each.name !== name);
  const place = findings.findIndex((each) => each.name === name);
  return finding ? kept.toSpliced(place < 0 ? kept.length : place, 0, finding) : kept;
}

/**
 * Returns a repeated node's findings as one for each copy, or none if there would be too many.
 * @param {Network} network
 * @param {Finding[]} findings
 * @param {NetworkNode} node
 */
function expandToCopies(network, findings, node) {
  const entries = entriesOf(network, findings, node);
  if (entries.some(({ count }) => count > MAX_EXPANDED_COPIES)) return [];
  return entries.flatMap(({ copy, count, findings: own }) =>
    Array.from({ length: count }, (_, i) =>
      own.map((finding) => ({ ...finding, name: variableName(node, copy + i) })),
    ).flat(),
  );
}

/**
 * Returns the findings on a name. For one copy, they may come from a finding on its whole node.
 * @param {Network} network
 * @param {Finding[]} findings
 * @param {string} name
 */
export function findingsFor(network, findings, name) {
  const found = locate(network, name);
  if (!found?.copy) return findings.filter((finding) => finding.name === name);
  const entry = entryAt(entriesOf(network, findings, found.node), found.copy - 1);
  return (entry?.findings ?? []).map((finding) => ({ ...finding, name }));
}

/**
 * The states that a variable is observed to be among.
 * @param {Finding[]} findings
 * @param {string} name
 */
export function observedStates(findings, name) {
  const own = findings.filter((finding) => finding.name === name);
  return own.flatMap(({ kind, value }) => (kind === "is" || kind === "any" ? value : []));
}

/**
 * Returns the findings with a variable observed to be among these states. Giving none of its
 * states, or all of them, removes the finding.
 * @param {Network} network
 * @param {Finding[]} findings
 * @param {string} name
 * @param {string[]} states
 */
export function withStates(network, findings, name, states) {
  const all = locate(network, name)?.node.states ?? [];
  const value = all.filter((state) => states.includes(state));
  if (value.length === 1)
    return replaced(network, findings, name, { name, kind: "is", value: value[0] });
  const telling = value.length > 0 && value.length < all.length;
  return replaced(network, findings, name, telling ? { name, kind: "any", value } : null);
}

/**
 * How many copies are observed to have this value.
 * @param {Network} network
 * @param {Finding[]} findings
 * @param {NetworkNode} node
 * @param {string} value
 */
export function countOf(network, findings, node, value) {
  return entriesOf(network, findings, node)
    .filter((entry) => entry.findings.some((each) => each.kind === "is" && each.value === value))
    .reduce((sum, entry) => sum + entry.count, 0);
}

/**
 * Returns the findings with this many copies observed to have a value, or as many as are free.
 * @param {Network} network
 * @param {Finding[]} findings
 * @param {NetworkNode} node
 * @param {string} value
 * @param {number} count
 * @returns {Finding[]}
 */
export function withCount(network, findings, node, value, count) {
  const { name, repeat } = node;
  const own = findingsOn(network, findings, node);
  if (!node.paired.length && own.every((finding) => finding.name === name)) {
    const counts = new Map(
      own.flatMap((finding) => (finding.kind === "counts" ? finding.value : [])),
    );
    const others = [...counts].reduce((sum, [text, n]) => sum + (text === value ? 0 : n), 0);
    counts.set(value, Math.min(count, repeat - others));
    const kept = [...counts].filter(([, n]) => n > 0);
    return replaced(
      network,
      findings,
      name,
      kept.length ? { name, kind: "counts", value: kept } : null,
    );
  }
  // It matters which copy is which, so each is named, in order.
  let left = Math.min(count, MAX_EXPANDED_COPIES);
  const result = findings.filter(
    (finding) =>
      finding.name !== name &&
      !(own.includes(finding) && finding.kind === "is" && finding.value === value && left-- <= 0),
  );
  const taken = new Set(result.map((finding) => finding.name));
  for (let copy = 0; copy < repeat && left > 0; copy += 1) {
    if (taken.has(variableName(node, copy))) continue;
    result.push({ name: variableName(node, copy), kind: "is", value });
    left -= 1;
  }
  return result;
}

/**
 * Returns the findings after a click on a state: "is" observes it, "any" adds it to the observed
 * states, and "do" sets it. A second click undoes the first.
 * @param {Network} network
 * @param {Finding[]} findings
 * @param {NetworkNode} node
 * @param {string} value
 * @param {"is" | "any" | "do"} kind
 * @param {string} name the node's, or that of one of its steps
 */
export function toggled(network, findings, node, value, kind, name) {
  const forced = findings.some((f) => f.name === name && f.kind === "do" && f.value === value);
  if (forced || kind === "do") {
    return replaced(network, findings, name, forced ? null : { name, kind: "do", value });
  }
  if (node.repeat && name === node.name) {
    return withCount(
      network,
      findings,
      node,
      value,
      countOf(network, findings, node, value) ? 0 : 1,
    );
  }
  const states = observedStates(findings, name);
  if (states.includes(value)) {
    return withStates(
      network,
      findings,
      name,
      states.filter((state) => state !== value),
    );
  }
  return withStates(network, findings, name, kind === "any" ? [...states, value] : [value]);
}
