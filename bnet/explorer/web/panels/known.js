// The findings so far, and how probable they were.

import { button, byId, fill, html, refill } from "../dom.js";
import { entriesOf, settledAt } from "../entries.js";
import { describe, locate, splitByValidity } from "../findings.js";
import { formatLogDensity, formatLogProbability, withCommas } from "../text.js";
import { uncounted } from "./counts.js";

/** @import { Session } from "../session.js" */

const HINT =
  "Nothing yet. Click a bar that you know to be true, and watch the others change. " +
  "Click a card's name for more.";
const MOST_CHIPS = 12; // for the copies of one node. More findings than this share one chip.
const LEGEND = "Grey bars and “was”: before you knew.";

/** @param {Session} session */
export function mountKnown(session) {
  session.on(["view", "shown"], () => {
    const { findings, params } = session.view.case;
    const faults =
      session.shown && !session.busy
        ? splitByValidity(session.shown.network, findings).faults
        : null;
    /** @type {Map<{ name: string }, Finding[]>} */
    const byNode = new Map();
    for (const finding of findings) {
      const network = faults?.has(finding) ? null : session.shown?.network;
      const key = (network && locate(network, finding.name)?.node) || finding;
      if (!byNode.get(key)?.push(finding)) byNode.set(key, [finding]);
    }
    const groups = [...byNode].flatMap(([{ name }, own]) =>
      own.length > MOST_CHIPS
        ? [{ text: `${name}: ${withCommas(own.length)} findings`, own }]
        : own.map((finding) => ({ text: describe(finding), own: [finding] })),
    );
    refill(
      byId("findings"),
      ...groups.map(({ text, own }) =>
        chip(text, own[0].kind, faults?.get(own[0]), () =>
          session.say(findings.filter((each) => !own.includes(each))),
        ),
      ),
      ...params.map((param) =>
        chip(`param ${param.join(" = ")}`, "param", undefined, () =>
          session.change({ case: { findings, params: params.filter((each) => each !== param) } }),
        ),
      ),
    );
    const { network } = session.shown ?? {};
    const repeated = network?.nodes.filter((node) => node.repeat && byNode.has(node)) ?? [];
    refill(
      byId("uncounted"),
      ...repeated.map((node) => network && uncounted(session, network, node)),
    );
    const sampling = session.shown?.network.sampling;
    fill(byId("hint"), findings.length ? LEGEND : HINT, sampling && ` ${sampling}`);
  });
  session.on(["shown"], () => {
    const { shown } = session;
    const text = shown && evidenceChance(shown);
    fill(byId("likelihood"), text?.join(" "));
  });
}

/**
 * @param {string} text
 * @param {string} kind
 * @param {string | undefined} fault
 * @param {() => void} remove
 */
function chip(text, kind, fault, remove) {
  return html(
    "li",
    { "data-kind": fault ? "unused" : kind },
    html("span", {}, fault ? html("s", {}, text) : text, fault && ` is left out: ${fault}`),
    button("×", remove, { "aria-label": `Remove ${text}`, "data-key": text }),
  );
}

/** @param {Shown} shown */
function evidenceChance({ network, case: { findings }, answer }) {
  const observed = findings.filter(
    ({ name, kind }) => kind !== "do" && !locate(network, name)?.node.isDecision,
  );
  if (!observed.length || "refused" in answer) return null;
  const label = "Probability of the evidence:";
  if ("impossible" in answer) return [label, "0%"];
  if (answer.log === null) return network.sampling ? null : [label, "no accurate answer"];
  const approximate =
    network.sampling || findings.some(({ name }) => locate(network, name)?.node.approximate);
  const ordered = observed.some(({ kind, value }) => kind === "counts" && value.length > 1);
  const measured = network.nodes.some(
    (node) =>
      node.range?.continuous &&
      entriesOf(network, observed, node).some(
        (entry) => "number" in (settledAt(node, entry) ?? {}),
      ),
  );
  const how = [
    ordered && ", in one given order",
    observed.some(({ kind }) => kind === "likelihood") && ", times its weights",
  ]
    .flatMap((part) => part || [])
    .join("");
  const digits = approximate ? 2 : 3;
  if (measured) return [`Density of the evidence${how}:`, formatLogDensity(answer.log, digits)];
  return [label.replace(":", `${how}:`), formatLogProbability(answer.log, digits)];
}
