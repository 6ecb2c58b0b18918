// What bears on each decision, from the graph alone. See inference/decisions/relevance.py.

import { childrenOf, withDescendants } from "../diagram.js";
import { settledAt } from "../entries.js";

/** @import { Job, Variable } from "./run.js" */

/**
 * @typedef {Map<number, Variable[]>} Knowledge by the place of each open decision, in order
 * @typedef {{ decision: number, parents: Variable[], payoffs: number[] }} Stage
 */

/**
 * Whether every copy of a node is set, or it is a decision that is made.
 * @param {Job} job
 * @param {number} place
 */
function isCut({ variant, entries }, place) {
  const { isDecision, repeat } = variant.network.nodes[place];
  const forced = entries[place].filter(({ findings }) =>
    findings.some(({ kind }) => kind === "do" || isDecision),
  );
  return forced.reduce((sum, { count }) => sum + count, 0) === (repeat || 1);
}

/**
 * @param {Job} job
 * @param {number} place
 */
function isSettled({ variant, entries }, place) {
  const [node, [entry]] = [variant.network.nodes[place], entries[place]];
  const value = entry && !node.repeat && settledAt(node, entry);
  return Boolean(value && ("number" in value || !variant.program.nodes[place].hasCells));
}

/**
 * Some decisions, and the chance nodes that they can affect.
 * @param {Job} job
 * @param {number[]} decisions
 */
export function affected(job, decisions) {
  return withDescendants(job.variant.network, decisions, (place) => isCut(job, place));
}

/**
 * Returns what each open decision knows, including all that earlier decisions knew and chose.
 * Variables that the evidence already fixes are left out.
 * @param {Job} job
 * @returns {Knowledge}
 */
export function knowledgeOf(job) {
  const [known, found] = [new Set(), new Map()];
  for (const { place, knows } of job.variant.network.decisions) {
    for (const each of knows) known.add(each);
    const open = [...known].filter((each) => !isSettled(job, each));
    if (!job.entries[place].length)
      found.set(
        place,
        open.map((each) => ({ place: each, copy: 0 })),
      );
    known.add(place);
  }
  return found;
}

/**
 * Returns the open decisions in order, each with the payoffs that it can affect, and with only the
 * observations that can matter to those payoffs (the requisite ones).
 * @param {Job} job
 * @param {Knowledge} knowledge
 */
export function stagesOf(job, knowledge) {
  const { network, program } = job.variant;
  /** @type {Stage[]} */
  const later = [];
  const children = (/** @type {number} */ place) => [
    ...childrenOf(network)[place].filter((child) => !isCut(job, child)),
    ...later.flatMap(({ decision, parents }) =>
      parents.some((p) => p.place === place) ? decision : [],
    ),
  ];
  const sources = (/** @type {number} */ place) => [
    ...network.nodes[place].parents,
    ...network.nodes[place].previous,
    ...(later.find(({ decision }) => decision === place)?.parents.map((p) => p.place) ?? []),
  ];
  const isSeen = (/** @type {number} */ place) =>
    (program.truncated && program.nodes[place].hasCells) ||
    job.entries[place].some(({ findings }) => findings.some(({ kind }) => kind !== "do"));

  for (const [decision, variables] of [...knowledge].reverse()) {
    const reach = new Set([decision]);
    for (const place of reach) for (const child of children(place)) reach.add(child);
    const payoffs = network.payoffs.flatMap((each, i) =>
      each.sources.some((s) => reach.has(s)) ? i : [],
    );
    const known = new Set([decision, ...variables.map(({ place }) => place)]);

    // The Bayes-ball algorithm. A visit from a child is stored as `place`, and a visit from a
    // parent as `~place`, which is negative.
    const visits = new Set(payoffs.flatMap((i) => network.payoffs[i].sources));
    for (const visit of visits) {
      const place = visit < 0 ? ~visit : visit;
      const blocks = isSettled(job, place) || (known.has(place) && !network.nodes[place].repeat);
      const observed = blocks || known.has(place) || isSeen(place);
      if (!blocks) for (const child of children(place)) visits.add(~child);
      if ((visit < 0 ? observed : !blocks) && !isCut(job, place)) {
        for (const source of sources(place)) visits.add(source);
      }
    }
    const parents = variables.filter(({ place }) => visits.has(place) || visits.has(~place));
    later.unshift({ decision, parents, payoffs });
  }
  return later;
}

/**
 * Returns a decision's payoffs, the payoffs of any decision that shares one of them, and so on.
 * @param {number} decision
 * @param {Stage[]} stages
 */
export function linkedPayoffs(decision, stages) {
  const found = new Set(stages.flatMap((each) => (each.decision === decision ? each.payoffs : [])));
  for (const payoff of found) {
    for (const { payoffs } of stages)
      if (payoffs.includes(payoff)) payoffs.forEach((each) => found.add(each));
  }
  return [...found];
}

/**
 * Returns the stages that can affect any of these payoffs.
 * @param {number[]} payoffs
 * @param {Stage[]} stages
 */
export function stagesAffecting(payoffs, stages) {
  return stages.filter((stage) => stage.payoffs.some((each) => payoffs.includes(each)));
}
