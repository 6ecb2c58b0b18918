// The offline page's questions, answered from the program. The server's are in server/answers.py.

import { entriesOf, settledAt, variableName } from "../entries.js";
import { locate, paramsKey, splitByValidity } from "../findings.js";
import { NoProbability, readAndCheck } from "./accuracy.js";
import { UNSURE, isUsable, readEvidence, readNode, shownCopies, toBelief } from "./beliefs.js";
import { credibleIntervals } from "./credible.js";
import { derive } from "./derive.js";
import { causalDoubt, doubtOfPayoffs, placesWith } from "./doubts.js";
import { candidatesOf, readMutualInformation } from "./information.js";
import { affected, knowledgeOf } from "./relevance.js";
import { Run } from "./run.js";
import {
  errorsOf,
  observable,
  readDecision,
  readSolution,
  readValueOfInformation,
  toUtilities,
} from "./utilities.js";
import { Unsure } from "./weights.js";

/** @import { Job } from "./run.js" */
/** @typedef {() => Promise<void>} Pause */

/** @type {Refused} */
const NO_PARAMS = {
  refused: "An offline page cannot change params. Serve the model with bnet explore.",
};

/** @type {Refused} */
const MADE = { refused: "The decision is made: take that back, to weigh its options." };

/** @type {Refused} */
const UNSEEN = {
  refused:
    "The page's fixed cells give this evidence no probability, but they may be too coarse to " +
    "see it. Serve the model with bnet explore to find out.",
};

/** @type {Refused} */
const NUMBERS_ONLY = {
  refused:
    "This page takes a number for each quantity. For an interval or a bin, or to rank what to " +
    "observe next, serve the model with bnet explore.",
};

/** @type {Refused} */
const UNDRAWN = { refused: "For credible intervals, serve the model with bnet explore." };

export class Answers {
  /** @type {Map<Network, (Shape | undefined)[]>} */
  #priors = new Map();

  /** @param {Archive} archive */
  constructor(archive) {
    this.archive = archive;
  }

  /** @param {Params} params */
  #variant(params) {
    return this.archive.variants.find((each) => paramsKey(each.params) === paramsKey(params));
  }

  /**
   * @template Answer
   * @param {Case} asked
   * @param {Pause} pause
   * @param {(job: Job) => Promise<Answer>} answer
   * @param {boolean} needsCells
   * @returns {Promise<Answer | Failure>}
   */
  async #about({ params, findings }, pause, answer, needsCells = false) {
    const own = this.#variant(params);
    if (!own) return NO_PARAMS;
    const { network } = own;
    for (const [{ name }, fault] of splitByValidity(network, findings).faults)
      return { refused: `${name}: ${fault}` };
    const said = network.nodes.map((node) => entriesOf(network, findings, node));
    /** @type {Failure} */
    let failure = NUMBERS_ONLY;
    for (const program of own.programs) {
      if (program.blocks.length && (needsCells || !areNumbers(network, program, said))) continue;
      const variant = { ...own, program };
      const entries = derive(variant, said);
      const approximate = network.nodes.some(
        (node, i) => node.approximate && entries[i].length > 0,
      );
      const job = { variant, pause, entries, approximate };
      try {
        const found = await answer(job);
        return isFiniteThroughout(found) ? found : UNSURE;
      } catch (error) {
        failure = await failureOf(job, error);
      }
    }
    return failure;
  }

  /** @param {Questions["network"]["ask"]} question */
  async network({ params }) {
    const variant = this.#variant(params);
    return variant ? { ...variant.network, scenarios: this.archive.scenarios } : NO_PARAMS;
  }

  /**
   * The page asks for the prior first.
   * @param {Questions["beliefs"]["ask"]} question
   * @param {Pause} pause
   */
  beliefs(question, pause) {
    return this.#about(question.case, pause, async (job) => {
      const { network } = job.variant;
      const shown = network.nodes.map((_, place) => shownCopies(job, place));
      const [evidence, ...found] = await readAndCheck(job, async (run) => {
        const readings = [await readEvidence(run)];
        for (const [place, copies] of shown.entries())
          readings.push(...(await readNode(run, place, copies)));
        return readings;
      });
      const byNode = shown.map((_, place) => found.slice(2 * place, 2 * place + 2));
      const priors = question.case.findings.length ? this.#priors.get(network) : undefined;
      if (!question.case.findings.length) {
        this.#priors.set(
          network,
          byNode.map(([states, figures]) => (isUsable(figures) ? states.shape : undefined)),
        );
      }
      const decisions = [];
      for (const { place } of network.decisions) decisions.push(await utilitiesOf(job, place));
      const solution = decisions.length || network.payoffs.length ? await solve(job) : null;
      const doubtful =
        solution && "refused" in solution ? affected(job, [...knowledgeOf(job).keys()]) : null;
      return {
        nodes: byNode.map(
          (readings, place) =>
            causalDoubt(job, [place]) ??
            (doubtful?.has(place) ? UNSURE : toBelief(job, place, readings, priors?.[place])),
        ),
        decisions,
        solution,
        log: evidence.sure && !causalDoubt(job, placesWith(job, false)) ? evidence.values[0] : null,
      };
    });
  }

  /**
   * @param {Questions["posteriors"]["ask"]} question
   * @param {Pause} pause
   */
  async posteriors({ cases, target }, pause) {
    const found = [];
    for (const each of cases)
      found.push(await this.#about(each, pause, (job) => posterior(job, target)));
    return found;
  }

  /**
   * @param {Questions["informative"]["ask"]} question
   * @param {Pause} pause
   */
  informative(question, pause) {
    return this.#about(question.case, pause, (job) => gains(job, question.target), true);
  }

  /**
   * @param {Questions["credible"]["ask"]} question
   * @param {Pause} pause
   */
  credible(question, pause) {
    return this.#about(question.case, pause, async (job) => {
      const variable = targetOf(job, question.target);
      if (!variable) return missing(question.target);
      return job.variant.counts.length ? credibleIntervals(job, variable) : UNDRAWN;
    });
  }
}

/**
 * @param {Job} job
 * @param {unknown} error which is thrown again, unless it says why there is no answer
 * @returns {Promise<Failure>}
 */
async function failureOf(job, error) {
  if (error instanceof Unsure) return error.message ? { refused: error.message } : UNSURE;
  if (!(error instanceof NoProbability)) throw error;
  // Only the findings that involve no quantity can prove that the evidence is impossible.
  const exact = job.entries.map((own, i) => (job.variant.network.nodes[i].approximate ? [] : own));
  const proved = !job.approximate || !(await hasProbability({ ...job, entries: exact }));
  return proved ? { impossible: "surely" } : UNSEEN;
}

/**
 * Whether every finding on a Gaussian quantity is a number, and no copy has more than one.
 * @param {Network} network
 * @param {Program} program
 * @param {import("../entries.js").Entry[][]} entries
 */
function areNumbers({ nodes }, program, entries) {
  return entries.every(
    (own, place) =>
      !program.nodes[place].isGaussian ||
      own.every(
        (one) => one.findings.length === 1 && "number" in (settledAt(nodes[place], one) ?? {}),
      ),
  );
}

/**
 * @param {Job} job
 * @param {string} target
 * @returns {Promise<Gains | Refused>}
 */
async function gains(job, target) {
  const { network, program } = job.variant;
  const variable = targetOf(job, target);
  if (!variable) return missing(target);
  const { place } = variable;
  const { isDecision } = network.nodes[place];
  if (isDecision && job.entries[place].length) return MADE;
  const doubt = causalDoubt(job, [...network.nodes.keys()]);
  if (doubt) return doubt;
  const all = candidatesOf(job, place);
  const candidates = isDecision ? observable(job, place, all) : all;
  const found = await readAndCheck(job, (run) =>
    isDecision
      ? readValueOfInformation(run, place, candidates)
      : readMutualInformation(run, variable, candidates),
  );
  return {
    gains: candidates.map((each, index) => [
      variableName(network.nodes[each.place], each.copy),
      found[index].sure && found[index].allowed[0] >= 0
        ? Math.max(found[index].values[0], 0)
        : null,
    ]),
    error: program.levels.length > 1 ? Math.max(0, ...found.map(({ allowed }) => allowed[0])) : 0,
  };
}

/**
 * @param {unknown} data
 * @returns {boolean}
 */
function isFiniteThroughout(data) {
  if (typeof data === "number") return Number.isFinite(data);
  return !data || typeof data !== "object" || Object.values(data).every(isFiniteThroughout);
}

/**
 * Returns whether the evidence has any probability with the finest cells.
 * @param {Job} job
 */
async function hasProbability(job) {
  const { levels } = job.variant.program;
  return (await new Run(job, levels[levels.length - 1], 0).total()) !== -Infinity;
}

/**
 * @param {Job} job
 * @param {string} name
 */
function targetOf({ variant: { network } }, name) {
  const found = locate(network, name);
  const one = found && found.copy > 0 === found.node.repeat > 0;
  return one ? { place: found.place, copy: Math.max(found.copy - 1, 0) } : null;
}

/**
 * Returns the expected utility of each option, ignoring any choice that the evidence makes. That is
 * refused if a finding depends on the choice.
 * @param {Job} job
 * @param {number} place
 */
async function utilitiesOf(job, place) {
  const open = { ...job, entries: job.entries.with(place, []) };
  const isSeen = (/** @type {number} */ each) =>
    open.entries[each].some(({ findings }) => findings.some(({ kind }) => kind !== "do"));
  if ([...affected(open, [place])].some(isSeen)) return MADE;
  const doubt = doubtOfPayoffs(job);
  if (doubt) return doubt;
  return toUtilities(
    open,
    (await readAndCheck(open, async (run) => [await readDecision(run, place)]))[0],
  );
}

/**
 * @param {Job} job
 * @returns {Promise<Solution | Refused>}
 */
async function solve(job) {
  const doubt = doubtOfPayoffs(job);
  if (doubt) return doubt;
  const [found] = await readAndCheck(job, async (run) => [await readSolution(run)]);
  const errors = errorsOf(job, found);
  return errors ? { payoffs: found.values, errors, policies: found.described } : UNSURE;
}

/**
 * @param {string} name
 * @returns {Refused}
 */
function missing(name) {
  return { refused: `There is no ${name}.` };
}

/**
 * @param {Job} job
 * @param {string | null} target
 * @returns {Promise<Posterior>}
 */
async function posterior(job, target) {
  if (target === null) {
    if (!(await hasProbability(job))) throw new NoProbability();
    return {};
  }
  const variable = targetOf(job, target);
  if (!variable) return missing(target);
  const { place, copy } = variable;
  if (job.variant.network.nodes[place].isDecision) return utilitiesOf(job, place);
  const doubt = causalDoubt(job, [place]);
  if (doubt) return doubt;
  const belief = toBelief(
    job,
    place,
    await readAndCheck(job, (run) => readNode(run, place, [[copy, 1]])),
  );
  const node = job.variant.network.nodes[place];
  return "refused" in belief ? belief : { ...belief, states: node.curved ? [] : node.titles };
}
