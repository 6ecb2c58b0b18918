// The expected utilities of a decision's options.

import { RELATIVE } from "./accuracy.js";
import { UNSURE, isApproximate } from "./beliefs.js";

/** @import { Reading, Settled } from "./beliefs.js" */
/** @import { Job, Run } from "./run.js" */

/**
 * Each option's expected utility.
 * @param {Run} run
 * @param {number[]} slots
 * @returns {Promise<Reading>}
 */
export async function readDecision(run, slots) {
  const { total } = await run.everything();
  const [values, allowed] = [/** @type {number[]} */ ([]), /** @type {number[]} */ ([])];
  for (const slot of slots) {
    const { logs } = await run.solve([slot], undefined, [slot, new Float64Array(5).fill(1)]);
    const [gain, loss, square, , boundless] = [...logs[0]].map((log) => Math.exp(log - total));
    const sd = Math.sqrt(Math.max(square - (gain - loss) ** 2, 0));
    const error =
      run.program.accuracy * Math.min(gain + loss, RELATIVE * sd) + 1e-9 * (gain + loss);
    values.push(gain - loss);
    allowed.push(boundless > error ? -1 : error);
  }
  return { slots, values, allowed };
}

/**
 * @param {Job} job
 * @param {Settled} reading
 * @returns {Utilities | Refused}
 */
export function toUtilities(job, { slots, values, allowed, sure }) {
  if (!sure || allowed.includes(-1)) return UNSURE;
  const { levels, nodes } = job.variant.program;
  const read = new Set(slots.flatMap((slot) => levels[0].parents[slot]));
  const places = nodes.flatMap((own, place) =>
    [...own.slots, ...own.binSlots].some((slot) => slot !== null && read.has(slot)) ? place : [],
  );
  const stepped = [...read].some((slot) => levels[0].cells[slot]);
  return {
    utilities: values,
    error: stepped || isApproximate(job, places) ? Math.max(...allowed) : 0,
  };
}
