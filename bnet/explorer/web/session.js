// The state of the page: what the user has said, and the latest answer to it.

import { paramsKey, sameCase, splitByValidity } from "./findings.js";
import { History } from "./history.js";

/**
 * "view": the user changed something. "network": it was read. "shown": an answer came.
 * "file": it was saved, here or elsewhere, or a change to it was refused.
 * @typedef {"view" | "network" | "shown" | "file"} Topic
 */

/** @type {Case} */
export const NOTHING = { findings: [], params: [] };

const BLANK_MILLISECONDS = 1000; // how long to wait for a first answer before showing empty cards

export class Session {
  /** @type {Shown | null} */
  shown = null;
  /** Why nothing could be asked at all, if so. */
  trouble = "";
  busy = true;
  history = new History(this);
  /** Whether the view may have names from a version of the file that has yet to be read. */
  #isAhead = false;
  /** @type {[Topic[], () => void][]} */
  #listeners = [];
  /** @type {{ key: string, network: Network, prior: Beliefs | Failure } | null} */
  #variant = null;
  #latest = new AbortController();

  /**
   * @param {Ask} ask
   * @param {View} view
   */
  constructor(ask, view) {
    this.ask = ask;
    this.view = view;
  }

  get findings() {
    return this.view.case.findings;
  }

  /** It aborts as soon as the case or the network changes. */
  get signal() {
    return this.#latest.signal;
  }

  /**
   * @param {Topic[]} topics
   * @param {() => void} listener
   */
  on(topics, listener) {
    this.#listeners.push([topics, listener]);
  }

  /** @param {Topic} topic */
  tell(topic) {
    if (topic === "view" && this.#isAhead) return;
    for (const [topics, listener] of this.#listeners) if (topics.includes(topic)) listener();
  }

  /**
   * @param {Partial<View>} change
   * @param {boolean} undoable
   */
  change(change, undoable = true) {
    const before = this.view.case;
    this.view = { ...this.view, ...change };
    if (sameCase(before, this.view.case)) return this.tell("view");
    if (undoable) this.history.add(before);
    this.refresh();
  }

  /** @param {Finding[]} findings */
  say(findings) {
    this.change({ case: { ...this.view.case, findings } });
  }

  /**
   * The file has changed, so the next refresh must read it again.
   * @param {Partial<View>} change to the view, which the panels hear of only then
   */
  forgetNetwork(change) {
    this.#latest.abort();
    [this.view, this.#variant] = [{ ...this.view, ...change }, null];
    this.#isAhead ||= Object.keys(change).length > 0;
  }

  /** Any earlier question is dropped, so a slow answer never replaces a newer one. */
  async refresh() {
    this.#latest.abort();
    const { signal } = (this.#latest = new AbortController());
    let before = this.shown?.network;
    this.busy = true;
    this.tell("view");
    try {
      const shown = await this.#answer(this.view.case, signal);
      if (signal.aborted) return;
      before = this.shown?.network;
      [this.shown, this.trouble] = [shown, ""];
    } catch (error) {
      if (signal.aborted) return;
      this.trouble = error instanceof Error ? error.message : String(error);
      this.shown &&= { ...this.shown, case: this.view.case, answer: { refused: this.trouble } };
    }
    this.busy = this.history.unsaved > 0;
    if (this.shown?.network !== before) this.tell("network");
    this.tell("shown");
    if (!this.#isAhead) return;
    this.#isAhead = false;
    this.tell("view");
  }

  /**
   * While a first answer is slow, the cards are better than a blank.
   * @param {Network} network
   */
  #showUnanswered(network) {
    if (this.shown) return;
    this.shown = { network, case: NOTHING, answer: { refused: "" }, prior: null };
    this.tell("network");
  }

  /**
   * @param {Case} asked
   * @param {AbortSignal} signal
   * @returns {Promise<Shown>}
   */
  async #answer({ findings, params }, signal) {
    const key = paramsKey(params);
    if (this.#variant?.key !== key) {
      const network = await this.ask("network", { params }, signal);
      if ("refused" in network) {
        if (!params.length) throw new Error(network.refused);
        const plain = await this.#answer({ findings, params: [] }, signal);
        return { ...plain, case: { ...plain.case, params }, answer: network };
      }
      const early = setTimeout(() => this.#showUnanswered(network), BLANK_MILLISECONDS);
      const asked = this.ask("beliefs", { case: { findings: [], params } }, signal);
      const prior = await asked.finally(() => clearTimeout(early));
      this.#variant = { key, network, prior };
    }
    const { network, prior } = this.#variant;
    const usable = { findings: splitByValidity(network, findings).usable, params };
    const answer = usable.findings.length
      ? await this.ask("beliefs", { case: usable }, signal)
      : prior;
    return { network, case: usable, answer, prior: "nodes" in prior ? prior : null };
  }
}

/**
 * Wraps a panel's own questions, so that each call cancels the one before, as does a change of
 * case.
 * @param {Session} session
 * @param {(message: string) => void} failed
 */
export function latestOnly(session, failed) {
  let last = new AbortController();
  return (/** @type {(signal: AbortSignal) => Promise<void>} */ job) => {
    last.abort();
    const signal = AbortSignal.any([(last = new AbortController()).signal, session.signal]);
    job(signal).catch((error) => signal.aborted || failed(error.message));
  };
}
