// Working out a `value` or a condition whose inputs are all known, which cells would blur.

import { settledAt } from "../entries.js";
import { valueOf } from "../findings.js";
import { decimal } from "../text.js";
import { isClose, sum } from "./shape.js";
import { nearest } from "./weights.js";

/** @import { Entry } from "../entries.js" */

/**
 * Those of expressions/arrays.py that are common. Any other gives NaN, and is left to the cells.
 * @type {Record<string, (...args: number[]) => number>}
 */
const OPERATIONS = {
  "+": (...args) => (isClose(sum(args.slice(0, -1)), -args[args.length - 1]) ? 0 : sum(args)),
  "*": (...args) => args.reduce((a, b) => a * b),
  "^": Math.pow,
  neg: (x) => -x,
  inv: (x) => (x ? 1 / x : NaN),
  abs: Math.abs,
  positive: (x) => Math.max(x, 0),
  exp: Math.exp,
  log: Math.log,
  sqrt: Math.sqrt,
  min: Math.min,
  max: Math.max,
  if: (test, a, b) => (test === 1 ? a : test === 0 ? b : NaN),
};

/**
 * @param {Term} term
 * @param {(place: number) => number} input
 * @returns {number}
 */
function evaluate({ op, value, args: terms }, input) {
  if (op === "number") return Number(value);
  if (op === "input") return input(Number(value));
  const args = terms.map((term) => evaluate(term, input));
  if (Array.isArray(value)) {
    const [entries, sizes] = value;
    return entries[args.reduce((row, state, i) => row * sizes[i] + state, 0)] ?? NaN;
  }
  if (/^[<>=!]/.test(op)) {
    const sign = isClose(args[0], args[1]) ? "=" : args[0] < args[1] ? "<" : ">";
    return args.some(Number.isNaN) ? NaN : Number(op === "!=" ? sign !== "=" : op.includes(sign));
  }
  return value === null && op in OPERATIONS ? OPERATIONS[op](...args) : NaN;
}

/**
 * Adds an entry that sets each such node to its number or state.
 * @param {{ network: Network, program: Program }} variant
 * @param {Entry[][]} entries by node
 */
export function derive({ network, program }, entries) {
  const input = (/** @type {number} */ place) => {
    const node = network.nodes[place];
    const value = entries[place].length ? settledAt(node, entries[place][0]) : null;
    if (value && "number" in value) return nearest(node, value.number);
    return value && !node.range ? value.state : NaN;
  };
  for (const { place, terms } of program.formulas) {
    const node = network.nodes[place];
    const found = terms.map((term) => evaluate(term, input));
    const value = node.range ? decimal(found[0], 14) : node.states[found.indexOf(1)];
    if (entries[place].length || value === undefined || !valueOf(node, value)) continue;
    const findings = [{ name: node.name, kind: /** @type {const} */ ("do"), value }];
    entries[place] = [{ copy: 0, count: 1, findings, derived: true }];
  }
  return entries;
}
