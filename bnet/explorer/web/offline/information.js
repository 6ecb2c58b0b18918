// What observing a variable would give. Python's is in inference/tables/information.py.

import { entryAt, settledAt } from "../entries.js";
import { shownCopies } from "./beliefs.js";
import { sum } from "./shape.js";
import { ofState } from "./weights.js";

/** @import { Figures } from "./accuracy.js" */
/** @import { Job, Run, Variable } from "./run.js" */

const BITS = 10; // times the accuracy: what information is accurate to

/**
 * @param {Job} job
 * @param {number} [apart] the place of a node to leave out
 * @returns {Variable[]}
 */
export function candidatesOf(job, apart) {
  return job.variant.network.nodes.flatMap((node, place) => {
    const { counted } = job.variant.program.nodes[place];
    const isOpen = (/** @type {number} */ copy) => {
      const entry = entryAt(job.entries[place], copy);
      return !entry || !(counted || settledAt(node, entry));
    };
    const copies =
      place === apart || node.isDecision
        ? []
        : shownCopies(job, place).filter(([copy]) => isOpen(copy));
    return copies.map(([copy]) => ({ place, copy }));
  });
}

/**
 * For each candidate, the probability of each of its states together with each of some events.
 * @param {Run} run
 * @param {number[]} slots
 * @param {[slot: number, weights: Float64Array][]} events
 * @param {Variable} [focus]
 */
async function joints(run, slots, events, focus) {
  const { total } = await run.everything();
  /** @type {Float64Array[][]} */
  const found = slots.map(() => []);
  for (const event of events) {
    const { logs } = await run.solve(slots, focus, event);
    logs.forEach((own, i) => found[i].push(Float64Array.from(own, (log) => Math.exp(log - total))));
  }
  return found;
}

/**
 * The mutual information of each candidate and the target.
 * @param {Run} run
 * @param {Variable} target
 * @param {Variable[]} candidates
 * @returns {Promise<Figures[]>}
 */
export async function readMutualInformation(run, target, candidates) {
  const [site, slot] = [run.siteOf(target), run.slotOf(target)];
  const slots = candidates.map((each) => run.slotOf(each));
  const masses = await run.masses(target);
  const states = site.node.states
    .map((_, state) => ofState(site, state))
    .filter((weights) => sum(weights.map((weight, i) => weight * masses[i])) > 1e-15);
  const found = await joints(
    run,
    slots,
    states.map((weights) => [slot, weights]),
    target,
  );
  return found.map((rows, index) => {
    const columns = rows[0].map((_, i) => sum(rows.map((row) => row[i])));
    const parts = rows.map((row) => {
      const whole = Math.log2(sum(row));
      return sum(row.map((p, i) => p && p * (Math.log2(p / columns[i]) - whole)));
    });
    return {
      slots: [slot, slots[index]],
      values: [sum(parts)],
      allowed: [BITS * run.program.accuracy],
    };
  });
}
