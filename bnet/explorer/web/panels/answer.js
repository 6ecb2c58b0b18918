// The headline: the answer about the chosen node, given what is known.

import { picker, scenarioShown, targetOf } from "../chosen.js";
import { byId, fill, html, meter, set, write } from "../dom.js";
import { figuresOf } from "../figures.js";
import { latestOnly } from "../session.js";
import { toWithin } from "../text.js";

/** @import { Figure } from "../figures.js" */
/** @import { Session } from "../session.js" */
/** @typedef {NonNullable<ReturnType<typeof targetOf>>} Target */

const MOST_FIGURES = 6;

/** @param {Session} session */
export function mountAnswer(session) {
  const [question, body] = [html("h2"), html("div", { class: "figures" })];
  const caveat = html("p", { class: "muted" });
  const panel = fill(
    byId("answer"),
    html("div", {}, question, picker(session)),
    html("div", {}, body, caveat),
  );
  const show = (/** @type {(Node | string)[]} */ ...children) =>
    fill(set(body, { "aria-busy": null }), ...children);
  const latest = latestOnly(session, show);
  let last = { shown: session.shown, name: "" };

  session.on(["view", "shown"], () => {
    const [target, { shown }] = [targetOf(session), session];
    set(panel, { hidden: !target });
    if (!target || !shown) return;
    // One node's figures must not show under another's name, even for a moment.
    if (target.name !== last.name) fill(body);
    if (session.busy) last = { shown: null, name: target.name };
    if (session.busy || (last.shown === shown && last.name === target.name)) return;
    last = { shown, name: target.name };
    const { network, node } = target;
    const unfilled = network.nodes.filter(({ placeholder }) => placeholder).length;
    const warning = unfilled ? `Not real figures yet: ${unfilled} still to fill in.` : "";
    const scenario = scenarioShown(session);
    const plain = shown.case.findings.length ? "Given what you know" : "With no findings";
    const own = scenario?.target === target.name ? scenario : null;
    write(question, own?.name ?? plain);
    write(set(caveat, { class: warning ? "unfilled" : "muted" }), warning);
    set(body, { "aria-busy": "true" });
    latest(async (signal) => {
      const asked = { case: shown.case, target: target.name };
      const found =
        own?.joint ??
        posteriorIn(shown, target) ??
        (await session.ask("posteriors", { cases: [asked.case], target: asked.target }, signal))[0];
      const figures = figuresOf(network, node, found);
      if (!figures.length) return void show(html("p", { class: "muted" }, "No answer."));
      if ("utilities" in found && !warning) write(caveat, "Expected utility, if you chose now.");
      show(...tiles(figures, []));
      if (!network.fitted || network.sampling || node.isDecision || own?.joint) return;
      const credible = await session.ask("credible", asked, signal);
      if ("intervals" in credible) show(...tiles(figures, credible.intervals));
      const meaning = "The ranges are 95% credible intervals, given the data behind the model.";
      if (!warning) write(caveat, "refused" in credible ? credible.refused : meaning);
    });
  });
}

/**
 * Returns the answer that the cards have, unless they mix several copies or steps.
 * @param {Shown} shown
 * @param {Target} target
 * @returns {Posterior | null}
 */
function posteriorIn({ network, answer }, { node, place }) {
  if (!("nodes" in answer)) return answer;
  if (node.repeat) return null;
  const options = answer.decisions[network.decisions.findIndex((each) => each.place === place)];
  if (options && "utilities" in options) return options;
  return { ...answer.nodes[place], states: node.curved ? [] : node.titles };
}

/**
 * If there are too many, the least probable are left out.
 * @param {Figure[]} figures
 * @param {[number, number][]} intervals
 */
function tiles(figures, intervals) {
  const weight = (/** @type {Figure} */ each) => each.share ?? Number(each.isBest ?? 0);
  const ranked = figures.toSorted((a, b) => weight(b) - weight(a)).slice(0, MOST_FIGURES);
  const left = figures.length - ranked.length;
  const shown = figures.flatMap((figure, i) => {
    const { label, text, share, isBest } = figure;
    if (!ranked.includes(figure)) return [];
    return html(
      "div",
      { class: share === undefined && figure !== ranked[0] && !isBest && "minor" },
      html("span", {}, label, isBest && " ✓ best"),
      html("b", {}, text),
      share !== undefined && meter(share),
      intervals[i] && html("small", {}, formatInterval(intervals[i], share !== undefined)),
    );
  });
  return left ? [...shown, html("p", { class: "muted" }, `and ${left} more`)] : shown;
}

/**
 * Its ends come from random draws, and are accurate to a few hundredths of its width.
 * @param {[number, number]} ends
 * @param {boolean} inPercent
 */
function formatInterval([low, high], inPercent) {
  const [scale, unit] = inPercent ? [100, "%"] : [1, ""];
  if (high - low <= 1e-9 * Math.abs(high)) return "";
  const error = (scale * (high - low)) / 4;
  return [low, high].map((end) => toWithin(scale * end, error) + unit).join(" to ");
}
