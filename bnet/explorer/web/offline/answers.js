// The page's questions, answered from the program. Its peer in Python is explorer/answers.py.

import { entriesOf, variableName } from "../entries.js";
import { locate, paramsKey, sifted } from "../findings.js";
import { NoProbability, settle } from "./accuracy.js";
import { UNSURE, readEvidence, readNode, shownCopies, toBelief } from "./beliefs.js";
import { readDecision, toUtilities } from "./utilities.js";
import { derive } from "./derive.js";
import { candidatesOf, readBits, readWorth } from "./information.js";
import { Run } from "./run.js";
import { Unsure } from "./weights.js";

/** @import { Job } from "./run.js" */
/** @typedef {() => Promise<void>} Pause */

/** @type {Refused} */
const NO_PARAMS = {
  refused: "An offline page cannot change params. Serve the model with bnet explore.",
};

export class Answers {
  /** @type {Map<Variant, (Shape | undefined)[]>} */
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
   * @returns {Promise<Answer | Failure>}
   */
  async #about({ params, findings }, pause, answer) {
    const variant = this.#variant(params);
    if (!variant) return NO_PARAMS;
    const { network } = variant;
    for (const [{ name }, fault] of sifted(network, findings).faults)
      return { refused: `${name}: ${fault}` };
    const said = network.nodes.map((node) => entriesOf(network, findings, node));
    const entries = derive(variant, said);
    const approximate = network.nodes.some((node, i) => node.approximate && entries[i].length > 0);
    const job = { variant, pause, entries, approximate };
    try {
      return await answer(job);
    } catch (error) {
      if (error instanceof Unsure) return error.message ? { refused: error.message } : UNSURE;
      if (!(error instanceof NoProbability)) throw error;
      return { impossible: approximate ? "perhaps" : "surely" };
    }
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
      const { network, program } = job.variant;
      const shown = network.nodes.map((_, place) => shownCopies(job, place));
      const [evidence, ...found] = await settle(job, async (run) => {
        const readings = [await readEvidence(run)];
        for (const [place, copies] of shown.entries())
          readings.push(...(await readNode(run, place, copies)));
        for (const slots of program.payoffs) readings.push(await readDecision(run, slots));
        return readings;
      });
      const byNode = shown.map((_, place) => found.slice(2 * place, 2 * place + 2));
      const priors = question.case.findings.length ? this.#priors.get(job.variant) : undefined;
      if (!question.case.findings.length) {
        this.#priors.set(
          job.variant,
          byNode.map(([states, figures]) => (figures.sure ? states.shape : undefined)),
        );
      }
      return {
        nodes: byNode.map((readings, place) => toBelief(job, place, readings, priors?.[place])),
        decisions: found.slice(2 * shown.length).map((reading) => toUtilities(job, reading)),
        log: evidence.sure ? evidence.values[0] : null,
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
    return this.#about(question.case, pause, async (job) => {
      const { network, program } = job.variant;
      const { payoffs, variable } = targetOf(job, question.target);
      if (!payoffs && !variable) return missing(question.target);
      const candidates = candidatesOf(job, variable?.place);
      const found = await settle(job, (run) =>
        variable ? readBits(run, variable, candidates) : readWorth(run, payoffs, candidates),
      );
      return {
        gains: candidates.map(({ place, copy }, index) => [
          variableName(network.nodes[place], copy),
          found[index].sure ? Math.max(found[index].values[0], 0) : null,
        ]),
        error: program.levels.length > 1 ? (found[0]?.allowed[0] ?? 0) : 0,
      };
    });
  }
}

/**
 * @param {Job} job
 * @param {string} name
 */
function targetOf({ variant: { network, program } }, name) {
  const found = locate(network, name);
  const one = found && found.copy > 0 === found.node.repeat > 0;
  return {
    payoffs: program.payoffs[network.decisions.findIndex((each) => each.name === name)],
    variable: one ? { place: found.place, copy: Math.max(found.copy - 1, 0) } : null,
  };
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
    const { levels } = job.variant.program;
    const { total } = await new Run(job, levels[levels.length - 1], 0).solve([]);
    if (total === -Infinity) throw new NoProbability();
    return {};
  }
  const { payoffs, variable } = targetOf(job, target);
  if (payoffs) {
    return toUtilities(
      job,
      (await settle(job, async (run) => [await readDecision(run, payoffs)]))[0],
    );
  }
  if (!variable) return missing(target);
  const { place, copy } = variable;
  const belief = toBelief(
    job,
    place,
    await settle(job, (run) => readNode(run, place, [[copy, 1]])),
  );
  const node = job.variant.network.nodes[place];
  return "refused" in belief ? belief : { ...belief, states: node.curved ? [] : node.titles };
}
