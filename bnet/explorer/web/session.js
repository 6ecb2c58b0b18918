// The state of the page: what the user has said, and the latest answer to it.

import { paramsKey, sameCase, splitByValidity } from "./findings.js";

/**
 * "view": the user changed something. "network": it was read. "shown": an answer came.
 * "file": it was saved, here or elsewhere, or a change to it was refused.
 * @typedef {"view" | "network" | "shown" | "file"} Topic
 *
 * What undoing a change brings back. For an edit, that includes a version of the file.
 * @typedef {{ view: Partial<View>, version?: number }} Step
 */

/** @type {Case} */
export const NOTHING = { findings: [], params: [] };

const BLANK_MILLISECONDS = 1000; // how long to wait for a first answer before showing empty cards
const CHANGED_ON_DISK = "The file was changed on disk, and this is its new version.";

export class Session {
  /** @type {Shown | null} */
  shown = null;
  /** Why nothing could be asked at all, if so. */
  trouble = "";
  busy = true;
  /** What there is to say of the last change to the file. */
  report = { text: "", isRefusal: false };
  /** @type {Step[]} */
  #past = [];
  /** @type {Step[]} */
  #future = [];
  /** @type {number | undefined} of the file */
  #version;
  /** The edits are saved in turn. Meanwhile, `#heard` has the newest version that is reported. */
  #saving = Promise.resolve(true);
  #unsaved = 0;
  #heard = 0;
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

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /**
   * @param {Topic[]} topics
   * @param {() => void} listener
   */
  on(topics, listener) {
    this.#listeners.push([topics, listener]);
  }

  /** @param {Topic} topic */
  #tell(topic) {
    for (const [topics, listener] of this.#listeners) if (topics.includes(topic)) listener();
  }

  /**
   * @param {Partial<View>} change
   * @param {boolean} undoable
   */
  change(change, undoable = true) {
    const before = this.view.case;
    this.view = { ...this.view, ...change };
    if (sameCase(before, this.view.case)) return this.#tell("view");
    if (undoable) {
      this.#past.push({ view: { case: before } });
      this.#future.length = 0;
    }
    this.refresh();
  }

  /** @param {Finding[]} findings */
  say(findings) {
    this.change({ case: { ...this.view.case, findings } });
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  /**
   * @param {Step[]} from
   * @param {Step[]} to
   */
  #travel(from, to) {
    if (this.#unsaved) return void this.#saving.then(() => this.#travel(from, to));
    const { view, version } = from.pop() ?? {};
    if (!view) return;
    if (version !== undefined) return void this.#save({ do: "restore", version }, () => view, to);
    // Typing that ended where it began adds nothing to undo.
    if (sameCase(view.case ?? NOTHING, this.view.case) && from.length) this.#travel(from, to);
    else {
      to.push({ view: { case: this.view.case } });
      this.change(view, false);
    }
  }

  /**
   * Changes the model's file, and says whether that was done.
   * @param {Change} change
   * @param {(view: View) => Partial<View>} follow what must change in the view along with it
   */
  edit(change, follow = () => ({})) {
    return this.#save(change, follow, this.#past);
  }

  /**
   * @param {Change} change
   * @param {(view: View) => Partial<View>} follow
   * @param {Step[]} history in which to keep the way back
   */
  #save(change, follow, history) {
    const save = async () => {
      const version = this.#version ?? 0;
      const saved = await this.ask("edit", { version, change }).catch((error) => ({
        refused: String(error.message),
      }));
      const isRefusal = "refused" in saved;
      if (!isRefusal) {
        history.push({ view: this.view, version });
        if (change.do !== "restore") this.#future.length = 0;
        [this.view, this.#version] = [{ ...this.view, ...follow(this.view) }, saved.version];
      }
      this.#unsaved -= 1;
      this.hear(Math.max(this.#heard, this.#version ?? 0));
      this.report = { text: isRefusal ? saved.refused : saved.notes.join("\n"), isRefusal };
      this.#tell("file");
      if (!isRefusal) this.#variant = null;
      if (!this.#unsaved) await this.refresh();
      return !isRefusal;
    };
    this.#unsaved += 1;
    this.busy = true;
    this.#tell("view");
    return (this.#saving = this.#saving.then(save));
  }

  /**
   * Takes note of the version of the file that a message from the server came from.
   * @param {number} version
   */
  hear(version) {
    this.#heard = Math.max(this.#heard, version);
    if (this.#unsaved || version === (this.#version ??= version)) return;
    if (version > this.#version) {
      // Undoing an edit would now undo what someone else has saved, too.
      this.#version = version;
      for (const steps of [this.#past, this.#future])
        steps.splice(0, Infinity, ...steps.filter((step) => step.version === undefined));
      this.report = { text: CHANGED_ON_DISK, isRefusal: false };
      this.#tell("file");
    }
    this.#variant = null;
    this.refresh();
  }

  /** Any earlier question is dropped, so a slow answer never replaces a newer one. */
  async refresh() {
    this.#latest.abort();
    const { signal } = (this.#latest = new AbortController());
    let before = this.shown?.network;
    this.busy = true;
    this.#tell("view");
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
    this.busy = this.#unsaved > 0;
    if (this.shown?.network !== before) this.#tell("network");
    this.#tell("shown");
  }

  /**
   * While a first answer is slow, the cards are better than a blank.
   * @param {Network} network
   */
  #showUnanswered(network) {
    if (this.shown) return;
    this.shown = { network, case: NOTHING, answer: { refused: "" }, prior: null };
    this.#tell("network");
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
