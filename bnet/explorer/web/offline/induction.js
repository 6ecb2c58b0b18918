// The best policies, from the last decision back. See inference/decisions/induction.py.

/** @import { Factor } from "./plan.js" */
/** @import { Stage } from "./relevance.js" */
/** @import { Run } from "./run.js" */

/**
 * @typedef {Map<number, Factor>} Policies by the slot of each decision
 * @typedef {number[]} Moments the means of a payoff's gain, loss, square, 1 and boundless part
 */

const MOMENTS = 5;
const TIE = 1e-11; // options this close, as a share of their size, differ only by rounding

/**
 * Returns a payoff's moments for each combination of some slots' states, times the probability of
 * that combination. The last slot changes fastest.
 * @param {Run} run
 * @param {number} payoff
 * @param {number[]} slots
 * @param {Policies} policies
 * @returns {Promise<Moments[]>}
 */
async function momentsOf(run, payoff, slots, policies) {
  const { sources, isOwn } = run.job.variant.network.payoffs[payoff];
  const total = await run.total();
  /** @type {Moments[]} */
  const found = [];
  for (const [option, slot] of run.program.payoffs[payoff].entries()) {
    const own = isOwn ? run.slotOf({ place: sources[0], copy: 0 }) : -1;
    const only = isOwn ? [{ logs: policyTable([option], run.level.states[own]), axes: [own] }] : [];
    (await run.joint([...slots, slot], policies, only)).forEach((log, i) => {
      (found[Math.floor(i / MOMENTS)] ??= Array(MOMENTS).fill(0))[i % MOMENTS] += Math.exp(
        log - total,
      );
    });
  }
  return found;
}

/**
 * Returns the table, in logarithms, that gives each row's choice a probability of 1.
 * @param {number[]} choices
 * @param {number} options
 */
function policyTable(choices, options) {
  const logs = new Float64Array(choices.length * options).fill(-Infinity);
  choices.forEach((choice, row) => (logs[row * options + choice] = 0));
  return logs;
}

/**
 * Returns each stage's best choice in each of its situations, and the same as tables.
 * @param {Run} run
 * @param {Stage[]} stages
 */
export async function backwardInduction(run, stages) {
  const { program, level } = run;
  /** @type {Policies} */
  const policies = new Map();
  /** @type {number[][]} */
  const choices = [];
  for (const { decision, parents, payoffs } of stages.toReversed()) {
    const own = run.slotOf({ place: decision, copy: 0 });
    const [axes, options] = [[...parents.map((each) => run.slotOf(each)), own], level.states[own]];
    const utilities = new Float64Array(axes.reduce((n, axis) => n * level.states[axis], 1));
    const sizes = new Float64Array(utilities.length);
    for (const payoff of payoffs) {
      (await momentsOf(run, payoff, axes, policies)).forEach(([gain, loss], i) => {
        utilities[i] += gain - loss;
        sizes[i] += gain + loss;
      });
    }
    const byValue = axes.some((axis) => level.cells[axis]);
    const tie = program.levels.length > 1 && !byValue ? program.accuracy / 100 : TIE;
    const best = Array.from({ length: utilities.length / options }, (_, row) => {
      const [values, size] = [utilities, sizes].map((each) =>
        each.subarray(row * options, (row + 1) * options),
      );
      const top = values.indexOf(values.reduce((a, b) => Math.max(a, b)));
      return values.findIndex((value, i) => value + tie * (size[i] + size[top]) >= values[top]);
    });
    policies.set(own, { logs: policyTable(best, options), axes });
    choices.unshift(best);
  }
  return { policies, choices };
}

/**
 * Each payoff's moments under some policies: by option, if a decision is left to be weighed.
 * @param {Run} run
 * @param {number[]} payoffs
 * @param {Policies} policies
 * @param {number} [slot] of that decision
 */
export async function expectedMoments(run, payoffs, policies, slot) {
  const found = [];
  for (const payoff of payoffs) {
    const rows = await momentsOf(run, payoff, slot === undefined ? [] : [slot], policies);
    found.push(rows.map((moments) => moments.map((each) => each * rows.length)));
  }
  return found;
}
