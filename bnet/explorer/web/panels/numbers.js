// Typing a number or an interval.

import { html } from "../dom.js";
import { countOf, findingsFor, replaced, withCount } from "../edits.js";
import { rangeOf, valueOf } from "../findings.js";
import { Boxes } from "./boxes.js";

/** @import { Session } from "../session.js" */

/**
 * A form for each. On all the copies of a node, each number or interval is one more observation.
 * @param {Session} session
 * @param {Network} network
 * @param {NetworkNode} node
 * @param {string} name
 * @param {boolean} all
 */
export function numberForms(session, network, node, name, all) {
  const range = /** @type {NonNullable<NetworkNode["range"]>} */ (node.range);
  const limits = range.nearest ? { min: null, max: null } : { min: range.low, max: range.high };
  const [exact, from, to] = ["Exactly", "From", "To"].map((label) =>
    html("input", {
      type: "number",
      step: range.whole ? 1 : "any",
      "aria-label": label,
      ...limits,
    }),
  );

  const values = () =>
    findingsFor(network, session.findings, name).flatMap(({ kind, value }) =>
      kind === "is" || kind === "do" ? (valueOf(node, value) ?? []) : [],
    );
  const usedNumber = () => [String(values().find((value) => "number" in value)?.number ?? "")];
  const usedEnds = () => {
    const { low = NaN, high = NaN } = values().find((value) => "low" in value) ?? {};
    const margin = range.whole ? 0.5 : 0; // an interval of whole numbers reaches this far past them
    return [low + margin, high - margin].map((end) => (Number.isFinite(end) ? String(end) : ""));
  };

  const text = (/** @type {HTMLInputElement} */ field) =>
    field.value ? String(field.valueAsNumber) : "";
  const interval = () => {
    const [start, end] = [text(from), text(to)];
    // With spaces it is not taken for a bin, which at an end holds what lies beyond too.
    const dots = node.states.includes(`${start}..${end}`) ? " .. " : "..";
    return start && end ? start + dots + end : start ? `>=${start}` : end && `<=${end}`;
  };

  /**
   * @param {Boxes} boxes
   * @param {() => string} read
   * @param {(Node | string)[]} children
   */
  const form = (boxes, read, ...children) => {
    const submit = (/** @type {SubmitEvent} */ event) => {
      event.preventDefault();
      const [value, { findings }] = [read(), session];
      const kind = /** @type {"is" | "do"} */ (event.submitter?.getAttribute("value"));
      if (!value && boxes.used().some(Boolean))
        return session.say(replaced(network, findings, name, null));
      if (!valueOf(node, value))
        return boxes.say(`Give ${rangeOf(node)}, or an interval from low to high.`);
      if (!all || kind === "do")
        return session.say(replaced(network, findings, name, { name, kind, value }));
      const count = countOf(network, findings, node, value) + 1;
      const added = withCount(network, findings, node, value, count);
      if (countOf(network, added, node, value) === count) session.say(added);
      else boxes.say("Not used: no copy is left to observe.");
    };
    return {
      element: html("div", {}, html("form", { class: "numbers", submit }, ...children), boxes.line),
      update: () => boxes.update(),
    };
  };
  const observe = (/** @type {string} */ what) =>
    html(
      "button",
      { value: "is", "aria-label": `${all ? "Add" : "Observe"} the ${what}` },
      all ? "Add" : "Observe",
    );
  const force = html(
    "button",
    { value: "do", title: "Set it yourself, ignoring its causes" },
    "Set (do)",
  );
  const [number, ends] = [
    new Boxes(session, [exact], usedNumber),
    new Boxes(session, [from, to], usedEnds),
  ];
  return [
    form(number, () => text(exact), "Exactly", exact, observe("number"), force),
    form(ends, interval, "From", from, "to", to, observe("interval")),
  ];
}
