// Inference on one level of the program, with some evidence put into its tables and weights.
//
// A slot is a variable of the program. A counted node is a repeated leaf, whose copies all share
// one slot.

import { entryAt, settledAt } from "../entries.js";
import { eliminate } from "./eliminate.js";
import { solveBlock } from "./gaussian.js";
import { backwardInduction } from "./induction.js";
import { contract, runPlan } from "./plan.js";
import { knowledgeOf, stagesOf } from "./relevance.js";
import { nearest, ofState, stateOf, weightsOf } from "./weights.js";

/** @import { Entry } from "../entries.js" */
/** @import { Policies } from "./induction.js" */
/** @import { Factor } from "./plan.js" */
/** @import { Stage } from "./relevance.js" */
/** @import { Site } from "./weights.js" */

/**
 * @typedef {{ place: number, copy: number }} Variable
 * @typedef {{ tables: Map<number, Numbers>, weights: Map<number, Numbers> }} Inputs
 * @typedef {object} Job
 * @property {Variant & { program: Program }} variant with the program that is to answer
 * @property {Entry[][]} entries by node
 * @property {boolean} approximate whether a finding involves a quantity
 * @property {() => Promise<void>} pause throws if the answer is no longer wanted
 */

const NEUTRAL_STATE = 3; // the state of a payoff that leaves the other variables as they are
const SHIFT = 0.6; // the least that an observed number is shifted, in widths of the finest cell

export class Run {
  /** @type {Map<string, Inputs>} */
  #inputs = new Map();
  /** @type {Map<number, Numbers>} log P(case, evidence), by the slot of a block */
  #caseLogs = new Map();
  /** @type {Promise<{ total: number, logs: Numbers[] }> | undefined} */
  #everything;
  /** @type {Promise<number> | undefined} */
  #total;
  /** @type {Promise<{ stages: Stage[], policies: Policies, choices: number[][] }> | undefined} */
  #strategy;

  /**
   * @param {Job} job
   * @param {Level} level
   * @param {number} side -1 or 1 to move each number a little down or up, or else 0
   */
  constructor(job, level, side) {
    this.job = job;
    this.level = level;
    this.side = side;
    this.program = job.variant.program;
    this.blocks = this.program.blocks.map((block) => {
      const known = block.equations.map((variable) => {
        const entry = this.entryOf(variable);
        const number = entry ? this.numberOf(variable, entry) : null;
        const isSet = Boolean(entry?.findings.some(({ kind }) => kind === "do"));
        return number === null ? null : { number, isSet };
      });
      return { ...block, cases: solveBlock(block, known) };
    });
  }

  /**
   * The posterior of a Gaussian quantity: a normal for each case that is possible.
   * @param {Variable} variable
   */
  async normals({ place, copy }) {
    const isOwn = (/** @type {Variable} */ each) => each.place === place && each.copy === copy;
    const [block] = this.blocks.filter(({ equations }) => equations.some(isOwn));
    const index = block.equations.findIndex(isOwn);
    const logs = this.#caseLogs.get(block.slot) ?? (await this.joint(block.parents, new Map()));
    this.#caseLogs.set(block.slot, logs);
    const weights = normalised(logs, await this.total());
    const normals = block.cases.flatMap(({ means, sds }, i) =>
      weights[i] ? { weight: weights[i], mean: means[index], sd: sds[index] } : [],
    );
    return { normals, inLogs: block.equations[index].inLogs };
  }

  /** @param {Variable} variable */
  slotOf({ place, copy }) {
    const own = this.program.nodes[place];
    return own.slots[own.counted ? 0 : copy];
  }

  /**
   * @param {Variable} variable
   * @returns {Site}
   */
  siteOf(variable) {
    const { place, copy } = variable;
    const [slot, levels] = [this.slotOf(variable), this.program.levels];
    return {
      node: this.job.variant.network.nodes[place],
      own: this.program.nodes[place],
      grid: this.level.cells[slot],
      finest: levels[levels.length - 1].cells[slot],
      // The golden ratio gives each variable a different shift, so that two shifts do not cancel.
      shift: this.side * SHIFT * (1 + (((place + copy) * 0.618) % 1) / 2),
    };
  }

  /**
   * The number that an entry settles a variable at, if any.
   * @param {Variable} variable
   * @param {Entry} entry
   */
  numberOf(variable, entry) {
    const site = this.siteOf(variable);
    const value = settledAt(site.node, entry);
    return value && "number" in value ? nearest(site.node, value.number) : null;
  }

  /** log P(evidence), and log P(state, evidence) for every slot. */
  everything() {
    return (this.#everything ??= this.solve([...this.level.marginals.keys()]));
  }

  /** log P(evidence), which needs no policy, as no finding lies below an open decision. */
  total() {
    return (this.#total ??= this.solve([]).then(({ total }) => total));
  }

  /** The best policies of the open decisions. */
  strategy() {
    if (this.#strategy) return this.#strategy;
    const stages = stagesOf(this.job, knowledgeOf(this.job));
    return (this.#strategy = backwardInduction(this, stages).then((found) => ({
      stages,
      ...found,
    })));
  }

  /** Returns the slots that depend on an open decision, other than the slots of payoffs. */
  #waiting() {
    const open = [...knowledgeOf(this.job).keys()];
    const found = new Set(open.map((place) => this.slotOf({ place, copy: 0 })));
    for (let before = 0; found.size > before;) {
      before = found.size;
      this.level.parents.forEach(
        (own, slot) => own.some((each) => found.has(each)) && found.add(slot),
      );
    }
    for (const slot of this.program.payoffs.flat()) found.delete(slot);
    return found;
  }

  /**
   * log P(the slots' states, evidence), with these policies in place of their decisions' tables.
   * @param {number[]} slots
   * @param {Policies} policies
   * @param {Factor[]} more
   * @param {Variable} [focus]
   */
  async joint(slots, policies, more = [], focus = undefined) {
    await this.job.pause();
    const { states, parents, tables: own } = this.level;
    const { tables, weights } = this.inputs(focus);
    const factors = [...more, ...[...weights].map(([slot, logs]) => ({ logs, axes: [slot] }))];
    // A slot of one state may be a likelihood. Any other that is not needed sums to 1.
    const single = states.flatMap((size, slot) => (size === 1 ? slot : []));
    const needed = new Set([
      ...slots,
      ...tables.keys(),
      ...single,
      ...factors.flatMap(({ axes }) => axes),
    ]);
    for (const slot of needed) {
      const plain = { logs: tables.get(slot) ?? own[slot], axes: [...parents[slot], slot] };
      factors.push(policies.get(slot) ?? plain);
      for (const axis of factors[factors.length - 1].axes) needed.add(axis);
    }
    return eliminate(factors, slots, states);
  }

  /**
   * @param {number[]} slots
   * @param {Variable} [focus] the copy that the slot of a counted node is to stand for
   * @param {[slot: number, weights: Float64Array]} [extra] as a further finding
   */
  async solve(slots, focus, extra) {
    await this.job.pause();
    const { level } = this;
    const { tables, weights } = this.inputs(focus);
    const payoffs = new Set(this.program.payoffs.flat());
    const weightsAt = (/** @type {number} */ slot) => {
      const given = weights.get(slot) ?? new Float64Array(level.states[slot]);
      if (slot === extra?.[0]) return extra[1].map((weight, i) => Math.log(weight) + given[i]);
      return payoffs.has(slot) ? given.map((_, i) => (i === NEUTRAL_STATE ? 0 : -Infinity)) : given;
    };
    const wanted = [level.total, ...slots.map((slot) => level.marginals[slot])];
    const tableAt = (/** @type {number} */ slot) => tables.get(slot) ?? level.tables[slot];
    const [total, ...logs] = runPlan(level, tableAt, weightsAt, wanted);
    const waiting = slots.length ? this.#waiting() : new Set();
    const more = extra ? [{ logs: extra[1].map(Math.log), axes: [extra[0]] }] : [];
    for (const [index, slot] of slots.entries()) {
      if (!waiting.has(slot) && !waiting.has(extra?.[0])) continue;
      logs[index] = await this.joint([slot], (await this.strategy()).policies, more, focus);
    }
    return { total: total[0], logs };
  }

  /**
   * A variable's posterior, by state or by cell.
   * @param {Variable} variable
   */
  async masses(variable) {
    const slot = this.slotOf(variable);
    if (!this.program.nodes[variable.place].counted || !this.entryOf(variable)) {
      const { total, logs } = await this.everything();
      return normalised(logs[slot], total);
    }
    const { total, logs } = await this.solve([slot], variable);
    return normalised(logs[0], total);
  }

  /** @param {Variable} variable */
  entryOf({ place, copy }) {
    return entryAt(this.job.entries[place], copy);
  }

  /** @param {Variable} [focus] */
  inputs(focus) {
    const key = focus && this.program.nodes[focus.place].counted ? JSON.stringify(focus) : "";
    let inputs = this.#inputs.get(key);
    if (inputs) return inputs;
    this.#inputs.set(key, (inputs = { tables: new Map(), weights: new Map() }));
    for (const { slot, cases } of this.blocks) {
      const halves = cases.flatMap(({ log }) => [log - Math.LN2, log - Math.LN2]);
      inputs.tables.set(slot, Float64Array.from(halves));
    }
    for (const [place, entries] of this.job.entries.entries()) {
      if (this.program.nodes[place].isGaussian) continue;
      if (this.program.nodes[place].counted) {
        const own = focus?.place === place ? this.entryOf(focus) : undefined;
        if (own) this.#enter(inputs, { place, copy: own.copy }, own);
        if (entries.length) this.#tally(inputs, place, own);
        continue;
      }
      for (const entry of entries) {
        for (let copy = entry.copy; copy < entry.copy + entry.count; copy += 1) {
          this.#enter(inputs, { place, copy }, entry);
        }
      }
    }
    return inputs;
  }

  /**
   * Returns the product of an entry's weights, and any distribution that it forces, in logarithms.
   * @param {Variable} variable
   * @param {Entry} entry
   */
  #read(variable, entry) {
    const site = this.siteOf(variable);
    const weights = new Float64Array(this.level.states[this.slotOf(variable)]);
    let forced = null;
    for (const finding of entry.findings) {
      const logs = weightsOf(site, finding).map(Math.log);
      if (finding.kind === "do" || site.node.isDecision) forced = logs;
      else logs.forEach((log, i) => (weights[i] += log));
    }
    return { weights, forced };
  }

  /**
   * @param {Inputs} inputs
   * @param {Variable} variable
   * @param {Entry} entry
   */
  #enter({ tables, weights }, variable, entry) {
    const [slot, site] = [this.slotOf(variable), this.siteOf(variable)];
    const read = this.#read(variable, entry);
    const force = (/** @type {number} */ at, /** @type {Float64Array} */ row) =>
      tables.set(
        at,
        Float64Array.from(this.level.tables[at], (_, i) => row[i % row.length]),
      );
    if (entry.findings.some(({ kind }) => kind !== "do")) weights.set(slot, read.weights);
    const value = settledAt(site.node, entry);
    if (!read.forced || !value) return;
    force(slot, read.forced);
    const binSlot = site.own.binSlots[site.own.counted ? 0 : variable.copy];
    if (site.own.hasCells && binSlot !== null) {
      force(binSlot, ofState({ ...site, grid: undefined }, stateOf(site.own, value)).map(Math.log));
    }
  }

  /**
   * Multiplies a counted node's table by the likelihood that its findings give to its parents.
   * @param {Inputs} inputs
   * @param {number} place
   * @param {Entry | undefined} entered which already has one copy in the slot itself
   */
  #tally({ tables }, place, entered) {
    const slot = this.slotOf({ place, copy: 0 });
    const [table, states] = [this.level.tables[slot], this.level.states[slot]];
    const likelihood = new Float64Array(table.length / states);
    for (const entry of this.job.entries[place]) {
      const count = entry === entered ? entry.count - 1 : entry.count;
      if (!count) continue;
      const { weights, forced } = this.#read({ place, copy: entry.copy }, entry);
      const rows = { logs: forced ?? table, axes: [0, 1] };
      const sizes = [rows.logs.length / states, states];
      const { logs } = contract(rows, { logs: weights, axes: [1] }, [0], sizes);
      likelihood.forEach((_, row) => (likelihood[row] += count * logs[forced ? 0 : row]));
    }
    const own = tables.get(slot) ?? table;
    tables.set(
      slot,
      Float64Array.from(own, (log, i) => log + likelihood[Math.floor(i / states)]),
    );
  }
}

/**
 * Turns log joint probabilities into a posterior. A possible state stays above 0, however rare.
 * @param {Numbers} logs
 * @param {number} total
 */
export function normalised(logs, total) {
  return Float64Array.from(logs, (log) =>
    log > -Infinity ? Math.max(Math.exp(log - total), 1e-300) : 0,
  );
}
