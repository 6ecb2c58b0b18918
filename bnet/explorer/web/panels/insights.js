// What each finding does to a node, and what would be best to observe next.

import { targetOf } from "../chosen.js";
import { button, fill, html, meter, refill, set } from "../dom.js";
import { entriesOf, unsettled } from "../entries.js";
import { describe, locate } from "../findings.js";
import { latestOnly } from "../session.js";
import { decimal, formatProbability, formatSummary, formatUtilities, toWithin } from "../text.js";
import { beliefIn } from "../views/caption.js";

/** @import { Session } from "../session.js" */
/** @import { Stage } from "../views/stage.js" */

const MAX_FINDINGS = 60; // to leave out in turn
const MOST_NEXT = 5;

/**
 * @param {Session} session
 * @param {Stage} stage
 */
export function insights(session, stage) {
  const [effects, next] = [html("div"), html("div")];
  const element = html("div", { class: "insights" }, effects, next);
  const latest = latestOnly(session, (message) => {
    for (const part of [effects, next]) fill(set(part, { "aria-busy": null }));
    fill(next, muted(message));
  });

  const update = () =>
    latest(async (signal) => {
      const [{ shown }, found] = [session, targetOf(session)];
      if (!shown || !found || !("nodes" in shown.answer))
        return void [effects, next].map((part) => refill(set(part, { "aria-busy": null })));
      const { findings } = shown.case;
      const { network, node, name: target } = found;
      for (const part of [effects, next]) set(part, { "aria-busy": "true" });
      const known = !unsettled(node, entriesOf(network, findings, node));
      const weighed = findings.length > 0 && !(known && (node.repeat || node.isDecision));
      const said = weighed ? await effectsOn(session.ask, shown, target, signal) : [];
      fill(
        set(effects, { "aria-busy": null }),
        said.length && html("h3", {}, "What each finding does"),
        ...said,
      );

      if (known) return void refill(set(next, { "aria-busy": null }));
      const heading = html("h3", {}, "Best to observe next");
      if (!next.firstChild) fill(next, heading, muted("Working…"));
      const gains = await session.ask("informative", { case: shown.case, target }, signal);
      const go = (/** @type {number} */ place) => stage.goTo(place);
      refill(
        set(next, { "aria-busy": null }),
        heading,
        ...ranking(network, gains, node.isDecision, go),
      );
    });
  return { element, update };
}

/** @param {string} text */
function muted(text) {
  return html("p", { class: "muted" }, text);
}

/**
 * Each finding is left out in turn, and the one that moves the answer most comes first.
 * @param {Ask} ask
 * @param {Shown} shown
 * @param {string} target
 * @param {AbortSignal} signal
 */
async function effectsOn(ask, shown, target, signal) {
  const { findings, params } = shown.case;
  if (findings.length > MAX_FINDINGS)
    return [muted("There are too many to weigh here: use bnet impact.")];
  const cases = [null, ...findings].map((left) => ({
    params,
    findings: findings.filter((each) => each !== left),
  }));
  const [now, ...without] = await ask("posteriors", { cases, target }, signal);
  const measure = measureOf(shown, target, now);
  const after = measure?.read(now);
  if (!measure || !after)
    return [muted("refused" in now ? now.refused : "It has no mean to compare.")];
  const rows = findings.map((finding, index) => {
    const before = measure.read(without[index]);
    const size = before ? Math.abs(after.value - before.value) : -1;
    const arrow = before && after.value > before.value ? "▲ raises" : "▼ lowers";
    const moved =
      before?.text === after.text ? "changes little" : `${arrow} it from ${before?.text}`;
    const still = size <= 1e-12 * Math.abs(after.value);
    return {
      finding,
      size,
      text: !before ? "no answer without it" : still ? "changes nothing" : moved,
    };
  });
  return [
    html(
      "p",
      {},
      `${measure.name} is `,
      html("b", {}, after.text),
      ". With the other findings as they are:",
    ),
    html(
      "dl",
      { class: "effects" },
      ...rows
        .sort((a, b) => b.size - a.size)
        .flatMap(({ finding, text }) => [html("dt", {}, describe(finding)), html("dd", {}, text)]),
    ),
  ];
}

/**
 * The one number to follow: the best option's utility, a mean, or the state that has gained most.
 * @param {Shown} shown
 * @param {string} target
 * @param {Posterior} now
 * @returns {{ name: string, read(found: Posterior): { value: number, text: string } | null } | null}
 */
function measureOf({ network, prior }, target, now) {
  if ("utilities" in now) {
    const best = now.utilities.indexOf(Math.max(...now.utilities));
    const option = network.decisions.find(({ name }) => name === target)?.options[best];
    return {
      name: `The expected utility of ${option}`,
      read: (found) =>
        "utilities" in found
          ? {
              value: found.utilities[best],
              text: formatUtilities(found.utilities, found.error)[best],
            }
          : null,
    };
  }
  const found = locate(network, target);
  if (!found || !("values" in now)) return null;
  const of = found.copy ? ` for ${target}` : "";
  if (found.node.curved) {
    return {
      name: `The mean${of}`,
      read: (each) =>
        "summary" in each && each.summary
          ? { value: each.summary.mean, text: formatSummary(each.summary, network.accuracy).mean }
          : null,
    };
  }
  const belief = beliefIn(prior, found.place);
  const step = belief?.steps?.[found.copy - 1];
  const before = step?.length === now.values.length ? step : belief?.values;
  const gains = now.values.map((value, state) => value - (before?.[state] ?? 0) + 1e-9 * value);
  const state = gains.indexOf(gains.reduce((a, b) => Math.max(a, b)));
  return {
    name: `The chance of ${found.node.titles[state]}${of}`,
    read: (each) =>
      "values" in each
        ? { value: each.values[state], text: formatProbability(each, [state]) }
        : null,
  };
}

/**
 * @param {Network} network
 * @param {Gains | Failure} answer
 * @param {boolean} isDecision
 * @param {(place: number) => void} go
 */
function ranking(network, answer, isDecision, go) {
  if (!("gains" in answer)) return ["refused" in answer && muted(answer.refused)];
  /** @type {Map<number, { label: string, gain: number }>} */
  const best = new Map();
  for (const [name, gain] of answer.gains.toSorted((a, b) => (b[1] ?? 0) - (a[1] ?? 0))) {
    const found = locate(network, name);
    if (!found || best.has(found.place) || !gain || gain < Math.max(answer.error / 2, 1e-12))
      continue;
    const { label, repeat, paired, groups } = found.node;
    best.set(found.place, {
      label: paired.length || groups ? name : repeat ? `one more ${label}` : label,
      gain,
    });
  }
  const rows = [...best].slice(0, MOST_NEXT);
  const untold = answer.gains.filter(([, gain]) => gain === null).map(([name]) => name);
  const amount = (/** @type {number} */ gain) => {
    if (answer.error) return toWithin(gain, answer.error);
    return isDecision ? decimal(gain, 3) : gain < 0.001 ? "<0.001" : toWithin(gain, 0.001);
  };
  const item = (/** @type {(typeof rows)[number]} */ [place, { label, gain }]) =>
    html(
      "li",
      {},
      button(label, () => go(place), { class: "link" }),
      meter(gain / rows[0][1].gain),
      html("span", { class: "number" }, `${amount(gain)}${isDecision ? "" : " bits"}`),
    );
  const none = isDecision
    ? "Nothing else would change the choice."
    : "Nothing else would tell you much about it.";
  const meaning = isDecision
    ? "What knowing each before you choose is worth."
    : "How much each is expected to tell you. One bit settles a coin toss.";
  return [
    rows.length && html("ol", { class: "ranking" }, ...rows.map(item)),
    (rows.length || !untold.length) && muted(rows.length ? meaning : none),
    untold.length &&
      muted(`This page cannot tell accurately for ${untold.slice(0, 8).join(", ")}.`),
  ];
}
