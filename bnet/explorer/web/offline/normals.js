// A quantity whose distribution, or that of its logarithm, is a mixture of normals.

import { isClose, mixture, shapeOf, sum } from "./shape.js";

/** @typedef {{ weight: number, mean: number, sd: number }} Normal with an sd of 0, an atom */

const CELLS = 400; // of the histogram from which a curve is drawn
const TAIL = 1e-6; // the probability that is left out of that histogram, at each end

/**
 * The probability that a standard normal is below z. It keeps its digits far out in the lower tail.
 * @param {number} z
 * @returns {number}
 */
function below(z) {
  if (z > 0) return 1 - below(-z);
  const density = Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
  let part = 0;
  if (z > -3) {
    for (let k = 30; k > 0; k -= 1) part = ((1 + part) * z * z) / (2 * k + 1); // Taylor's series
    return 0.5 + density * z * (1 + part);
  }
  for (let k = 40; k > 0; k -= 1) part = k / (part - z); // Laplace's continued fraction
  return density / (part - z);
}

/**
 * The probability from one point up to another, on the normals' own scale.
 * @param {Normal[]} normals
 * @param {number} low
 * @param {number} high
 */
function between(normals, low, high) {
  const each = normals.map(({ weight, mean, sd }) => {
    const hasReached = (/** @type {number} */ edge) => mean >= edge || isClose(mean, edge);
    if (!sd) return hasReached(low) && !hasReached(high) ? weight : 0;
    const [from, to] = [(low - mean) / sd, (high - mean) / sd];
    const mass = from > 0 ? below(-from) - below(-to) : below(to) - below(from);
    return Math.max(weight * mass, low < high ? 1e-300 : 0);
  });
  return sum(each);
}

/**
 * Finds a quantile by bisection, on the normals' own scale.
 * @param {Normal[]} normals
 * @param {number} share
 */
function quantileOf(normals, share) {
  let low = Math.min(...normals.map(({ mean, sd }) => mean - 6 * sd));
  let high = Math.max(...normals.map(({ mean, sd }) => mean + 6 * sd));
  const aim = share * sum(normals.map(({ weight }) => weight));
  for (let step = 0; step < 52; step += 1) {
    const middle = (low + high) / 2;
    if (between(normals, -Infinity, middle) < aim) low = middle;
    else high = middle;
  }
  return low;
}

/**
 * Returns the probability of each bin and of none, the summary, and a shape to be drawn.
 * @param {Normal[]} normals
 * @param {boolean} inLogs
 * @param {Cells} bins
 */
export function readNormals(normals, inLogs, bins) {
  const toScale = (/** @type {number} */ x) => (inLogs ? Math.log(Math.max(x, 0)) : x);
  const fromScale = (/** @type {number} */ x) => (inLogs ? Math.exp(x) : x);
  const edges = [...bins.low, bins.high[bins.high.length - 1]].map(toScale);
  const outside = 1 - between(normals, edges[0], edges[edges.length - 1]);
  const ends = edges.with(0, -Infinity).with(-1, Infinity); // an end bin takes what is beyond it
  const values = ends.slice(1).map((high, i) => between(normals, ends[i], high));

  const moments = normals.map(({ weight, mean, sd }) => {
    const own = fromScale(inLogs ? mean + sd ** 2 / 2 : mean);
    return { weight, own, variance: inLogs ? Math.expm1(sd ** 2) * own ** 2 : sd ** 2 };
  });
  const mean = sum(moments.map(({ weight, own }) => weight * own));
  const sd = Math.sqrt(sum(moments.map((m) => m.weight * (m.variance + (m.own - mean) ** 2))));
  const [lower, median, upper] = [0.025, 0.5, 0.975].map((p) => fromScale(quantileOf(normals, p)));
  const isCertain = normals.every((each) => !each.sd && isClose(each.mean, normals[0].mean));
  const summary = { mean, sd: isCertain ? 0 : sd, lower, median, upper };

  const [spread, atoms] = [normals.filter((n) => n.sd), normals.filter((n) => !n.sd)];
  const shapes = atoms.map(({ mean: at }) => shapeOf([[fromScale(at), fromScale(at), 1]], false));
  if (spread.length) {
    const [low, high] = [TAIL, 1 - TAIL].map((share) => quantileOf(spread, share));
    const edge = (/** @type {number} */ i) => low + ((high - low) * i) / CELLS;
    /** @type {[number, number, number][]} */
    const cells = Array.from({ length: CELLS }, (_, i) => [
      fromScale(edge(i)),
      fromScale(edge(i + 1)),
      between(spread, edge(i), edge(i + 1)),
    ]);
    shapes.push(shapeOf(cells, false)); // whose masses already have their weights
  }
  const weights = shapes.map((_, i) => atoms[i]?.weight ?? 1);
  return { values, outside, summary, shape: mixture(shapes, weights) };
}
