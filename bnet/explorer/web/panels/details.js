// The chosen node or decision: what it is, what can be said of it, and what bears on it.

import { stepBox, targetOf } from "../chosen.js";
import { button, byId, fill, html, set } from "../dom.js";
import { decimal, joinWords, withCommas } from "../text.js";
import { insights } from "./insights.js";
import { observe } from "./observe.js";

/** @import { Session } from "../session.js" */
/** @import { Stage } from "../views/stage.js" */

const UNEDITED = { table: null, first: null, definition: null }; // what the controls do not read

/**
 * @param {Session} session
 * @param {Stage} stage
 * @param {boolean} isEdited whether the editor shows the node's definition instead
 */
export function mountDetails(session, stage, isEdited) {
  const [panel, head, body] = ["details", "details-head", "details-body"].map(byId);
  /** @type {{ name?: string, network?: Network, place?: number, form?: string }} */
  let built = {};
  /** @type {{ element: Element, update(): void }[]} */
  let parts = [];
  const copy = stepBox(session, () => parts[0]?.update());

  const build = () => {
    const found = session.view.details ? targetOf(session) : null;
    const [name, network] = [found?.node.name, session.shown?.network];
    if (name === built.name && network === built.network) return false;
    const isNew = name !== built.name && network === built.network;
    const [left, focused] = [
      built.place,
      /** @type {HTMLElement | null} */ (panel.querySelector(":focus")),
    ];
    // What is being typed outlasts a network that comes late, as for another param.
    const form = JSON.stringify([found?.place, { ...found?.node, ...UNEDITED }]);
    const kept = form === built.form ? parts[0] : null;
    built = { name, network, place: found?.place, form };
    set(panel, { hidden: !found });
    parts = [];
    if (!network || !found) {
      for (const part of [head, body]) fill(part);
      if (focused && left !== undefined) stage.focus(left);
      return true;
    }
    const { node } = found;
    parts.push(kept ?? observe(session, network, node, copy), insights(session, stage));
    const heading = html("h2", { tabindex: -1 }, node.title);
    const close = button("×", () => session.change({ details: false }), {
      "aria-label": "Close the details",
    });
    const about = () => [
      node.label !== node.name && html("p", { class: "muted" }, node.name),
      node.description && html("p", { class: "description" }, node.description),
      html("p", { class: "muted" }, links(network, found.place)),
    ];
    const numbers = () => [
      ...(node.first ? table(node, node.first, "first table") : []),
      ...(node.table ? table(node, node.table, "table") : definition(node.definition)),
    ];
    fill(head, html("div", { class: "titled" }, heading, close), ...(isEdited ? [] : about()));
    fill(body, ...parts.map(({ element }) => element), ...(isEdited ? [] : numbers()));
    focused?.focus({ preventScroll: true });
    // A search or a menu that has chosen the node keeps the keyboard.
    if (isNew && !document.activeElement?.closest("#search, .picker"))
      heading.focus({ preventScroll: true });
    if (isNew) byId("panels").scrollTop = (isEdited ? panel : byId("known")).offsetTop;
    if (isNew) heading.scrollIntoView({ block: "nearest" });
    return true;
  };
  const update = () => parts.forEach((part) => part.update());
  let variable = "";
  session.on(["view"], () => {
    const before = variable;
    variable = targetOf(session)?.name ?? "";
    // The controls follow each change at once, and the insights wait for its answer.
    if ((build() || variable !== before) && !session.busy) update();
    else parts[0]?.update();
  });
  session.on(["shown"], () => {
    build();
    update();
  });
}

/**
 * The arrows in words.
 * @param {Network} network
 * @param {number} place
 */
function links({ nodes, decisions }, place) {
  const names = (/** @type {NetworkNode[]} */ some) => {
    const rest = some.length > 12 ? [`${withCommas(some.length - 12)} more`] : [];
    return joinWords([...some.slice(0, 12).map(({ label }) => label), ...rest]);
  };
  const parents = names(nodes[place].parents.map((parent) => nodes[parent]));
  const children = names(nodes.filter((node) => node.parents.includes(place)));
  const before = names(nodes[place].previous.map((parent) => nodes[parent]));
  const knows = decisions.find((each) => each.place === place)?.knows ?? [];
  return [
    parents && `Depends on ${parents}.`,
    before && `Follows ${before} of the step before.`,
    knows.length ? `Knows ${names(knows.map((each) => nodes[each]))}.` : "",
    children && `Bears on ${children}.`,
  ].join(" ");
}

/**
 * @param {NetworkNode} node
 * @param {Table} table
 * @param {string} what
 */
function table(node, { parents, given, rows, length }, what) {
  const states = node.titles.slice(0, rows[0].length);
  const cut = [
    length > rows.length && `${withCommas(rows.length)} of its ${withCommas(length)} rows`,
    node.states.length > states.length &&
      `${withCommas(states.length)} of its ${withCommas(node.states.length)} states`,
  ].flatMap((part) => part || []);
  const cell = (/** @type {number} */ p) =>
    p < 1 && decimal(p, 4) === "1" ? decimal(100 * p, 14) : decimal(100 * p, 4);
  const head = [
    ...parents.map((name) => html("th", { scope: "col" }, `if ${name}`)),
    ...states.map((name) => html("th", { scope: "col", class: "number" }, name)),
  ];
  const body = rows.map((row, index) =>
    html(
      "tr",
      {},
      ...given[index].map((state) => html("th", { scope: "row" }, state)),
      ...row.map((p) => html("td", { class: "number" }, `${cell(p)}%`)),
    ),
  );
  return [
    html("h3", {}, `Its ${what}`),
    html(
      "div",
      {
        class: "scrolls",
        tabindex: 0,
        role: "group",
        "aria-label": `The ${what} of ${node.label}`,
      },
      html("table", {}, html("thead", {}, html("tr", {}, ...head)), html("tbody", {}, ...body)),
    ),
    cut.length && html("p", { class: "muted" }, `These are the first ${joinWords(cut)}.`),
  ];
}

/** @param {string} text */
function definition(text) {
  return text
    ? [html("h3", {}, "Its definition"), html("pre", { class: "scrolls", tabindex: 0 }, text)]
    : [];
}
