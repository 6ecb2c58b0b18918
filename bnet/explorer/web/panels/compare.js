// The pinned scenarios side by side: the table of `bnet compare`.

import { picker, targetOf } from "../chosen.js";
import { button, byId, fill, html, meter, refill, set, write } from "../dom.js";
import { figuresOf } from "../figures.js";
import { locate, sameCase } from "../findings.js";
import { latestOnly } from "../session.js";

/** @import { Child } from "../dom.js" */
/** @import { Session } from "../session.js" */

const OWN_PARAMS = "Each scenario has its own params, whatever is set now.";

/**
 * Returns the pins as they now are. A pin of a saved query follows the file, if that is edited.
 * @param {Network} network
 * @param {Pin[]} pins
 */
export function currentPins(network, pins) {
  return pins.map((pin) => {
    const saved = network.scenarios.find(({ name }) => name === pin.name);
    return { ...pin, ...saved, isSaved: Boolean(saved) };
  });
}

/**
 * @param {Session} session
 * @param {(given: Case) => void} apply
 */
export function mountCompare(session, apply) {
  const [panel, body] = [byId("compare"), html("div", { class: "scrolls" })];
  const caveat = html("p", { class: "muted" });
  const unpinAll = () => {
    session.change({ pins: [] });
    byId("scenarios").querySelector("button")?.focus();
  };
  const clear = button("×", unpinAll, { "aria-label": "Unpin all" });
  fill(
    panel,
    html("div", { class: "titled" }, html("h2", {}, "Compare"), picker(session), clear),
    body,
    caveat,
  );
  const show = (/** @type {Child[]} */ ...children) =>
    refill(set(body, { "aria-busy": null, "data-outdated": null }), ...children);
  const latest = latestOnly(session, show);
  /** The last question, whether or not its answer has come. */
  let last = { wanted: /** @type {unknown[]} */ ([]), target: "", signal: session.signal };

  session.on(["view", "shown"], () => {
    const [chosen, { pins }] = [targetOf(session), session.view];
    set(panel, { hidden: !pins.length || !chosen });
    write(caveat, session.view.case.params.length ? OWN_PARAMS : "");
    if (!chosen || !pins.length) return;
    const { network, node, name: target } = chosen;
    const [wanted, current] = [[network, pins, target], currentPins(network, pins)];
    const markApplied = () =>
      body.querySelectorAll(".scenario").forEach((each, i) => {
        const isApplied = current[i] && sameCase(current[i].case, session.view.case);
        set(each, { "aria-pressed": String(Boolean(isApplied)) });
      });
    markApplied();
    const dropped = body.hasAttribute("aria-busy") && last.signal.aborted;
    if (!dropped && wanted.every((each, i) => each === last.wanted[i])) return;
    set(body, { "aria-busy": "true" });
    // One node's figures must not show under another's name, even for a moment.
    if (target !== last.target) set(body, { "data-outdated": "" });
    last = { wanted, target, signal: session.signal };
    latest(async (signal) => {
      const cases = current.map((pin) => pin.case);
      const answers = await session.ask("posteriors", { cases, target }, signal);
      const found = current.map((pin, i) =>
        "refused" in pin ? pin : (unordered(network, pin.case, target) ?? answers[i]),
      );
      const columns = found.map((each) => figuresOf(network, node, each));
      show(...table(session, current, target, found, columns, apply));
      markApplied();
    });
  });
}

/**
 * @param {Network} network
 * @param {Case} given
 * @param {string} target
 * @returns {Refused | null} if the target is among copies whose order the page has not kept
 */
function unordered(network, { findings }, target) {
  const found = locate(network, target);
  const own = findings.find(({ name }) => name === found?.node.name);
  if (!found || own?.kind !== "counts" || !own.reordered) return null;
  if (found.copy > own.value.reduce((sum, [, count]) => sum + count, 0)) return null;
  return { refused: `The page holds its list as counts. For ${target}, use bnet compare.` };
}

/**
 * @param {Session} session
 * @param {Pin[]} pins
 * @param {string} target
 * @param {Posterior[]} found
 * @param {import("../figures.js").Figure[][]} columns
 * @param {(given: Case) => void} apply
 */
function table(session, pins, target, found, columns, apply) {
  const labels = [...new Set(columns.flat().map(({ label }) => label))];
  const head = pins.map((pin) => {
    const unpin = () =>
      session.change({ pins: session.view.pins.filter(({ name }) => name !== pin.name) });
    const name = button(pin.name, () => apply(pin.case), {
      class: "scenario",
      "aria-label": `Apply ${pin.name}`,
      "data-key": `apply ${pin.name}`,
    });
    const cross = button("×", unpin, {
      class: "quiet",
      "aria-label": `Unpin ${pin.name}`,
      "data-key": pin.name,
    });
    return html("th", { scope: "col", "aria-label": pin.name }, html("div", {}, name, cross));
  });
  const missing = found.map((each) => ("impossible" in each ? "impossible" : "no answer"));
  const rows = (labels.length ? labels : [target]).map((label) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, label),
      ...columns.map((own, i) => {
        const { text = own.length ? "" : missing[i], share } =
          own.find((f) => f.label === label) ?? {};
        return html("td", {}, share !== undefined && meter(share), text);
      }),
    ),
  );
  const reasons = found.map(
    (each, i) =>
      "refused" in each && html("p", { class: "muted" }, `${pins[i].name}: ${each.refused}`),
  );
  const header = html("thead", {}, html("tr", {}, html("td"), ...head));
  return [
    html(
      "table",
      { "aria-label": `${target} in each scenario` },
      header,
      html("tbody", {}, ...rows),
    ),
    ...reasons,
  ];
}
