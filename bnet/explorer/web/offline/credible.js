// Credible intervals, from draws of the fitted tables. Python's are in analysis/uncertainty.py.

import { Run } from "./run.js";
import { sum } from "./shape.js";

/** @import { Job, Variable } from "./run.js" */

const DRAWS = 2000;

/**
 * Returns the 95% credible interval of the probability of each of a variable's states.
 * @param {Job} job
 * @param {Variable} variable
 * @returns {Promise<Credible>}
 */
export async function credibleIntervals(job, variable) {
  const { program, counts } = job.variant;
  const [level, random] = [program.levels[0], seededRandom()];
  /** @type {Float64Array[]} */
  const draws = [];
  while (draws.length < DRAWS) {
    const tables = [...level.tables];
    for (const { places, alphas } of counts) {
      const slots = places.map((place) => program.nodes[place].slots[0]);
      // Each row of gamma draws, once it is divided by its sum, is a draw from its Dirichlet.
      const logs = Float64Array.from(alphas, (alpha) => logOfGammaDraw(alpha, random));
      for (let start = 0, width = level.states[slots[0]]; start < logs.length; start += width) {
        const row = logs.subarray(start, start + width);
        const most = Math.max(...row);
        const total = most + Math.log(sum(row.map((log) => Math.exp(log - most))));
        row.forEach((log, i) => (row[i] = log - total));
      }
      for (const slot of slots) tables[slot] = logs;
    }
    draws.push(await new Run(job, { ...level, tables }, 0).masses(variable));
  }
  const sorted = [...draws[0]].map((_, i) => Float64Array.from(draws, (each) => each[i]).sort());
  return { intervals: sorted.map((own) => [own[0.025 * DRAWS], own[0.975 * DRAWS - 1]]) };
}

/** Uniform numbers from Lehmer's generator, so that a question always gets the same interval. */
function seededRandom() {
  let state = 20_260_101;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/**
 * By the method of Marsaglia and Tsang (2000). It is a logarithm, since a draw may be tiny.
 * @param {number} shape
 * @param {() => number} random
 * @returns {number}
 */
function logOfGammaDraw(shape, random) {
  if (shape < 1) return logOfGammaDraw(shape + 1, random) + Math.log(random()) / shape;
  for (const d = shape - 1 / 3; ;) {
    const normal = Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
    const cube = (1 + normal / Math.sqrt(9 * d)) ** 3;
    const bound = normal ** 2 / 2 + d * (1 - cube + Math.log(cube));
    if (cube > 0 && Math.log(random()) < bound) return Math.log(d * cube);
  }
}
