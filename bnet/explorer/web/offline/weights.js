// A finding as a weight for each state or cell of its variable's slot.

import { valueOf } from "../findings.js";
import { isClose, isWide, shares, sum } from "./shape.js";

/** The fixed cells cannot take this finding. */
export class Unsure extends Error {}

/**
 * A variable at one level. `shift` moves any number by so many of the finest cells.
 * @typedef {object} Site
 * @property {NetworkNode} node
 * @property {ProgramNode} own
 * @property {Grid | undefined} grid
 * @property {Grid | undefined} finest
 * @property {number} shift
 */

/**
 * @param {Site} site
 * @param {Finding} finding any but "counts"
 * @returns {Float64Array} for "do", a distribution
 */
export function weightsOf(site, finding) {
  const { node, own, grid } = site;
  if (finding.kind === "likelihood") return byState(site, finding.value);
  if (finding.kind === "any") {
    return byState(
      site,
      node.states.map((state) => Number(finding.value.includes(state))),
    );
  }
  const value = valueOf(node, String(finding.value));
  if (!value) throw new Unsure();
  if ("low" in value && own.hasPieces && !grid) throw new Unsure("Here, give a bin or a number.");
  const forced = finding.kind === "do";
  if (grid && "number" in value) return byNumber(site, grid, value.number, forced);
  if ("low" in value) return checked(shares(grid ?? /** @type {Cells} */ (own.bins), value), grid);
  const state = stateOf(own, value);
  if (own.bins && node.range?.continuous && "number" in value && !forced) {
    const { low, high } = own.bins; // of a uniform density, which is held as a table
    return ofState(site, state).map((weight) => weight / (high[state] - low[state]));
  }
  if (!grid || !forced || !own.bins) return ofState(site, state);
  const [low, high] = [own.bins.low[state], own.bins.high[state]];
  const inside = shares(grid, { low, high, closed: [true, true] });
  const spread = inside.map((share, i) => share * (grid.high[i] - grid.low[i]));
  const [total, width] = [sum(spread), high - low];
  if (!(Math.abs(total - width) <= 1e-9 * width)) throw new Unsure();
  return spread.map((part) => part / total);
}

/**
 * Returns the state that holds a value. A bin includes its lower edge, unless that value has a bin
 * of its own.
 * @param {ProgramNode} own
 * @param {{ state: number } | { number: number }} value
 */
export function stateOf({ bins }, value) {
  if ("state" in value) return value.state;
  const { low, high } = /** @type {Cells} */ (bins);
  const [least, most] = [
    low.reduce((a, b) => Math.min(a, b)),
    high.reduce((a, b) => Math.max(a, b)),
  ];
  const x = Math.min(Math.max(value.number, least), most);
  const atom = low.findIndex((start, i) => start === x && high[i] === x);
  if (atom >= 0) return atom;
  return low.findIndex((start, i) => start <= x && (x < high[i] || high[i] === most));
}

/**
 * With `outside: nearest`, moves a number beyond the range to the nearest end.
 * @param {NetworkNode} node
 * @param {number} number
 */
export function nearest({ range }, number) {
  if (!range?.nearest || !range.confined) return number;
  return Math.min(Math.max(number, range.low ?? -Infinity), range.high ?? Infinity);
}

/**
 * Returns the weights that select one state. An end bin also covers any values beyond it.
 * @param {Site} site
 * @param {number} state
 */
export function ofState({ node, own: { bins }, grid }, state) {
  if (!grid || !bins) return Float64Array.from(node.states, (_, index) => Number(index === state));
  const last = state === node.states.length - 1;
  const low = state || node.range?.confined ? bins.low[state] : -Infinity;
  const high = !last || node.range?.confined ? bins.high[state] : Infinity;
  return shares(grid, { low, high, closed: [true, last] });
}

/**
 * @param {Site} site
 * @param {number[]} weights
 */
function byState(site, weights) {
  if (!site.grid) return Float64Array.from(weights);
  const result = new Float64Array(site.grid.low.length);
  weights.forEach((weight, state) => {
    if (weight) ofState(site, state).forEach((share, i) => (result[i] += weight * share));
  });
  return checked(result, site.grid);
}

/**
 * @param {Float64Array} weights
 * @param {Grid | undefined} grid
 */
function checked(weights, grid) {
  const skipped = new Set(grid?.skipped);
  const unseen = skipped.size > 0 && weights.every((weight, i) => !weight || skipped.has(i));
  if (unseen) throw new Unsure();
  if (Number.isNaN(sum(weights))) {
    throw new Unsure(
      "The table does not say how a bin with no end divides: end the interval at an edge.",
    );
  }
  return weights;
}

/**
 * Returns the weights for a number, which is shared between the two nearest cells. An observed
 * number counts as its density or, on a node with a table, as the probability of its bin.
 * @param {Site} site
 * @param {Grid} grid
 * @param {number} given
 * @param {boolean} forced
 */
function byNumber(site, grid, given, forced) {
  const { own, finest = grid } = site;
  const { low, high } = grid;
  const bins = /** @type {Cells} */ (own.bins);
  const [number, state] = [nearest(site.node, given), stateOf(own, { number: given })];
  const weights = new Float64Array(low.length);
  const atom = low.findIndex((start, i) => start === high[i] && isClose(start, number));
  if (!forced && grid.skipped.includes(atom)) throw new Unsure();
  if (atom >= 0) return weights.fill(1, atom, atom + 1);

  // A table that reads its bin would jump at the bin's edges.
  const inBin = own.binSlots[0] === null ? null : ofState(site, state);
  const usable = [...low.keys()].filter((i) => low[i] < high[i] && (!inBin || inBin[i] > 0.5));
  const holds = (/** @type {Cells} */ cells, /** @type {number} */ i) =>
    cells.low[i] < cells.high[i] && cells.low[i] <= number && number <= cells.high[i];
  const home = usable.find((i) => holds(grid, i));
  if (home === undefined) {
    const beyond =
      (grid.open[0] && number < low[0]) || (grid.open[1] && number > high[low.length - 1]);
    if (forced || beyond) throw new Unsure();
    return weights;
  }
  if ((grid.open[0] && home === 0) || (grid.open[1] && home === low.length - 1)) throw new Unsure();

  const middle = (/** @type {number} */ i) => (low[i] + high[i]) / 2;
  const beside = [...finest.low.keys()].filter((i) => holds(finest, i));
  const fine = beside.at(site.shift > 0 ? -1 : 0) ?? 0;
  const step = isWide(finest, fine) ? finest.high[fine] - finest.low[fine] : 0;
  const point = number + site.shift * step;
  const after = usable.findIndex((i) => middle(i) >= point);
  const right = usable.at(after) ?? home;
  const left = after > 0 ? usable[after - 1] : right;
  const share = left === right ? 1 : (point - middle(left)) / (middle(right) - middle(left));
  weights[left] = 1 - share;
  weights[right] = share;
  if (forced) return weights;
  if (grid.skipped.some((i) => weights[i])) throw new Unsure();

  const scale = own.hasTable ? bins.high[state] - bins.low[state] : 1;
  return weights.map((weight, i) => weight && (weight * scale) / (high[i] - low[i]));
}
