// One card of the graph. The scene gives its measures, and drawing/paint.py its look.

import { fill, set, svg, write } from "../dom.js";
import { captionOf, rowAttributes, stepAttributes } from "./caption.js";
import { plot } from "./plot.js";
import { Strips } from "./strips.js";

/** @import { Row } from "./caption.js" */

export const LEADING = 1.3;
const MAX_ROWS = 8;
const LARGEST_NAME = 34; // points, on a card that has shrunk to its name
const RULE = /\S.{0,37}(?=\s|$)|\S+/gsu; // a line of a policy
const FAMILY = '"DejaVu Sans", Verdana, sans-serif'; // as in styles/cards.css
const BUTTON = { role: "button", tabindex: 0 };

const ruler = /** @type {CanvasRenderingContext2D} */ (
  document.createElement("canvas").getContext("2d")
);
ruler.font = `100px ${FAMILY}`;

/**
 * @param {string} text
 * @param {number} size
 */
export function textWidth(text, size) {
  return (ruler.measureText(text).width * size) / 100;
}

/**
 * @param {string} text
 * @param {number} size
 * @param {number} room
 */
function fitting(text, size, room) {
  if (text.length * size * 0.55 < room * 0.5) return size;
  return Math.min(size, room / textWidth(text, 1));
}

/**
 * Text that is set smaller if it is wider than its room.
 * @param {SVGTextElement} element
 * @param {string} text
 * @param {number} size
 * @param {number} room
 */
export function fit(element, text, size, room) {
  if (element.textContent === text) return element;
  write(element, text);
  return set(element, { "font-size": fitting(text, size, room).toFixed(2) });
}

export class CardView {
  #notes = "";
  #bare = false;
  /** @type {Shown | undefined} */
  #shown;

  /**
   * @param {Network} network
   * @param {Scene} scene
   * @param {number} place
   */
  constructor(network, scene, place) {
    const [node, card] = [network.nodes[place], scene.cards[place]];
    const { width, height, header, stack, radius } = card;
    this.node = node;
    this.card = card;
    this.sizes = scene.sizes;
    this.place = place;
    const sheets = (stack ? [stack, stack / 2, 0] : [0]).map((shift) =>
      svg("rect", { class: "sheet", x: shift, y: shift, width, height, rx: radius }),
    );
    this.words = svg("g", { class: "middle" });
    this.plot = svg("g", { transform: `translate(${scene.sizes.pad} ${header})` });
    this.heading = svg(
      "g",
      { ...BUTTON, class: "heading", "data-action": "select" },
      node.description && svg("title", {}, node.description),
      svg("rect", {
        class: "target",
        width,
        height: card.curved ? height : header - 1,
        rx: radius,
      }),
      this.words,
      this.plot,
    );
    let top = header;
    const left = card.columns.label + scene.sizes.gap;
    const measures = { ...card, left, width: width - scene.sizes.pad - left, sizes: scene.sizes };
    this.strips = node.groups && new Strips(node, place, measures);
    this.rows = (this.strips ? [] : card.rows).map((rowHeight, index) =>
      this.#row(index, (top += rowHeight) - rowHeight, rowHeight),
    );
    this.element = svg(
      "g",
      {
        class: `card ${card.shape}`,
        role: "group",
        "aria-label": node.title,
        "data-place": place,
        "data-unfilled": node.placeholder,
      },
      svg("rect", {
        class: "halo",
        x: -4,
        y: -4,
        width: width + stack + 8,
        height: height + stack + 8,
        rx: radius + 3,
      }),
      ...sheets,
      this.heading,
      this.strips && set(this.strips.element, { transform: `translate(0 ${header})` }),
      ...this.rows.flatMap((row) => [row.button, ...row.steps]),
    );
    set(this.element, { transform: `translate(${card.corner.join(" ")})` });
  }

  /**
   * @param {number} index
   * @param {number} top
   * @param {number} height
   */
  #row(index, top, height) {
    const { pad, gap, state, prior } = this.sizes;
    const { columns, labels, width, stack } = this.card;
    const [x, y] = [columns.label + gap, top + state];
    const lines = (labels[index] ?? [""]).map((line, i) =>
      fit(
        svg("text", { x: pad, y: y + i * state * LEADING }),
        line,
        state,
        columns.label - pad + gap / 2,
      ),
    );
    const parts = {
      label: labels.length ? null : lines[0],
      bar: svg("rect", { class: "bar", x, y: top + 1.8, height: 6.5, width: 0 }),
      prior: svg("rect", { class: "prior", x, y: top + 8.9, height: 2.2, width: 0 }),
      track: svg("rect", { class: "track", x, y: top + 1.8, height: 6.5 }),
      reading: svg("text", { class: "end", y }),
      was: svg("text", { class: "faint end", x: columns.prior, y }),
      never: svg("text", { class: "never", x: x + 2, y: top + 7.8 }),
    };
    const button = svg(
      "g",
      { ...BUTTON, class: "row" },
      svg("rect", { class: "target", x: 3, y: top - 1, width: columns.prior + 1, height, rx: 3 }),
      ...lines,
      ...[parts.track, parts.bar, parts.prior, parts.reading, parts.was, parts.never],
    );
    const span = (width - pad / 2 - columns.prior - gap) / 2;
    const steps = (stack ? ["−", "+"] : []).map((sign, i) => {
      const left = columns.prior + gap + i * span;
      return svg(
        "g",
        { ...BUTTON, class: "step" },
        svg("rect", {
          class: "target",
          x: left,
          y: top - 0.3,
          width: span - 2,
          height: state + 3.2,
          rx: 3,
        }),
        svg("text", { class: "middle", x: left + span / 2 - 1, y, "font-size": prior + 2 }, sign),
      );
    });
    return { button, steps, ...parts };
  }

  /**
   * A bare card shows only its name, as large as will fit. It keeps its names for screen readers.
   * @param {boolean} bare
   */
  strip(bare) {
    if (bare === this.#bare) return;
    this.#bare = this.element.classList.toggle("bare", bare);
    if (bare && !this.heading.querySelector(".plate")) this.heading.append(this.#plate());
    if (this.#shown && !bare) this.paint(this.#shown);
  }

  #plate() {
    const { width, height } = this.card;
    const name = this.node.label;
    const sizeOf = (/** @type {string[]} */ lines) =>
      Math.min(
        (0.8 * height) / (LEADING * lines.length),
        ...lines.map((line) => fitting(line, LARGEST_NAME, width - this.sizes.pad)),
      );
    // A long name is broken between two of its words, if that lets it be larger.
    const breaks = [...name.matchAll(/(?<=[ _.])|(?<=\p{Ll})(?=\p{Lu})/gu)].map(
      ({ index }) => index,
    );
    const lines = breaks
      .map((at) => [name.slice(0, at).trim(), name.slice(at)])
      .reduce((best, each) => (sizeOf(each) > sizeOf(best) ? each : best), [name]);
    const size = sizeOf(lines);
    const top = height / 2 + size * (0.35 - (LEADING * (lines.length - 1)) / 2);
    return svg(
      "g",
      { class: "plate middle", "font-size": size.toFixed(2) },
      svg("rect", { class: "target", width, height, rx: this.card.radius }),
      ...lines.map((line, i) => svg("text", { x: width / 2, y: top + i * size * LEADING }, line)),
    );
  }

  /** @param {Shown} shown */
  paint(shown) {
    this.#shown = shown;
    const { mark, notes, rows, curve } = captionOf(shown, this.place, MAX_ROWS);
    const { pad, plot: height, prior } = this.sizes;
    set(this.element, { "data-mark": mark });
    set(this.heading, { "aria-label": [`Details of ${this.node.title}`, ...notes].join(". ") });
    const lines = this.node.isDecision
      ? notes.flatMap((note) => note.slice(0, 200).match(RULE) ?? [])
      : notes;
    if (!this.#bare) this.#paintWords(lines);
    this.strips?.paint(shown);
    rows.forEach((row, index) => this.#paintRow(this.rows[index], row));
    if (this.card.curved)
      fill(this.plot, ...(curve ? plot(curve, this.card.width - 2 * pad, height, prior) : []));
  }

  /**
   * Paints the notes. If a line is left over, it shows the start of the node's description.
   * @param {string[]} notes
   */
  #paintWords(notes) {
    const { title, name, header, width } = this.card;
    const { pad, note, title: large } = this.sizes;
    const key = JSON.stringify(notes);
    if (key === this.#notes) return;
    this.#notes = key;
    const [inside, line] = [width - 2 * pad, note * LEADING];
    const room =
      header -
      9 -
      (this.strips ? this.sizes.cell : 0) -
      title.length * large * LEADING -
      name.length * line;
    const aside =
      notes.length + 1 <= Math.round(room / line)
        ? shortened(this.node.description, note, inside)
        : "";
    const count = notes.length + Number(aside !== "");
    const small = Math.min(note, room / count / LEADING);
    let top = 6 + Math.max(room - count * line, 0) / 2;
    const next = (
      /** @type {string} */ text,
      /** @type {number} */ size,
      /** @type {string} */ kind,
    ) =>
      fit(
        svg("text", {
          class: kind,
          x: width / 2,
          y: (top += size * LEADING) - size * (LEADING - 1),
        }),
        text,
        size,
        inside,
      );
    fill(
      this.words,
      ...title.map((text) => next(text, large, "title")),
      ...name.map((text) => next(text, note, "faint")),
      aside && next(aside, note, "faint"),
      ...notes.map((text) => next(text, small, "note")),
    );
  }

  /**
   * @param {CardView["rows"][number]} parts
   * @param {Row} row
   */
  #paintRow(parts, row) {
    const { pad, gap, state, prior } = this.sizes;
    const { columns } = this.card;
    const spare = !row.was ? columns.prior - columns.reading : 0;
    const track = columns.track + spare - columns.label - gap;
    // Anything that can happen gets a sliver.
    const length = (/** @type {number | null} */ value) =>
      value ? Math.max(value * track, 0.6).toFixed(2) : 0;
    set(parts.button, rowAttributes(row));
    if (this.#bare) return;
    set(parts.bar, { width: length(row.value) });
    set(parts.track, { width: length(1) });
    set(parts.reading, { x: columns.reading + spare });
    set(parts.prior, { width: length(row.prior) });
    if (parts.label) fit(parts.label, row.label, state, columns.label - pad + gap / 2);
    fit(parts.reading, row.reading, state, columns.reading - columns.track - 3);
    fit(parts.was, row.was, prior, columns.prior - columns.reading - 3);
    fit(parts.never, row.impossible ? "impossible" : "", prior, track - 2);
    parts.steps.forEach((step, i) => set(step, stepAttributes(this.node, row, i ? 1 : -1)));
  }
}

/**
 * @param {string} text
 * @param {number} size
 * @param {number} room
 */
function shortened(text, size, room) {
  const line = text.slice(0, 200).replace(/\s+/g, " ").trim();
  const share = fitting(line, size, room) / size;
  return share > 0.9
    ? line
    : `${[...line]
        .slice(0, Math.floor(share * line.length) - 1)
        .join("")
        .trim()}…`;
}
