// The questions about decisions. See inference/decisions/solver.py.

import { RELATIVE } from "./accuracy.js";
import { UNSURE, isApproximate } from "./beliefs.js";
import { backwardInduction, expectedMoments } from "./induction.js";
import { policyOf } from "./policy.js";
import { affected, knowledgeOf, linkedPayoffs, stagesAffecting, stagesOf } from "./relevance.js";
import { sum } from "./shape.js";

/** @import { Figures } from "./accuracy.js" */
/** @import { Moments } from "./induction.js" */
/** @import { Stage } from "./relevance.js" */
/** @import { Job, Run, Variable } from "./run.js" */

/** @typedef {Figures & { payoffs: number[], stages: Stage[] }} PayoffFigures */

/**
 * Returns the expected sum of some payoffs, and its allowed error, which is -1 if the sum may be
 * infinite.
 * @param {Run} run
 * @param {Moments[]} payoffs
 */
function sumOfPayoffs(run, payoffs) {
  const errors = payoffs.map(([gain, loss, square, , boundless]) => {
    const sd = Math.sqrt(Math.max(square - (gain - loss) ** 2, 0));
    const error =
      run.program.accuracy * Math.min(gain + loss, RELATIVE * sd) + 1e-9 * (gain + loss);
    return boundless > error ? -1 : error;
  });
  return {
    value: sum(payoffs.map(([gain, loss]) => gain - loss)),
    error: errors.includes(-1) ? -1 : sum(errors),
  };
}

/**
 * @param {Run} run
 * @param {number[]} payoffs
 * @param {Stage[]} stages
 * @param {{ value: number, error: number }[]} found
 * @returns {PayoffFigures}
 */
function payoffFigures(run, payoffs, stages, found) {
  const known = stages.flatMap(({ parents }) => parents.map((each) => run.slotOf(each)));
  return {
    slots: [...payoffs.flatMap((payoff) => run.program.payoffs[payoff]), ...known],
    values: found.map(({ value }) => value),
    allowed: found.map(({ error }) => error),
    payoffs,
    stages,
  };
}

/**
 * A decision is judged by all the payoffs, unless each decision is a question of its own.
 * @param {Job} job
 * @param {number} place
 * @param {Stage[]} stages
 */
function countedPayoffs({ variant: { network } }, place, stages) {
  return network.separate ? linkedPayoffs(place, stages) : [...network.payoffs.keys()];
}

/**
 * Returns each option's expected utility if it were chosen now. The decision must be open.
 * @param {Run} run
 * @param {number} place
 */
export async function readDecision(run, place) {
  const own = { place, copy: 0 };
  const others = [...knowledgeOf(run.job)].filter(([each]) => each !== place);
  const knowing = new Map([[place, /** @type {Variable[]} */ ([])]]);
  for (const [each, known] of others)
    knowing.set(each, [own, ...known.filter((v) => v.place !== place)]);
  const stages = stagesOf(run.job, knowing);
  const payoffs = countedPayoffs(run.job, place, stages);
  const rest = stagesAffecting(payoffs, stages.slice(1));
  const found = await expectedMoments(
    run,
    payoffs,
    (await backwardInduction(run, rest)).policies,
    run.slotOf(own),
  );
  const options = run.job.variant.network.nodes[place].states;
  return payoffFigures(
    run,
    payoffs,
    rest,
    options.map((_, i) =>
      sumOfPayoffs(
        run,
        found.map((rows) => rows[i]),
      ),
    ),
  );
}

/**
 * Each payoff's mean under the best policies, and those policies.
 * @param {Run} run
 */
export async function readSolution(run) {
  const { network } = run.job.variant;
  const { stages, policies, choices } = await run.strategy();
  const payoffs = [...network.payoffs.keys()];
  const found = await expectedMoments(run, payoffs, policies);
  const described = [];
  for (const { place } of network.decisions) {
    const [node, index] = [
      network.nodes[place],
      stages.findIndex(({ decision }) => decision === place),
    ];
    if (index < 0) {
      const made = node.states.indexOf(String(run.job.entries[place][0].findings[0].value));
      described.push(policyOf(node, [], [made]));
      continue;
    }
    const { parents } = stages[index];
    const logs = await run.joint(
      parents.map((each) => run.slotOf(each)),
      policies,
    );
    const arising = choices[index].map((choice, row) => (logs[row] > -Infinity ? choice : null));
    described.push(
      policyOf(
        node,
        parents.map((each) => network.nodes[each.place]),
        arising,
      ),
    );
  }
  return {
    ...payoffFigures(
      run,
      payoffs,
      stages,
      found.map((rows) => sumOfPayoffs(run, rows)),
    ),
    described,
  };
}

/**
 * Returns the candidates that neither this decision nor a later one can affect.
 * @param {Job} job
 * @param {number} place
 * @param {Variable[]} candidates
 */
export function observable(job, place, candidates) {
  const open = [...knowledgeOf(job).keys()];
  const late = affected(job, open.slice(open.indexOf(place)));
  return candidates.filter((each) => !late.has(each.place));
}

/**
 * Returns the expected utility that observing each candidate before an open decision would add.
 * @param {Run} run
 * @param {number} place
 * @param {Variable[]} candidates
 * @returns {Promise<Figures[]>}
 */
export async function readValueOfInformation(run, place, candidates) {
  const knowledge = knowledgeOf(run.job);
  const plain = stagesOf(run.job, knowledge);
  const payoffs = countedPayoffs(run.job, place, plain);
  /** @type {Map<string, { value: number, error: number }>} */
  const totals = new Map();
  const total = async (/** @type {Stage[]} */ stages) => {
    const key = JSON.stringify(stages);
    if (!totals.has(key)) {
      const { policies } = await backwardInduction(run, stagesAffecting(payoffs, stages));
      totals.set(key, sumOfPayoffs(run, (await expectedMoments(run, payoffs, policies)).flat()));
    }
    return /** @type {{ value: number, error: number }} */ (totals.get(key));
  };
  const found = [];
  for (const candidate of candidates) {
    const more = new Map(knowledge);
    for (const [each, known] of knowledge) {
      const isNew = !known.some((variable) => variable.place === candidate.place);
      if (each >= place && isNew) more.set(each, [...known, candidate]);
    }
    const informed = stagesOf(run.job, more);
    const [before, after] = [await total(plain), await total(informed)];
    const gain = after.value - before.value;
    const value = gain > 1e-11 * Math.abs(before.value) ? gain : 0;
    const error = Math.min(before.error, after.error) < 0 ? -1 : before.error + after.error;
    found.push(payoffFigures(run, payoffs, informed, [{ value, error }]));
  }
  return found;
}

/**
 * What each value is accurate to, or null if they are not sure.
 * @param {Job} job
 * @param {PayoffFigures & { sure: boolean }} found
 */
export function errorsOf(job, { payoffs, stages, allowed, sure }) {
  if (!sure || allowed.includes(-1)) return null;
  const places = [
    ...payoffs.flatMap((payoff) => job.variant.network.payoffs[payoff].sources),
    ...stages.flatMap(({ parents }) => parents.map(({ place }) => place)),
  ];
  return isApproximate(job, places) ? allowed : allowed.map(() => 0);
}

/**
 * @param {Job} job
 * @param {PayoffFigures & { sure: boolean }} found
 * @returns {Utilities | Refused}
 */
export function toUtilities(job, found) {
  const errors = errorsOf(job, found);
  return errors ? { utilities: found.values, error: Math.max(...errors) } : UNSURE;
}
