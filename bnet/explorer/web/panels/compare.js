// The pinned scenarios side by side: the table of `bnet compare`.

import { button, byId, fill, html, meter, refill, set, write } from "../dom.js";
import { variableName } from "../entries.js";
import { locate } from "../findings.js";
import { latestOnly } from "../session.js";
import { formatProbability, formatSummary, toWithin } from "../text.js";

/** @import { Child } from "../dom.js" */
/** @import { Session } from "../session.js" */

const OWN_PARAMS = "Each scenario has its own params, whatever is set now.";

/** @param {Session} session */
export function mountCompare(session) {
  const panel = byId("compare");
  const [menu, body] = [html("select"), html("div", { class: "scrolls" })];
  const caveat = html("p", { class: "muted" });
  const unpinAll = () => {
    session.change({ pins: [] });
    byId("scenarios").querySelector("button")?.focus();
  };
  const clear = button("×", unpinAll, { "aria-label": "Unpin all" });
  fill(
    panel,
    html("div", { class: "titled" }, html("h2", {}, html("label", {}, "Compare ", menu)), clear),
    body,
    caveat,
  );
  const show = (/** @type {Child[]} */ ...children) =>
    refill(set(body, { "aria-busy": null, "data-outdated": null }), ...children);
  const latest = latestOnly(session, show);
  /** The last question, whether or not its answer has come. */
  let last = { wanted: /** @type {unknown[]} */ ([]), target: "", signal: session.signal };
  set(menu, { change: () => session.change({ compared: menu.value }) });

  session.on(["view", "shown"], () => {
    const { network } = session.shown ?? {};
    const { pins, compared } = session.view;
    set(panel, { hidden: !pins.length || !network });
    const wanted = [network, pins, compared];
    const dropped = body.hasAttribute("aria-busy") && last.signal.aborted;
    write(caveat, session.view.case.params.length ? OWN_PARAMS : "");
    if (!network || !pins.length) return;
    if (!dropped && wanted.every((each, i) => each === last.wanted[i])) return;
    // A pin of a saved query follows the file, if that query is edited.
    const saved = pins.map((pin) => network.scenarios.find(({ name }) => name === pin.name));
    const cases = pins.map((pin, i) => (saved[i] && "case" in saved[i] ? saved[i].case : pin.case));
    const asked = saved.flatMap((each) => (each && "target" in each ? each.target : []));
    const names = network.nodes.map((node) => variableName(node, node.repeat - 1));
    const said = new Set(cases.flatMap(({ findings }) => findings.map(({ name }) => name)));
    const choices = [compared, ...asked, session.view.selected].flatMap((name) => name ?? []);
    const target =
      choices.find((name) => names.includes(name) || locate(network, name)?.copy) ??
      names.find((name) => !said.has(name)) ??
      names[0];
    fill(
      menu,
      ...[...new Set([...names, target])].map((value) => html("option", { value }, value)),
    ).value = target;
    set(body, { "aria-busy": "true" });
    // One node's figures must not show under another's name, even for a moment.
    if (target !== last.target) set(body, { "data-outdated": "" });
    last = { wanted, target, signal: session.signal };
    latest(async (signal) => {
      const answers = await session.ask("posteriors", { cases, target }, signal);
      const found = saved.map((each, i) =>
        each && "refused" in each ? each : (unordered(network, cases[i], target) ?? answers[i]),
      );
      show(...table(session, network, pins, target, found));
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
 * A scenario's column, by the label of each row.
 * @param {Network} network
 * @param {string} target
 * @param {Posterior} found
 * @returns {Map<string, (Node | string)[]>}
 */
function column(network, target, found) {
  if ("utilities" in found) {
    const options = network.decisions.find(({ name }) => name === target)?.options ?? [];
    return new Map(
      options.map((option, i) => [option, [toWithin(found.utilities[i], found.error)]]),
    );
  }
  if (!("values" in found)) return new Map();
  if (found.states.length) {
    return new Map(
      found.states.map((state, i) => [
        state,
        [meter(found.values[i]), formatProbability(found, [i])],
      ]),
    );
  }
  const summary = found.summary ? formatSummary(found.summary, network.accuracy) : {};
  const labels = { lower: "95% from", upper: "95% to" };
  return new Map(
    Object.entries(summary).map(([name, text]) => [Object(labels)[name] ?? name, [text]]),
  );
}

/**
 * @param {Session} session
 * @param {Network} network
 * @param {Pin[]} pins
 * @param {string} target
 * @param {Posterior[]} found
 */
function table(session, network, pins, target, found) {
  const columns = found.map((each) => column(network, target, each));
  const labels = [...new Set(columns.flatMap((each) => [...each.keys()]))];
  const head = pins.map((pin) => {
    const unpin = () => session.change({ pins: session.view.pins.filter((each) => each !== pin) });
    const cross = button("×", unpin, {
      class: "quiet",
      "aria-label": `Unpin ${pin.name}`,
      "data-key": pin.name,
    });
    return html("th", { scope: "col", "aria-label": pin.name }, html("div", {}, pin.name, cross));
  });
  const missing = found.map((each) => ("impossible" in each ? "impossible" : "no answer"));
  const rows = (labels.length ? labels : [target]).map((label) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, label),
      ...columns.map((own, i) =>
        html("td", {}, ...(own.get(label) ?? [own.size ? "" : missing[i]])),
      ),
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
