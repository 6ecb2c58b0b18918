// The graph or the list: which shows, when it is painted, and what a click or key on it does.

import { atChosenStep, targetOf } from "../chosen.js";
import { byId, fill, set, write } from "../dom.js";
import { countOf, toggled, withCount } from "../edits.js";
import { variableName } from "../entries.js";
import { Graph } from "./graph.js";
import { List } from "./list.js";
import { fitScale } from "./viewport.js";

/** @import { Session } from "../session.js" */

const LEGIBLE = { wide: 0.33, narrow: 1.1 }; // pixels to a point, below which the list shows first
const SLICE = 40; // milliseconds of painting, before the browser has a turn
const PATIENCE = 400; // milliseconds, before the page shows that it is waiting
const ZOOM = 1.4;

export class Stage {
  graph = new Graph();
  #list = new List();
  #frame = byId("display");
  /** @type {Display} */
  display = this.graph;
  /** @type {"graph" | "list" | null} */
  #chosen = null;
  /** @type {Set<number> | null} */
  #found = null;
  #painting = 0;
  #waiting = 0;
  /** Settles when every card shows the last answer. */
  painted = Promise.resolve();

  /**
   * @param {Session} session
   * @param {(finding: Finding, findings: Finding[]) => void} explain an impossible state
   * @param {boolean} isEdited if so, the graph shows first, and a click never closes the details
   */
  constructor(session, explain, isEdited) {
    this.isEdited = isEdited;
    if (isEdited) this.#chosen = "graph";
    this.session = session;
    this.explain = explain;
    session.on(["network"], () => {
      this.#build();
      if (session.busy) this.#paint();
    });
    session.on(["shown"], () => this.#paint());
    session.on(["view"], () => {
      if (session.busy) this.#setBusy(true);
      this.#select();
    });
    set(this.#frame, {
      click: (event) => this.#act(event),
      keydown: (event) => this.#key(event),
      focusin: ({ target }) =>
        target.matches(":focus-visible") && this.display.reveal(placeOf(target)),
    });
    const { viewport } = this.graph;
    set(byId("mode"), { click: () => this.choose(this.display === this.graph ? "list" : "graph") });
    set(byId("zoom-in"), { click: () => viewport.zoom(ZOOM) });
    set(byId("zoom-out"), { click: () => viewport.zoom(1 / ZOOM) });
    set(byId("fit"), { click: () => viewport.fit() });
  }

  /** @param {"graph" | "list"} mode */
  choose(mode) {
    this.#chosen = mode;
    if ((mode === "graph") === (this.display === this.graph)) return;
    this.#build();
    this.#paint();
  }

  /**
   * Null is no search.
   * @param {Set<number> | null} places
   */
  highlight(places) {
    this.display.highlight((this.#found = places));
    if (this.display === this.graph) return;
    this.#select();
    this.#paint();
  }

  #build() {
    const { network } = this.session.shown ?? {};
    if (!network) return;
    const { scene } = network;
    const least = this.#frame.clientWidth < 600 ? LEGIBLE.narrow : LEGIBLE.wide;
    this.#chosen ??= scene && fitScale(this.#frame, scene) >= least ? "graph" : "list";
    const drawn = scene && this.#chosen === "graph";
    this.display = drawn ? this.graph : this.#list;
    if (!this.display.element.isConnected) fill(this.#frame, this.display.element);
    if (drawn) this.graph.build(network, scene);
    else this.#list.build(network);
    this.display.highlight(this.#found);
    this.#select();
    write(set(byId("mode"), { hidden: !scene }), drawn ? "List" : "Graph");
    set(byId("zoom"), { hidden: !drawn });
  }

  #select() {
    const { chosen } = this.session.view;
    this.display.select(chosen === null ? null : (targetOf(this.session)?.place ?? null));
  }

  /** @param {boolean} busy */
  #setBusy(busy) {
    const { classList } = document.body;
    set(this.#frame, { "aria-busy": String(busy) });
    if (busy) return void (this.#waiting ||= setTimeout(() => classList.add("slow"), PATIENCE));
    clearTimeout(this.#waiting);
    this.#waiting = 0;
    classList.remove("slow");
  }

  #paint() {
    const turn = ++this.#painting;
    const { shown } = this.session;
    const paint = async () => {
      let start = performance.now();
      for (const place of shown ? this.display.order() : []) {
        if (performance.now() - start > SLICE) {
          await nextTask();
          if (turn !== this.#painting) return;
          start = performance.now();
        }
        if (shown) this.display.paint(shown, place);
      }
      this.#setBusy(this.session.busy);
    };
    this.painted = paint();
  }

  /** @param {MouseEvent | KeyboardEvent} event */
  #act(event) {
    const { session } = this;
    const control = /** @type {Element} */ (event.target).closest("[data-action]");
    if (!control || !session.shown || control.getAttribute("aria-disabled") === "true") return;
    const { network } = session.shown;
    const [node, action] = [network.nodes[placeOf(control)], control.getAttribute("data-action")];
    const value = node.states[Number(control.getAttribute("data-state"))];
    // A stray click must not wipe out a count, so it opens the boxes that change one.
    const isCounted =
      action === "toggle" &&
      !node.groups &&
      !event.altKey &&
      countOf(network, session.findings, node, value) > 1;
    if (action === "select" || isCounted) {
      const isOpen = !this.isEdited && session.view.details && targetOf(session)?.node === node;
      if (isOpen && !isCounted && !control.closest(".bare")) session.change({ details: false });
      else this.goTo(placeOf(control), Boolean(control.closest(".bare")));
      return;
    }
    if (action !== "toggle") {
      const count = countOf(network, session.findings, node, value) + (action === "more" ? 1 : -1);
      return session.say(withCount(network, session.findings, node, value, count));
    }
    const kind = node.isDecision ? "is" : event.altKey ? "do" : event.shiftKey ? "any" : "is";
    const copy = control.getAttribute("data-copy");
    const name = copy === null ? node.name : variableName(node, Number(copy));
    const findings = toggled(network, session.findings, node, value, kind, name);
    const plain = kind === "is" && !node.repeat && control.getAttribute("aria-pressed") === "false";
    if (plain && !session.busy && control.hasAttribute("data-impossible")) {
      this.explain({ name: node.name, kind, value }, findings);
    } else {
      session.say(findings);
    }
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const target = /** @type {Element} */ (event.target);
    const { key } = event;
    if (event.ctrlKey || event.metaKey) return;
    if (key === "Enter" || key === " ") this.#act(event);
    else if (key === "ArrowDown" || key === "ArrowUp")
      this.#step(target, ".heading, .row, .cell[role]", key === "ArrowDown");
    else if (key === "ArrowRight" || key === "ArrowLeft") {
      this.#step(
        target.closest(".card")?.querySelector(".heading"),
        ".heading",
        key === "ArrowRight",
      );
    } else if (key === "+" || key === "=" || key === "-")
      this.graph.viewport.zoom(key === "-" ? 1 / ZOOM : ZOOM);
    else if (key === "0") this.graph.viewport.fit();
    else return;
    event.preventDefault();
  }

  /**
   * @param {Element | null | undefined} from
   * @param {string} kind
   * @param {boolean} forward
   */
  #step(from, kind, forward) {
    const all = [...this.#frame.querySelectorAll(`${kind}, :focus.step`)];
    const next = all[all.findIndex((each) => each === from) + (forward ? 1 : -1)];
    /** @type {HTMLElement | undefined} */ (next)?.focus({ preventScroll: true });
  }

  /**
   * Chooses a node, and opens its details.
   * @param {number} place
   * @param {boolean} reveals whether to bring its card into view, at a size that can be read
   */
  goTo(place, reveals = true) {
    const node = this.session.shown?.network.nodes[place];
    if (reveals) this.display.reveal(place);
    if (node) this.session.change({ chosen: atChosenStep(this.session, node), details: true });
  }

  /**
   * Take the keyboard to a node's card.
   * @param {number} place
   */
  focus(place) {
    const heading = this.#frame.querySelector(`[data-place="${place}"] .heading`);
    /** @type {HTMLElement | null} */ (heading)?.focus({ preventScroll: true });
  }
}

/** @param {Element} element */
export function placeOf(element) {
  return Number(element.closest("[data-place]")?.getAttribute("data-place"));
}

/** Lets the browser have a turn. It posts a message, since browsers delay timers. */
function nextTask() {
  return new Promise((resume) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resume;
    port2.postMessage(null);
  });
}
