// Undo and redo, and the edits to the model's file, which can be undone just as findings can.

import { sameCase } from "./findings.js";

/** @import { Session } from "./session.js" */

/**
 * What undoing a change brings back. For an edit, that includes a version of the file.
 * @typedef {{ view: Partial<View> & { case: Case }, version?: number }} Step
 * @typedef {(view: View) => Partial<View>} Follow what must change in the view along with an edit
 */

const CHANGED_ON_DISK = "The file was changed on disk, and this is its new version.";

export class History {
  /** @type {Step[]} */
  past = [];
  /** @type {Step[]} */
  future = [];
  /** What there is to say of the last changes to the file. */
  report = { text: "", isRefusal: false };
  /** How many edits are waiting. They are saved in turn. */
  unsaved = 0;
  #saving = Promise.resolve(true);
  /** @type {number | undefined} of the file, as the page has it */
  #version;
  /** The newest version that the server has spoken of. */
  #heard = 0;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
  }

  /** @param {Case} before the case that the user is changing */
  add(before) {
    this.past.push({ view: { case: before } });
    this.future.length = 0;
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  /**
   * @param {Step[]} from
   * @param {Step[]} to
   */
  #travel(from, to) {
    if (this.unsaved) return void this.#saving.then(() => this.#travel(from, to));
    const [{ view, version } = {}, now] = [from.pop(), this.session.view.case];
    if (!view) return;
    if (version !== undefined)
      this.#save(
        () => ({ do: "restore", version }),
        () => view,
        to,
      );
    // Typing that ended where it began adds nothing to undo.
    else if (sameCase(view.case, now) && from.length) this.#travel(from, to);
    else {
      to.push({ view: { case: now } });
      this.session.change(view, false);
    }
  }

  /**
   * Changes the model's file, and says whether that was done.
   * @param {() => Change} make called in its turn, as an earlier edit may change a name
   * @param {Follow} follow called only if the change was made
   */
  edit(make, follow = () => ({})) {
    return this.#save(make, follow, this.past);
  }

  /**
   * @param {() => Change} make
   * @param {Follow} follow
   * @param {Step[]} steps in which to keep the way back
   */
  #save(make, follow, steps) {
    const { session } = this;
    const save = async () => {
      const [version, change] = [this.#version ?? 0, make()];
      const saved = await session
        .ask("edit", { version, change })
        .catch((error) => ({ refused: String(error.message) }));
      const isRefusal = "refused" in saved;
      if (!isRefusal) {
        steps.push({ view: session.view, version });
        if (change.do !== "restore") this.future.length = 0;
        this.#version = saved.version;
        session.forgetNetwork(follow(session.view));
      }
      const { text, isRefusal: wasRefusal } = this.report;
      const lines = [text, ...(isRefusal ? [saved.refused] : saved.notes)].filter(Boolean);
      this.unsaved -= 1;
      this.hear(Math.max(this.#heard, this.#version ?? 0));
      this.#tell(lines.join("\n"), isRefusal || wasRefusal);
      if (!this.unsaved) await session.refresh();
      return !isRefusal;
    };
    if (!this.unsaved) this.report = { text: "", isRefusal: false };
    this.unsaved += 1;
    session.busy = true;
    session.tell("view");
    return (this.#saving = this.#saving.then(save));
  }

  /**
   * @param {string} text
   * @param {boolean} isRefusal
   */
  #tell(text, isRefusal) {
    this.report = { text, isRefusal };
    this.session.tell("file");
  }

  /**
   * Takes note of the version of the file that a message from the server came from.
   * @param {number} version
   */
  hear(version) {
    this.#heard = Math.max(this.#heard, version);
    if (this.unsaved || version === (this.#version ??= version)) return;
    if (version > this.#version) {
      this.#version = version;
      // Undoing an edit would now undo what someone else has saved, too.
      for (const steps of [this.past, this.future])
        steps.splice(0, Infinity, ...steps.filter((step) => step.version === undefined));
      this.#tell(CHANGED_ON_DISK, false);
    }
    this.session.forgetNetwork({});
    this.session.refresh();
  }
}
