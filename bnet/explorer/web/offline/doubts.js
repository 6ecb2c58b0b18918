// The effects of setting a node that the data does not determine. See explorer/causal_doubts.py.

/** @import { Job } from "./run.js" */

const UNCHECKED =
  "The data behind this network may not determine the effect of what is set, given the rest. " +
  "Serve the model with bnet explore to find out.";

/**
 * Returns the nodes that are set, or else those that have any other finding.
 * @param {Job} job
 * @param {boolean} isSet
 */
export function placesWith({ entries }, isSet) {
  return [...entries.keys()].filter((place) =>
    entries[place].some(({ findings }) => findings.some(({ kind }) => (kind === "do") === isSet)),
  );
}

/**
 * Returns the refusal of a question about the decisions, if it has one.
 * @param {Job} job
 */
export function doubtOfPayoffs(job) {
  const { payoffs, decisions } = job.variant.network;
  const known = decisions.flatMap(({ knows }) => knows);
  return causalDoubt(job, [...payoffs.flatMap(({ sources }) => sources), ...known]);
}

/**
 * Returns the refusal of a question about some nodes, if it has one.
 * @param {Job} job
 * @param {number[]} places
 * @returns {Refused | null}
 */
export function causalDoubt(job, places) {
  const { variant } = job;
  if (!Object.keys(variant.doubts).length) return null;
  const [set, seen] = [placesWith(job, true), placesWith(job, false)];
  const isAlone = set.length === 1 && !seen.length && places.length === 1;
  const isFixed = (/** @type {number} */ place) =>
    set.includes(place) && !variant.network.nodes[place].repeat;
  const open = places.filter((place) => !isFixed(place));
  for (const cause of set) {
    const doubts = variant.doubts[cause] ?? {};
    const reached = [...open, ...(open.length ? seen : [])].filter((place) => place in doubts);
    const reason = reached.map((place) => doubts[place]).find(Boolean);
    if (reason) return { refused: reason };
    if (reached.some((place) => !isAlone || doubts[place] === null)) return { refused: UNCHECKED };
  }
  return null;
}
