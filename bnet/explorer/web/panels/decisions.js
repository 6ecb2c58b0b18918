// Each decision's policy and its options' expected utilities, and what all the payoffs come to.

import { bestOf, solutionIn } from "../diagram.js";
import { button, byId, html, refill, set } from "../dom.js";
import { formatUtilities, withCommas } from "../text.js";

/** @import { Session } from "../session.js" */

/** @param {Session} session */
export function mountDecisions(session) {
  const panel = byId("decisions");
  session.on(["shown"], () => {
    const { shown } = session;
    if (!shown) return;
    const { network, answer } = shown;
    const solution = solutionIn(answer);
    // Where each decision is a question of its own, a total would mean nothing.
    const totals =
      solution && !(network.separate && network.decisions.length > 1) ? solution : null;
    const write = writer("decisions" in answer ? answer.decisions : [], totals);
    const parts = network.decisions.flatMap(({ name, options }, index) => {
      const found = "decisions" in answer ? answer.decisions[index] : null;
      const made = shown.case.findings.find((each) => each.name === name);
      const policy = solution?.policies[index];
      return [
        html(
          "h3",
          {},
          button(name, () => session.change({ chosen: name, details: true }), { class: "link" }),
        ),
        made && html("p", {}, `You chose ${made.value}.`),
        ...(policy?.given.length ? rule(name, policy) : []),
        found && "utilities" in found
          ? table(name, options, found, write)
          : !made && refusal(found),
      ];
    });
    const any = network.decisions.length > 0 || network.payoffs.length > 0;
    const whyNot = "nodes" in answer && !solution && refusal(answer.solution);
    refill(
      set(panel, { hidden: !any }),
      html("h2", {}, "Decisions"),
      ...parts,
      ...(totals ? total(network, totals, write) : [any && whyNot]),
    );
  });
}

/** @param {number[]} parts */
function sum(parts) {
  return parts.reduce((a, b) => a + b, 0);
}

/**
 * Returns a function that gives each of the panel's figures the same decimal places.
 * @param {(Utilities | Failure)[]} decisions
 * @param {Solution | null} solution
 */
function writer(decisions, solution) {
  const found = decisions.flatMap((each) => ("utilities" in each ? each : []));
  const { payoffs = [], errors = [] } = solution ?? {};
  const values = [...found.flatMap(({ utilities }) => utilities), ...payoffs, sum(payoffs)];
  const texts = formatUtilities(values, Math.max(sum(errors), ...found.map(({ error }) => error)));
  return (/** @type {number} */ value) => texts[values.indexOf(value)];
}

/** @param {object | null} found */
function refusal(found) {
  return html(
    "p",
    { class: "muted" },
    found && "refused" in found ? String(found.refused) : "No answer.",
  );
}

/**
 * @param {string} name
 * @param {Policy} policy
 */
function rule(name, { rule: words, given, rows, length }) {
  const head = [...given, name].map((text) => html("th", { scope: "col" }, text));
  const body = rows.map((row) => html("tr", {}, ...row.map((text) => html("td", {}, text))));
  return [
    html("p", {}, html("b", {}, words)),
    html(
      "details",
      {},
      html("summary", {}, "Its table"),
      html(
        "div",
        { class: "scrolls", tabindex: 0, role: "group", "aria-label": `The policy of ${name}` },
        html("table", {}, html("thead", {}, html("tr", {}, ...head)), html("tbody", {}, ...body)),
      ),
      length > rows.length &&
        html(
          "p",
          { class: "muted" },
          `These are the first ${rows.length} of ${withCommas(length)} cases.`,
        ),
    ),
    html("p", { class: "muted" }, "If you had to choose now, before you know that:"),
  ];
}

/**
 * @param {Network} network
 * @param {Solution} solution
 * @param {(value: number) => string} write
 */
function total({ payoffs: named }, { payoffs }, write) {
  const row = (/** @type {string} */ title, /** @type {string} */ value, best = false) =>
    html(
      "tr",
      { class: best && "best" },
      html("th", { scope: "row" }, title),
      html("td", { class: "number" }, value),
    );
  const parts = named.map(({ title }, i) => row(title, write(payoffs[i])));
  return [
    html("h3", {}, "With the open decisions made at their best"),
    html(
      "table",
      { "aria-label": "Payoffs" },
      html(
        "tbody",
        {},
        ...(parts.length > 1 ? parts : []),
        row("Expected utility", write(sum(payoffs)), true),
      ),
    ),
  ];
}

/**
 * @param {string} name
 * @param {string[]} options
 * @param {Utilities} found
 * @param {(value: number) => string} write
 */
function table(name, options, found, write) {
  const best = bestOf(found);
  const mark = best.filter(Boolean).length > 1 ? "✓ level" : "✓ best";
  const rows = options.map((option, i) =>
    html(
      "tr",
      { class: best[i] && "best" },
      html("th", { scope: "row" }, option),
      html("td", {}, best[i] && mark),
      html("td", { class: "number" }, write(found.utilities[i])),
    ),
  );
  const head = html(
    "tr",
    {},
    html("th", { scope: "col", colspan: 2 }, "Option"),
    html("th", { scope: "col", class: "number" }, "Expected utility"),
  );
  return html("table", { "aria-label": name }, html("thead", {}, head), html("tbody", {}, ...rows));
}
