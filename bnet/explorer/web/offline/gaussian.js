// Exact answers for a block of linear Gaussian quantities. See inference/gaussian/page_program.py.
//
// In each case of the block's discrete parents, its quantities are their means plus a factor times
// independent standard normals. The factor has a row for each quantity.

import { Unsure } from "./weights.js";

/**
 * @typedef {{ number: number, isSet: boolean } | null} Known
 * @typedef {{ log: number, means: number[], sds: number[] }} Solved one case, given the findings
 */

// An sd that falls below this share of what it was has fallen to 0. That is to be expected only in
// a block with a value, so in any other it must be down at the rounding of one float.
const ROUNDING = { withValue: 1e-12, otherwise: 1e-15 };
const DETERMINED =
  "In some case, one of these numbers follows from the rest, so it has no density. Take it back, " +
  "or serve the model with bnet explore.";

/**
 * Returns each case's normals, and the logarithm of the density of the observed numbers in it.
 * @param {Block} block
 * @param {Known[]} known for each equation
 * @returns {Solved[]}
 */
export function solveBlock({ equations }, known) {
  const values = known.map((own, i) => own && toScale(own.number, equations[i].inLogs));
  const cases = equations[0].numbers.length / (2 + equations[0].inputs.length);
  return Array.from({ length: cases }, (_, index) => {
    const means = equations.map(() => 0);
    const factor = equations.map(() => new Float64Array(equations.length));
    equations.forEach(({ inputs, numbers }, i) => {
      if (known[i]?.isSet) return void (means[i] = Number(values[i]));
      const width = 2 + inputs.length;
      const [intercept, sd, ...slopes] = numbers.subarray(index * width, (index + 1) * width);
      [means[i], factor[i][i]] = [intercept, sd];
      inputs.forEach((input, j) => {
        means[i] += slopes[j] * means[input];
        addTimes(factor[i], slopes[j], factor[input]);
      });
    });
    const hasValue = factor.some((row, i) => !row[i] && !known[i]?.isSet);
    const rounding = hasValue ? ROUNDING.withValue : ROUNDING.otherwise;
    const least = factor.map((row) => rounding * Math.sqrt(dot(row, row)));
    const sdOf = (/** @type {number} */ i) => {
      const sd = Math.sqrt(dot(factor[i], factor[i]));
      return sd > least[i] ? sd : 0;
    };
    let log = 0;
    // An observation takes the direction of its own row out of every row.
    for (const [i, value] of values.entries()) {
      if (value === null || known[i]?.isSet) continue;
      if (!sdOf(i)) throw new Unsure(DETERMINED);
      const [along, variance, gap] = [factor[i].slice(), sdOf(i) ** 2, value - means[i]];
      log -= (gap ** 2 / variance + Math.log(2 * Math.PI * variance)) / 2;
      if (equations[i].inLogs) log -= value;
      factor.forEach((row, j) => {
        const gain = dot(row, along) / variance;
        means[j] += gain * gap;
        addTimes(row, -gain, along);
      });
    }
    return { log, means, sds: means.map((_, i) => sdOf(i)) };
  });
}

/**
 * @param {number} number
 * @param {boolean} inLogs
 */
function toScale(number, inLogs) {
  if (inLogs && number <= 0) throw new Unsure("A lognormal quantity is always above 0.");
  return inLogs ? Math.log(number) : number;
}

/**
 * @param {Float64Array} one
 * @param {Float64Array} other
 */
function dot(one, other) {
  let total = 0;
  for (let i = 0; i < one.length; i += 1) total += one[i] * other[i];
  return total;
}

/**
 * @param {Float64Array} row which is changed
 * @param {number} times
 * @param {Float64Array} other
 */
function addTimes(row, times, other) {
  for (let i = 0; times && i < row.length; i += 1) row[i] += times * other[i];
}
