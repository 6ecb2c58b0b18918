// How a node is defined: the choice of its kind, and the grids or the text that give its numbers.

import { button, fill, html, set } from "../dom.js";
import { grids, saveButtons } from "./grid.js";

/** @import { Session } from "../session.js" */
/** @import { Edited } from "./form.js" */

/** The kinds that are typed as text, each with what to call it and an example. */
const TYPED = {
  distribution: ["A distribution", "normal(2 * Dose + 10, 3)"],
  value: ["A value, by a formula", "Price * Sales - 40"],
  formula: ["States, by a formula", "yes: Total > 200"],
};

/**
 * @param {Session} session
 * @param {NetworkNode} node
 * @param {Edited} edited
 * @param {Form} form
 */
export function definition(session, node, edited, form) {
  const { states } = node;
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
      return fill(body, typedIn(session, node, edited, kind, isOwn(choice) ? form.text : ""));
    if (isOwn(choice) && form.grids.length) return fill(body, grids(session, node, edited, form));
    if (isOwn(choice)) return fill(body, "It is too large to fill in here. Use bnet tables.");
    const change = () =>
      session.history.edit(() =>
        weakest
          ? { do: "to_noisy_max", name: edited.name, weakest }
          : { do: "to_table", name: edited.name },
      );
    return fill(body, button(`Switch to ${weakest ? "noisy-MAX" : "a table"}`, change));
  };
  // A definition that is half typed is still there after some other edit.
  const drafted = choices.findIndex(
    ({ kind }) => edited.draft?.over === `${kind}: ` && kind !== form.kind,
  );
  set(menu, { change: show }).selectedIndex = drafted < 0 ? choices.findIndex(isOwn) : drafted;
  show();
  return [html("h3", {}, "Its numbers"), html("div", { class: "numbers" }, menu), body];
}

/**
 * @param {Session} session
 * @param {NetworkNode} node
 * @param {Edited} edited
 * @param {string} kind
 * @param {string} text
 */
function typedIn(session, node, edited, kind, text) {
  const area = html("textarea", {
    "aria-label": `Its ${kind}`,
    "data-key": "text",
    rows: text.split("\n").length + 1,
    placeholder: Object(TYPED)[kind]?.[1] ?? "",
    spellcheck: "false",
  });
  const over = `${kind}: ${text}`;
  area.value = edited.draft?.over === over ? edited.draft.typed : text;
  const input = () => (edited.draft = { over, typed: area.value });
  const submit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const isFinal = event.submitter?.matches(".final") ?? false;
    session.history.edit(() => ({
      do: "define",
      name: edited.name,
      kind,
      text: area.value,
      final: isFinal,
    }));
  };
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    area.form?.requestSubmit();
  };
  const hint = html(
    "p",
    { class: "muted" },
    "It is linked to each node that it names. Shift+Enter starts a line.",
  );
  return html("form", { submit }, set(area, { input, keydown }), hint, ...saveButtons(node, kind));
}
