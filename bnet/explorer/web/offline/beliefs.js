// The posterior of a node, and the probability of the evidence. See drawing/beliefs.py.

import { entryAt, freeCopy, settledAt } from "../entries.js";
import { valueOf } from "../findings.js";
import { RAREST } from "../text.js";
import { RELATIVE, tolerance } from "./accuracy.js";
import { makeCurve } from "./curve.js";
import { readNormals } from "./normals.js";
import { Run } from "./run.js";
import {
  largestAtom,
  mixture,
  quantile,
  shapeOf,
  shares,
  sum,
  summarise,
  unevenness,
  varianceByCell,
} from "./shape.js";
import { ofState, stateOf } from "./weights.js";

/** @import { Figures } from "./accuracy.js" */
/** @import { Job, Variable } from "./run.js" */
/** @import { Site } from "./weights.js" */

/**
 * @typedef {[copy: number, count: number][]} Copies
 * @typedef {Figures & { shape?: Shape, inTime?: boolean, open?: boolean[], roughest?: number }} Reading
 * @typedef {Reading & { sure: boolean, errors: number[] }} Settled
 */

const SMALLEST_EXACT = 1e-252; // smaller exact probabilities are shown as less than this
const SPREAD = 15; // times the accuracy: the share of the sd that a summary's figures are within
// A rough answer is withheld if it could be off by more than this.
const ROUGHEST = { probability: 0.03, step: 0.005, sds: 0.25 };

/** @type {Refused} */
export const UNSURE = {
  refused:
    "With this evidence, the page's fixed cells are too coarse for an accurate answer. " +
    "Serve the model with bnet explore to get one.",
};

/**
 * The copies whose mean a card shows: the unobserved ones, if there are any. A chain shows all.
 * @param {Job} job
 * @param {number} place
 * @returns {Copies}
 */
export function shownCopies({ variant, entries: all }, place) {
  const [node, entries] = [variant.network.nodes[place], all[place]];
  const isSettled = (/** @type {number} */ copy) => {
    const entry = entryAt(entries, copy);
    return entry && settledAt(node, entry);
  };
  const { counted, slots } = variant.program.nodes[place];
  /** @type {Copies} */
  const copies = counted
    ? entries.map(({ copy, count }) => [copy, count])
    : slots.map((_, copy) => [copy, 1]);
  const rest = node.repeat - sum(copies.map(([, count]) => count));
  if (counted && rest) copies.push([freeCopy(node, entries), rest]);
  const open = copies.filter(([copy]) => !isSettled(copy));
  return open.length && !node.groups ? open : copies;
}

/**
 * Returns two sets of figures: the probabilities of a node's states, and any summary.
 * @param {Run} run
 * @param {number} place
 * @param {Copies} copies
 * @returns {Promise<Reading[]>}
 */
export async function readNode(run, place, copies) {
  const node = run.job.variant.network.nodes[place];
  if (node.groups && copies.length === node.repeat) return readSteps(run, place, node.groups);
  const total = sum(copies.map(([, count]) => count));
  const weights = copies.map(([, count]) => count / total);
  /** @type {Awaited<ReturnType<typeof readVariable>>[]} */
  const parts = [];
  for (const [copy] of copies) parts.push(await readVariable(run, { place, copy }));
  const given = parts.every((part) => part.given);
  const slots = given ? [] : copies.map(([copy]) => run.slotOf({ place, copy }));
  const values = parts[0].values.map((_, state) =>
    sum(parts.map((p, i) => p.values[state] * weights[i])),
  );
  const allowed = values.map((value) => tolerance(value, run.program.accuracy, node.relative));
  if (parts.some((part) => part.outside > run.program.accuracy)) allowed.fill(-1);
  const shapes = parts.flatMap((part) => part.shape ?? []);
  const shape = shapes.length === parts.length ? mixture(shapes, weights) : undefined;
  const open = values.map((_, state) => parts.some((part) => part.open[state]));
  const states = { slots, values, allowed, shape, open };
  // Past the ends of a table's range, or in an observed bin, a mean would be only the bins'.
  const binned = node.range?.nearest && run.program.nodes[place].hasTable;
  const derived = run.job.entries[place][0]?.derived;
  if (!shape || (given && !derived) || binned)
    return [states, { slots: [], values: [], allowed: [] }];

  const summary = (parts.length === 1 && parts[0].summary) || summarise(shape);
  const error = SPREAD * run.program.accuracy * summary.sd + 1e-11 * Math.abs(summary.mean);
  // Where there is next to no probability, a quantile may lie anywhere in the gap.
  const gaps = [0.025, 0.5, 0.975].map((share) => {
    const slack = 2 * run.program.accuracy * Math.min(share, 1 - share);
    return quantile(shape, share + slack) - quantile(shape, share - slack);
  });
  const limits = [0, 0, ...gaps].map((gap) =>
    parts.some((part) => part.heavy) ? -1 : error + gap,
  );
  // A quantity that the findings pin to one number has no sd, so its error is set beside its bins.
  const { low, high } = /** @type {Cells} */ (run.program.nodes[place].bins);
  const narrowest = low.reduce((least, edge, i) => Math.min(least, high[i] - edge), Infinity);
  const roughest = Math.max(ROUGHEST.sds * summary.sd, Number.isFinite(narrowest) ? narrowest : 0);
  const { lower, median, upper } = summary;
  const hasCells = run.program.refined.includes(slots[0]);
  const floors = [
    0,
    0,
    ...[lower, median, upper].map((x) => (hasCells ? unevenness(shape, x) : 0)),
  ];
  return [states, { slots, values: Object.values(summary), allowed: limits, floors, roughest }];
}

/**
 * As `readNode`, with the probability of each group at each step in turn.
 * @param {Run} run
 * @param {number} place
 * @param {{ states: number[] }[]} groups
 * @returns {Promise<Reading[]>}
 */
async function readSteps(run, place, groups) {
  const { repeat, relative } = run.job.variant.network.nodes[place];
  /** @type {Reading & { open: boolean[] }} */
  const reading = { slots: [], values: [], allowed: [], inTime: true, open: [] };
  for (let copy = 0; copy < repeat; copy += 1) {
    const { given, values, outside, open } = await readVariable(run, { place, copy }, true);
    if (!given) reading.slots.push(run.slotOf({ place, copy }));
    for (const { states } of groups) {
      const value = sum(states.map((state) => values[state]));
      const allowed = tolerance(value, run.program.accuracy, relative);
      reading.values.push(value);
      reading.open.push(states.some((state) => open[state]));
      reading.allowed.push(outside > run.program.accuracy ? -1 : allowed);
    }
  }
  return [reading, { slots: [], values: [], allowed: [] }];
}

/**
 * @param {Run} run
 * @param {Variable} variable
 * @param {boolean} binned whether even a node with a curve is wanted by bin
 */
async function readVariable(run, variable, binned = false) {
  const site = run.siteOf(variable);
  const curved = site.node.curved && !binned;
  const { node, own, grid } = site;
  const entry = run.entryOf(variable);
  const [value, number] = entry
    ? [settledAt(node, entry), run.numberOf(variable, entry)]
    : [null, null];
  const found = {
    given: value !== null,
    open: curved || value ? [] : openStates(site, entry?.findings ?? []),
    values: /** @type {number[]} */ ([]),
    shape: /** @type {Shape | null} */ (null),
    summary: /** @type {Summary | null} */ (null),
    outside: 0,
    heavy: false,
  };
  if (value && !curved)
    found.values = [...ofState({ ...site, grid: undefined }, stateOf(own, value))];
  if (number !== null) found.shape = shapeOf([[number, number, 1]], false);
  if (number !== null || (value && !curved)) return found;
  if (own.isGaussian && own.bins) {
    const { normals, inLogs } = await run.normals(variable);
    const { values, outside, ...rest } = readNormals(normals, inLogs, own.bins);
    const overflow = own.bins.canOverflow ? outside : 0;
    return { ...found, ...rest, values: curved ? [] : values, outside: overflow };
  }

  const masses = await run.masses(variable);
  const within = (/** @type {Float64Array} */ weights) => sum(masses.map((m, i) => m * weights[i]));
  if (!curved)
    found.values = grid ? node.states.map((_, i) => within(ofState(site, i))) : [...masses];
  if (grid && own.bins) {
    found.shape = clipped(grid, masses, node, entry?.findings ?? []);
    const parts = varianceByCell({ ...grid, masses }, summarise({ ...grid, masses }).mean);
    const ends = [parts[0], parts[parts.length - 1]];
    found.heavy = ends.some((part, side) => grid.open[side] && part > 1e-3 * sum(parts));
    const [low, high] = [own.bins.low[0], own.bins.high[node.states.length - 1]];
    if (own.bins.canOverflow)
      found.outside = 1 - within(shares(grid, { low, high, closed: [true, true] }));
  } else if (own.bins) {
    found.shape = clipped(own.bins, masses, node, entry?.findings ?? []);
  }
  return found;
}

/**
 * For each state, whether a variable's own findings, which do not settle it, leave it possible.
 * @param {Site} site
 * @param {Finding[]} findings
 */
function openStates({ node, own }, findings) {
  const allowed = findings.map(({ kind, value }) => {
    if (kind === "likelihood") return value.map(Boolean);
    if (kind === "any") return node.states.map((state) => value.includes(state));
    const interval = valueOf(node, String(value));
    const inside = interval && "low" in interval && own.bins ? shares(own.bins, interval) : [];
    return [...inside].map((share) => share !== 0);
  });
  return node.states.map((_, state) => allowed.every((each) => each[state]));
}

/**
 * Cells or bins, cut down to any interval that is observed. Null if one has no end.
 * @param {Cells} cells
 * @param {Float64Array} masses
 * @param {NetworkNode} node
 * @param {Finding[]} findings
 */
function clipped({ low, high, whole }, masses, node, findings) {
  const values = findings.map((each) => (each.kind === "is" ? valueOf(node, each.value) : null));
  const cut = values.find((value) => value && "low" in value) ?? { low: -Infinity, high: Infinity };
  const clip = (/** @type {number} */ x) =>
    "low" in cut ? Math.min(Math.max(x, cut.low), cut.high) : x;
  const shape = shapeOf(
    [...masses].map((mass, i) => [clip(low[i]), clip(high[i]), mass]),
    whole,
  );
  return Number.isFinite(sum(shape.low) + sum(shape.high)) ? shape : null;
}

/**
 * Whether an answer about some nodes involves a quantity that has cells.
 * @param {Job} job
 * @param {number[]} places
 */
export function isApproximate(job, places) {
  if (job.variant.program.blocks.length) return false;
  return job.approximate || places.some((place) => job.variant.network.nodes[place].approximate);
}

/**
 * @param {Job} job
 * @param {number} place
 * @param {Settled[]} readings as `readNode` gave them
 * @param {Shape} [prior]
 * @returns {Belief | Refused}
 */
export function toBelief(job, place, [states, figures], prior) {
  const { network, program } = job.variant;
  const node = network.nodes[place];
  const approximate = isApproximate(job, [place]);
  const worst = states.sure ? 0 : states.errors.reduce((a, b) => Math.max(a, b), 0);
  const hasSummary = isUsable(figures);
  if (!(worst <= ROUGHEST[states.inTime ? "step" : "probability"]) || (node.curved && !hasSummary))
    return UNSURE;
  // Cells may miss what is very rare, so only a node's own finding is taken to rule a state out.
  const values = states.values.map((value, i) =>
    Math.min(Math.max(value, approximate && states.open?.[i] ? 1e-300 : 0), 1),
  );
  /** @type {Belief} */
  const belief = {
    values,
    least: !approximate ? SMALLEST_EXACT : node.relative ? RAREST : program.accuracy,
  };
  if (!states.sure) belief.least = worst > program.accuracy ? 0.01 : program.accuracy;
  if (worst > program.accuracy && !states.inTime) belief.errors = states.errors;
  if (states.inTime && node.groups) {
    const { length } = node.groups;
    const steps = Array.from({ length: node.repeat }, (_, i) =>
      values.slice(i * length, (i + 1) * length),
    );
    // Rounding can give 1 while another state is still possible.
    belief.steps = steps.map((row) =>
      row.filter(Boolean).length > 1 ? row.map((p) => Math.min(p, 1 - 1e-12)) : row,
    );
    belief.values = length === node.states.length ? steps[node.repeat - 1] : [];
  }
  if (states.shape && figures.values.length && hasSummary) {
    const [mean, sd, ...quantiles] = figures.values;
    const [lower, median, upper] = states.shape.whole ? quantiles.map(Math.round) : quantiles;
    belief.summary = { mean, sd, lower, median, upper };
    if (!figures.sure)
      belief.summary.margins = figures.errors.map((error, i) =>
        error > figures.allowed[i] ? error : 0,
      );
    belief.atom = largestAtom(states.shape);
  }
  if (states.shape && node.curved) {
    const { hasCells, isGaussian } = program.nodes[place];
    belief.curve = makeCurve(states.shape, prior, !(hasCells || isGaussian));
  }
  return belief;
}

/**
 * Whether a summary's figures are sure, or are rough and yet near enough to be shown.
 * @param {Settled} figures
 */
export function isUsable({ sure, errors, roughest = 0 }) {
  return sure || errors.every((error) => error <= roughest);
}

/**
 * The logarithm of P(evidence).
 * @param {Run} run
 * @returns {Promise<Reading>}
 */
export async function readEvidence(run) {
  const { job, level, program } = run;
  let { total } = await run.everything();
  if (program.truncated) {
    const entries = job.entries.map((own) =>
      own.map((entry) => ({
        ...entry,
        findings: entry.findings.filter(({ kind }) => kind === "do"),
      })),
    );
    total -= (await new Run({ ...job, entries }, level, run.side).solve([])).total;
  }
  const slots = program.nodes.flatMap((own, place) => (job.entries[place].length ? own.slots : []));
  const allowed = program.accuracy * Math.min(Math.max(Math.exp(-total), 1), RELATIVE);
  return { slots, values: [total], allowed: [allowed] };
}
