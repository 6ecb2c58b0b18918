// Each decision's policy and its options' expected utilities, and what all the payoffs come to.

import { bestOf, solutionIn } from "../diagram.js";
import { button, byId, html, refill, set } from "../dom.js";
import { toWithin, withCommas } from "../text.js";

/** @import { Session } from "../session.js" */

/** @param {Session} session */
export function mountDecisions(session) {
  const panel = byId("decisions");
  session.on(["shown"], () => {
    const { shown } = session;
    if (!shown) return;
    const { network, answer } = shown;
    const solution = solutionIn(answer);
    const parts = network.decisions.flatMap(({ name, options }, index) => {
      const found = "decisions" in answer ? answer.decisions[index] : null;
      const made = shown.case.findings.find((each) => each.name === name);
      const policy = solution?.policies[index];
      return [
        html(
          "h3",
          {},
          button(name, () => session.change({ selected: name }), { class: "link" }),
        ),
        made && html("p", {}, `You chose ${made.value}.`),
        ...(policy?.given.length ? rule(name, policy) : []),
        found && "utilities" in found ? table(name, options, found) : !made && refusal(found),
      ];
    });
    const any = network.decisions.length > 0 || network.payoffs.length > 0;
    const whyNot = "nodes" in answer && !solution && refusal(answer.solution);
    refill(
      set(panel, { hidden: !any }),
      html("h2", {}, "Decisions"),
      ...parts,
      ...(solution ? total(network, solution) : [any && whyNot]),
    );
  });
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
 */
function total({ payoffs: named }, { payoffs, errors }) {
  const sum = (/** @type {number[]} */ parts) => parts.reduce((a, b) => a + b, 0);
  const row = (/** @type {string} */ title, /** @type {string} */ value, best = false) =>
    html(
      "tr",
      { class: best && "best" },
      html("th", { scope: "row" }, title),
      html("td", { class: "number" }, value),
    );
  const parts = named.map(({ title }, i) => row(title, toWithin(payoffs[i], errors[i])));
  return [
    html("h3", {}, "With the open decisions made at their best"),
    html(
      "table",
      { "aria-label": "Payoffs" },
      html(
        "tbody",
        {},
        ...(parts.length > 1 ? parts : []),
        row("Expected utility", toWithin(sum(payoffs), sum(errors)), true),
      ),
    ),
  ];
}

/**
 * @param {string} name
 * @param {string[]} options
 * @param {Utilities} found
 */
function table(name, options, found) {
  const best = bestOf(found);
  const mark = best.filter(Boolean).length > 1 ? "✓ level" : "✓ best";
  const rows = options.map((option, i) =>
    html(
      "tr",
      { class: best[i] && "best" },
      html("th", { scope: "row" }, option),
      html("td", {}, best[i] && mark),
      html("td", { class: "number" }, toWithin(found.utilities[i], found.error)),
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
