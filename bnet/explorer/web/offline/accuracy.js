// Checking that the offline page's fixed cells give an answer to the required accuracy.
//
// The program has three levels of cells, each twice as fine as the one before. An answer is sure if
// the levels agree, and the finest cells are fine enough for this posterior. If they only nearly
// agree, the answer is rough, and is shown with its error.

import { RAREST } from "../text.js";
import { Run, normalised } from "./run.js";
import { cumulative, isWide } from "./shape.js";
import { Unsure } from "./weights.js";

/** @import { Job } from "./run.js" */

/**
 * Numbers that come from some slots, and the error that each is allowed. `floors` has any error
 * that each may have at every level, and that comparing the levels would therefore miss.
 * @typedef {{ slots: number[], values: number[], allowed: number[], floors?: number[] }} Figures
 */

export const RELATIVE = 20; // times the accuracy: a rare probability is within this share of itself
const LOG_EVIDENCE_ERROR = 0.1; // the logarithm of P(evidence) must converge to within this
// The same when the observed numbers are shifted. It is tighter, to catch a jump in a density.
const SHIFTED_LOG_EVIDENCE_ERROR = 0.02;
const ROUGH_LOG_EVIDENCE_ERROR = 0.5; // past which there is not even a rough answer
const MAX_IN_ONE_CELL = 0.3; // with more probability in one cell, the posterior's shape is lost
const MAX_IN_TAIL_CELL = 1e-6; // the most probability in a cell that stands for a whole tail
const MAX_DRIFT = 0.006; // the most that a cumulative probability may change: see `driftingSlots`

/** The evidence has no probability. */
export class NoProbability extends Error {}

/**
 * @param {number} value a probability
 * @param {number} accuracy
 * @param {boolean} relative
 */
export function tolerance(value, accuracy, relative) {
  return relative ? Math.min(accuracy, RELATIVE * accuracy * Math.max(value, RAREST)) : accuracy;
}

/**
 * Returns what `read` gives on the finest cells, with the values extrapolated. `sure` says whether
 * a set of figures meets its accuracy. If not, `errors` says how far off each could be, and is
 * infinite if that cannot be told. Throws NoProbability or Unsure.
 * @template {Figures} Reading
 * @param {Job} job
 * @param {(run: Run) => Promise<Reading[]>} read
 * @returns {Promise<(Reading & { sure: boolean, errors: number[] })[]>}
 */
export async function readAndCheck(job, read) {
  const { levels } = job.variant.program;
  const finest = new Run(job, levels[levels.length - 1], 0);
  if ((await finest.everything()).total === -Infinity) throw new NoProbability();
  const found = await read(finest);
  const pinned = pinnedSlots(finest);
  const plain = levels.map((level) => (level === finest.level ? finest : new Run(job, level, 0)));
  const doubtful = await doubtfulSlots(finest, pinned, await driftingSlots(plain));
  const checked = found.map((reading) => {
    const { slots, values, allowed } = reading;
    const isLost = slots.some((slot) => doubtful.has(slot));
    const errors = allowed.map((most) => (isLost || most < 0 ? Infinity : 0));
    return { ...reading, values: [...values], errors, sure: !isLost && !errors.some(Boolean) };
  });

  // If a number lies on a threshold, every level can give the same wrong answer. So the levels are
  // also compared with each number shifted a little down and a little up.
  const sides = pinned.size ? [0, -1, 1] : [0];
  for (const side of levels.length === 1 ? [] : sides) {
    const runs = side ? levels.map((level) => new Run(job, level, side)) : plain;
    const [totals, readings] = [/** @type {number[]} */ ([]), /** @type {Reading[][]} */ ([])];
    for (const run of runs) totals.push((await run.everything()).total);
    const doubt = errorOf(totals);
    const steady = doubt <= (side ? SHIFTED_LOG_EVIDENCE_ERROR : LOG_EVIDENCE_ERROR);
    const isReadable = doubt <= ROUGH_LOG_EVIDENCE_ERROR;
    for (const run of isReadable ? runs : [])
      readings.push(run === finest ? found : await read(run));
    checked.forEach((own, index) => {
      for (const i of own.slots.length ? own.values.keys() : []) {
        const byLevel = readings.map((level) => level[index].values[i]);
        // Beside a jump in a density, the levels show only about half of the error.
        const rough = isReadable ? roughErrorOf(byLevel) * (steady ? 1 : 2) : Infinity;
        const floor = own.floors?.[i] ?? 0;
        own.sure &&= steady && Math.max(errorOf(byLevel), floor) <= own.allowed[i];
        own.errors[i] = Math.max(own.errors[i], rough + floor);
        if (isReadable && !side) own.values[i] = extrapolated(byLevel);
      }
    });
  }
  return checked;
}

/**
 * Richardson extrapolation: if halving the cells quarters the error, a third of the last change is
 * still to come.
 * @param {number[]} values by level
 */
function extrapolated([, middle, fine]) {
  return fine + (fine - middle) / 3;
}

/**
 * Estimates the error of the extrapolated value, as the smaller of two estimates. One compares it
 * with the extrapolation from the level before, as inference/cells/refinement/convergence.py does.
 * The other goes by the size of the changes, for when a number or an interval makes them irregular.
 * @param {number[]} values by level
 */
function errorOf([coarse, middle, fine]) {
  const [earlier, later] = [middle - coarse, fine - middle];
  const disagreement = Math.abs(4 * later - earlier) / 3;
  return Math.min(2 * disagreement + Math.abs(later) / 6, roughErrorOf([coarse, middle, fine]));
}

/**
 * The second of those estimates, which does not count on the changes being regular.
 * @param {number[]} values by level
 */
function roughErrorOf([coarse, middle, fine]) {
  return 2 * Math.max(Math.abs(fine - middle), Math.abs(middle - coarse) / 4);
}

/**
 * Returns the slots that observed numbers fix. Their probability may rightly be all in one cell.
 * @param {Run} run
 */
function pinnedSlots(run) {
  const { level, program } = run;
  const pinned = new Set();
  run.job.entries.forEach((entries, place) => {
    const { hasCells, counted } = program.nodes[place];
    for (const entry of hasCells ? entries : []) {
      if (run.numberOf({ place, copy: entry.copy }, entry) === null) continue;
      if (counted) pinned.add(-1); // it fixes no slot, but the set must show that there is a number
      for (let i = 0; i < entry.count && !counted; i += 1) {
        pinned.add(run.slotOf({ place, copy: entry.copy + i }));
      }
    }
  });
  for (let before = 0; pinned.size > before;) {
    before = pinned.size;
    for (const slot of program.values) {
      const family = [slot, ...level.parents[slot]].filter((each) => level.cells[each]);
      const open = family.filter((each) => !pinned.has(each));
      if (open.length === 1 && family.length > 1) pinned.add(open[0]);
    }
  }
  return pinned;
}

/**
 * Returns the slots whose distribution changes too much between the last two levels. The difference
 * of two quantities that may be equal can be wholly an effect of their cells. It then shrinks with
 * the cells, while the chance that it is positive stays the same.
 * @param {Run[]} runs by level
 */
async function driftingSlots(runs) {
  const found = [];
  for (const slot of runs[0].program.related) {
    const below = [];
    for (const run of runs.slice(1)) {
      const { total, logs } = await run.everything();
      below.push(cumulative({ ...run.level.cells[slot], masses: normalised(logs[slot], total) }));
    }
    const [middle, fine] = below;
    if (runs[1].level.cells[slot].low.some((x) => !(Math.abs(middle(x) - fine(x)) <= MAX_DRIFT))) {
      found.push(slot);
    }
  }
  return found;
}

/**
 * Whether two intervals end within cells of quantities that follow from one and the same. Each keeps
 * a share of its cell, and the product of the shares is right only if they are independent.
 * @param {Run} run
 * @param {Set<number>} pinned
 */
function cutsOneCellTwice(run, pinned) {
  const { level, program } = run;
  /** @type {(slot: number) => number} */
  const origin = (slot) => {
    const parents = level.parents[slot].filter((each) => level.cells[each] && !pinned.has(each));
    return program.values.includes(slot) && parents.length === 1 ? origin(parents[0]) : slot;
  };
  const origins = [...run.inputs().weights]
    .filter(([slot, logs]) => !pinned.has(slot) && logs.some((log) => log < 0 && log > -Infinity))
    .map(([slot]) => origin(slot));
  return new Set(origins).size < origins.length;
}

/**
 * Returns the slots for which even the finest cells are too coarse. For these, the levels may agree
 * and yet all be wrong.
 * @param {Run} run
 * @param {Set<number>} pinned
 * @param {number[]} drifted
 */
async function doubtfulSlots(run, pinned, drifted) {
  const { level, program } = run;
  const { total, logs } = await run.everything();
  if (level.losses.some((slot) => logs[slot][0] - total > Math.log(program.accuracy / 10))) {
    throw new Unsure();
  }
  if (cutsOneCellTwice(run, pinned)) throw new Unsure();
  const doubtful = new Set(
    program.refined.filter((slot) => {
      const [grid, masses] = [level.cells[slot], normalised(logs[slot], total)];
      const beyond = [0, masses.length - 1].some(
        (end, side) => grid.open[side] && isWide(grid, end) && masses[end] > MAX_IN_TAIL_CELL,
      );
      if (beyond || drifted.includes(slot)) return true;
      return !pinned.has(slot) && masses.some((m, i) => m > MAX_IN_ONE_CELL && isWide(grid, i));
    }),
  );
  // Doubt runs down to the children. From a finding it runs back up, and so to every slot.
  for (let before = 0; doubtful.size > before;) {
    before = doubtful.size;
    level.parents.forEach((parents, slot) => {
      if (parents.some((parent) => doubtful.has(parent))) doubtful.add(slot);
    });
  }
  const tallied = program.nodes.filter(
    ({ counted }, place) => counted && run.job.entries[place].length,
  );
  const known = [...run.inputs().weights.keys(), ...tallied.map(({ slots }) => slots[0])];
  const everywhere =
    known.some((slot) => doubtful.has(slot)) || (program.truncated && doubtful.size);
  return everywhere ? new Set(level.parents.keys()) : doubtful;
}
