// Typing a chain's observations, step by step.

import { html } from "../dom.js";
import { entriesOf, settledAt, variableName } from "../entries.js";
import { findingsOn, valueOf } from "../findings.js";
import { withCommas } from "../text.js";
import { Boxes } from "./boxes.js";

/** @import { Session } from "../session.js" */

/**
 * The list replaces the node's plain observations. A step that it leaves blank keeps any other.
 * @param {Session} session
 * @param {Network} network
 * @param {NetworkNode} node
 */
export function stepList(session, network, node) {
  const example = node.curved ? "1.5, , 2" : `${node.states[0]}, , ${node.states.at(-1)}`;
  const field = html("input", {
    type: "text",
    placeholder: example,
    "aria-label": "Observations in order",
  });
  const plain = () =>
    entriesOf(network, session.findings, node).flatMap((entry) =>
      entry.findings.flatMap((finding) =>
        finding.kind === "is" && (settledAt(node, entry) || node.range)
          ? { ...entry, finding }
          : [],
      ),
    );
  const boxes = new Boxes(session, [field], () => {
    /** @type {string[]} */
    const texts = [];
    for (const { copy, finding } of plain()) texts[copy] = finding.value;
    return [Array.from(texts, (each) => each ?? "").join(", ")];
  });
  const submit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const texts = field.value
      .replace(/[\s,]+$/, "")
      .split(",")
      .map((text) => text.trim());
    const values = texts.map(
      (text) =>
        [text, ...node.states].find(
          (each) => valueOf(node, each) && each.toLowerCase() === text.toLowerCase(),
        ) ?? text,
    );
    const bad = values.findIndex((value) => value && !valueOf(node, value));
    if (values.length > node.repeat)
      return boxes.say(`There are only ${withCommas(node.repeat)} steps.`);
    if (bad >= 0) return boxes.say(`At step ${bad + 1}, ${node.label} cannot be ${values[bad]}.`);
    const typed = values.flatMap((value, copy) =>
      value ? { name: variableName(node, copy), kind: /** @type {const} */ ("is"), value } : [],
    );
    const names = new Set(typed.map(({ name }) => name));
    const old = new Set([
      ...plain().map(({ finding }) => finding),
      ...findingsOn(network, session.findings, node).filter(({ name }) => names.has(name)),
    ]);
    session.say([...session.findings.filter((each) => !old.has(each)), ...typed]);
  };
  const form = html(
    "form",
    { class: "numbers", submit },
    "In order",
    field,
    html("button", { "aria-label": "Observe these steps" }, "Observe"),
  );
  return { element: html("div", {}, form, boxes.line), update: () => boxes.update() };
}
