// The findings on a node, copy by copy.

import { findingsOn, locate, valueOf } from "./findings.js";

/**
 * Returns the findings on a node's copies as entries. An entry is a run of `count` copies, starting
 * at `copy`, that share the same findings.
 * @typedef {{ copy: number, count: number, findings: Finding[], derived?: true }} Entry
 * @param {Network} network
 * @param {Finding[]} findings
 * @param {NetworkNode} node
 * @returns {Entry[]} with copies from 0, and no finding of kind "counts"
 */
export function entriesOf(network, findings, node) {
  /** @type {Map<number, Entry>} */
  const entries = new Map();
  for (const finding of findingsOn(network, findings, node)) {
    const number = locate(network, finding.name)?.copy ?? 0;
    let copy = Math.max(number - 1, 0);
    if (finding.kind === "counts") {
      for (const [value, count] of finding.value) {
        entries.set(copy, { copy, count, findings: [{ name: finding.name, kind: "is", value }] });
        copy += count;
      }
    } else {
      const count = number ? 1 : node.repeat || 1;
      entries.set(copy, {
        copy,
        count,
        findings: [...(entries.get(copy)?.findings ?? []), finding],
      });
    }
  }
  return [...entries.values()].sort((a, b) => a.copy - b.copy);
}

/**
 * Returns the one state or number that an entry fixes its copies at, or null if it fixes none.
 * @param {NetworkNode} node
 * @param {Entry} entry
 */
export function settledAt(node, { findings }) {
  const finding =
    findings.find(({ kind }) => kind === "do") ?? findings.find((f) => f.kind === "is");
  const value = finding && valueOf(node, String(finding.value));
  return value && !("low" in value) ? value : null;
}

/**
 * @param {Entry[]} entries
 * @param {number} copy from 0
 */
export function entryAt(entries, copy) {
  return entries.find((each) => each.copy <= copy && copy < each.copy + each.count);
}

/**
 * How many of a node's copies are not settled at one state or number.
 * @param {NetworkNode} node
 * @param {Entry[]} entries
 */
export function unsettled(node, entries) {
  const settled = entries.filter((entry) => settledAt(node, entry));
  return settled.reduce((left, { count }) => left - count, node.repeat || 1);
}

/**
 * Returns the last copy that has no finding, counting from 0, or -1 if they all have one.
 * @param {NetworkNode} node
 * @param {Entry[]} entries
 */
export function freeCopy(node, entries) {
  let copy = (node.repeat || 1) - 1;
  for (const entry of entries.toReversed()) {
    if (entry.copy + entry.count > copy) copy = entry.copy - 1;
  }
  return copy;
}

/**
 * @param {NetworkNode} node
 * @param {number} copy from 0
 */
export function variableName(node, copy) {
  return node.repeat ? `${node.name}_${copy + 1}` : node.name;
}
