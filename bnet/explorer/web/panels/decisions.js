// Each decision's options, with their expected utilities.

import { button, byId, html, refill, set } from "../dom.js";
import { toWithin } from "../text.js";

/** @import { Session } from "../session.js" */

/** @param {Session} session */
export function mountDecisions(session) {
  const panel = byId("decisions");
  session.on(["shown"], () => {
    const { network, answer } = session.shown ?? {};
    const parts = (network?.decisions ?? []).flatMap(({ name, options }, index) => {
      const found = answer && "decisions" in answer ? answer.decisions[index] : null;
      return [
        html(
          "h3",
          {},
          button(name, () => session.change({ selected: name }), { class: "link" }),
        ),
        found && "utilities" in found
          ? table(name, options, found)
          : html(
              "p",
              { class: "muted" },
              found && "refused" in found ? found.refused : "No answer.",
            ),
      ];
    });
    refill(set(panel, { hidden: !parts.length }), html("h2", {}, "Decisions"), ...parts);
  });
}

/**
 * Options that the accuracy cannot tell apart are all marked.
 * @param {string} name
 * @param {string[]} options
 * @param {Utilities} found
 */
function table(name, options, { utilities, error }) {
  const most = Math.max(...utilities);
  const best = utilities.map((utility) => most - utility <= error + 1e-12 * Math.abs(most));
  const mark = best.filter(Boolean).length > 1 ? "✓ level" : "✓ best";
  const rows = options.map((option, i) =>
    html(
      "tr",
      { class: best[i] && "best" },
      html("th", { scope: "row" }, option),
      html("td", {}, best[i] && mark),
      html("td", { class: "number" }, toWithin(utilities[i], error)),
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
