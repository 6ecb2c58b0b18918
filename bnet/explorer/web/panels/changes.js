// Which nodes moved most. It lists the changes from the prior in a network that is too large to
// take in at a glance, and tells screen readers of the changes after each click.

import { announce, button, byId, html, refill, set } from "../dom.js";
import { describe, findingsOn } from "../findings.js";
import { formatProbability, joinWords } from "../text.js";
import { beliefIn } from "../views/caption.js";

/** @import { Session } from "../session.js" */
/** @import { Stage } from "../views/stage.js" */

const AT_A_GLANCE = 10; // nodes
const NOTICEABLE = 0.005;

/**
 * @param {Session} session
 * @param {Stage} stage
 */
export function mountChanges(session, stage) {
  const panel = byId("changes");
  let before = session.shown;
  session.on(["shown"], () => {
    const { shown } = session;
    if (!shown) return;
    const large = shown.network.nodes.length > AT_A_GLANCE;
    const rows = (large ? rises(shown, shown.prior) : []).slice(0, 6).flatMap((rise) => [
      html(
        "dt",
        {},
        button(rise.name, () => stage.goTo(rise.place), { class: "link" }),
      ),
      html("dd", { class: "number" }, `${rise.from} → ${rise.to}`),
    ]);
    refill(
      set(panel, { hidden: !rows.length }),
      html("h2", {}, "What rose most"),
      html("dl", {}, ...rows),
    );

    if (before && "nodes" in shown.answer) {
      const said = `Given ${joinWords(shown.case.findings.map(describe)) || "nothing"}`;
      const moved = (before.network === shown.network ? rises(shown, before.answer) : [])
        .slice(0, 3)
        .map(({ name, from, to }) => `${name} rose from ${from} to ${to}`);
      announce([said, byId("likelihood").textContent, ...moved].filter(Boolean).join(". "));
    }
    before = shown;
  });
}

/**
 * For each node with no finding, the state that has gained most. The largest gain comes first.
 * @param {Shown} shown
 * @param {Beliefs | Failure | null} earlier
 */
function rises({ network, case: { findings }, answer }, earlier) {
  const found = network.nodes.flatMap((node, place) => {
    const [old, now] = [beliefIn(earlier, place), beliefIn(answer, place)];
    if (!old || !now || node.curved || node.groups || findingsOn(network, findings, node).length)
      return [];
    const gains = now.values.map((value, state) => value - old.values[state]);
    const gain = gains.reduce((a, b) => Math.max(a, b));
    if (gain < NOTICEABLE) return [];
    const state = gains.indexOf(gain);
    const name = `${node.label} = ${node.titles[state]}`;
    return {
      place,
      gain,
      name,
      from: formatProbability(old, [state]),
      to: formatProbability(now, [state]),
    };
  });
  return found.sort((a, b) => b.gain - a.gain);
}
