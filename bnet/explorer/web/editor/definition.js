// How a node is defined: the choice of its kind, and the grids or the text that give its numbers.

import { button, fill, html, set } from "../dom.js";
import { grids } from "./grid.js";

/** @import { Session } from "../session.js" */

/** The kinds that are typed as text, each with what to call it and an example. */
const TYPED = {
  distribution: ["A distribution", "normal(2 * Dose + 10, 3)"],
  value: ["A value, by a formula", "Price * Sales - 40"],
  formula: ["States, by a formula", "yes: Total > 200"],
};

/**
 * @param {Session} session
 * @param {NetworkNode} node
 * @param {Form} form
 */
export function definition(session, node, form) {
  const { name, states } = node;
  const ends = node.range ? [] : [...new Set([states[0], states[states.length - 1]])];
  /** @type {{ kind: string, weakest?: string, text: string }[]} */
  const choices = [
    { kind: "table", text: "A table" },
    ...ends.map((weakest) => ({
      kind: "noisy_max",
      weakest,
      text: `Noisy-MAX: “${weakest}” with no cause`,
    })),
    ...Object.entries(TYPED).map(([kind, [text]]) => ({ kind, text })),
  ];
  const isOwn = (/** @type {(typeof choices)[number]} */ { kind, weakest }) =>
    kind === form.kind && (!weakest || weakest === form.weakest);
  if (!choices.some(isOwn)) choices.push({ kind: form.kind, text: form.kind });
  const options = choices.map(({ text }) => html("option", {}, text));
  const menu = html("select", { "aria-label": "Defined by", "data-key": "kind" }, ...options);
  const body = html("div");

  // A choice in the menu changes nothing until it is confirmed, since arrow keys pass over each.
  const show = () => {
    const choice = choices[menu.selectedIndex];
    const { kind, weakest } = choice;
    if (kind !== "table" && kind !== "noisy_max")
      return fill(body, typedIn(session, name, kind, isOwn(choice) ? form.text : ""));
    if (isOwn(choice) && form.grids.length) return fill(body, grids(session, node, form));
    if (isOwn(choice)) return fill(body, "It is too large to fill in here. Use bnet tables.");
    const change = () =>
      session.edit(weakest ? { do: "to_noisy_max", name, weakest } : { do: "to_table", name });
    return fill(body, button(`Switch to ${weakest ? "noisy-MAX" : "a table"}`, change));
  };
  set(menu, { change: show }).selectedIndex = choices.findIndex(isOwn);
  show();
  return [html("h3", {}, "Its numbers"), html("div", { class: "numbers" }, menu), body];
}

/**
 * @param {Session} session
 * @param {string} name
 * @param {string} kind
 * @param {string} text
 */
function typedIn(session, name, kind, text) {
  const area = html("textarea", {
    "aria-label": `Its ${kind}`,
    "data-key": "text",
    rows: text.split("\n").length + 1,
    placeholder: Object(TYPED)[kind]?.[1] ?? "",
    spellcheck: "false",
  });
  area.value = text;
  const save = () => session.edit({ do: "define", name, kind, text: area.value });
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    save();
  };
  const hint =
    "As in the YAML file. It is linked to each node that it names. Shift+Enter starts a line.";
  return html(
    "div",
    {},
    set(area, { keydown }),
    html("p", { class: "muted" }, hint),
    button(`Save ${kind}`, save),
  );
}
