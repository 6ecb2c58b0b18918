// The chosen node's name, states, causes and definition, as controls that change them.

import { targetOf } from "../chosen.js";
import { button, byId, fill, html, refill, set } from "../dom.js";
import { notify } from "../panels/notices.js";
import { latestOnly } from "../session.js";
import { definition } from "./definition.js";
import { withNodeRenamed, withStateRenamed } from "./renaming.js";

/** @import { Session } from "../session.js" */

/**
 * A node that is being edited. Its name and states follow each edit as soon as that is saved, so an
 * edit that was waiting behind it still reaches the right node.
 * @typedef {object} Edited
 * @property {string} name
 * @property {string[]} states
 * @property {{ over: string, typed: any }} [draft] its unsaved numbers, and what they were typed over
 */

/**
 * @param {Session} session
 * @param {{ name: string }} node
 */
export async function removeNode({ history }, node) {
  const closed = () => ({ chosen: null, details: false });
  if (!(await history.edit(() => ({ do: "remove", name: node.name }), closed))) return;
  const text = `${node.name} has been deleted.\n${history.report.text}`.trim();
  notify(
    "saved",
    text,
    button("Undo that", () => history.undo()),
  );
  byId("add").focus();
}

/**
 * A box whose text is saved on Enter, or on leaving it. It lasts from one version of the network to
 * the next, so that what is being typed in it is not lost.
 * @param {string} label
 * @param {(text: string) => Promise<boolean>} save
 */
function savedBox(label, save) {
  const field = html("input", { type: "text", "aria-label": label });
  const change = async () => {
    if (!(await save(field.value.trim()))) field.value = field.defaultValue;
  };
  const show = (/** @type {string} */ text) => {
    const isBeingTyped = field.matches(":focus") && field.value !== field.defaultValue;
    field.defaultValue = text;
    if (!isBeingTyped) field.value = text;
  };
  return { field: set(field, { change }), show };
}

/** @param {Session} session */
export function mountForm(session) {
  const panel = byId("definition");
  /** @type {Edited[]} each node that has been opened */
  const opened = [];
  /** @type {Edited} */
  let own = { name: "", states: [] };
  const name = savedBox("Name", (to) => {
    const node = own;
    return session.history.edit(
      () => ({ do: "rename", name: node.name, to }),
      (view) => {
        const renamed = withNodeRenamed(session, view, node.name, to);
        node.name = to;
        return renamed;
      },
    );
  });
  const [label, description] = ["Label", "Description"].map((title) =>
    savedBox(title, (text) => {
      const node = own;
      return session.history.edit(() => ({
        do: "annotate",
        name: node.name,
        key: title.toLowerCase(),
        text,
      }));
    }),
  );
  const states = stateList(session, () => own);
  const [causes, numbers, refusal] = [html("div"), html("div"), html("p", { class: "notice" })];
  const controls = html(
    "div",
    {},
    ...[name, label, description].map(({ field }) =>
      html("label", { class: "field" }, field.ariaLabel, field),
    ),
    states.element,
    causes,
    numbers,
    html(
      "p",
      {},
      button("Delete this node", () => removeNode(session, own), { class: "danger" }),
    ),
  );
  fill(panel, refusal, controls);

  const latest = latestOnly(session, (message) => fill(refusal, message));
  let last = { node: /** @type {NetworkNode | null} */ (null), signal: session.signal };
  session.on(["view", "shown"], () => {
    const { network, node } = (session.view.details && targetOf(session)) || {};
    if (!network || !node) return void set(panel, { "aria-busy": null });
    // One node's boxes must not take what is typed for another.
    set(panel, { inert: node.name !== own.name && "" });
    const dropped = panel.hasAttribute("aria-busy") && last.signal.aborted;
    if (session.busy || (node === last.node && !dropped)) return;
    last = { node, signal: session.signal };
    set(panel, { "aria-busy": "true" });
    latest((signal) => show(network, node, signal));
  });
  /**
   * @param {Network} network
   * @param {NetworkNode} node
   * @param {AbortSignal} signal
   */
  const show = async (network, node, signal) => {
    const form = await session.ask("form", { name: node.name }, signal);
    if (session.busy) return; // an edit is on its way, and the form will be asked for again
    set(panel, { "aria-busy": null, inert: null });
    own = opened.find((each) => each.name === node.name) ?? { name: node.name, states: [] };
    if (!opened.includes(own)) opened.push(own);
    own.states = [...node.states];
    set(controls, { hidden: "refused" in form });
    fill(refusal, "refused" in form && form.refused);
    if ("refused" in form) return;
    name.show(node.name);
    label.show(form.label);
    description.show(form.description);
    states.show(node);
    refill(causes, ...causeList(session, network, node, own));
    refill(numbers, ...(node.isDecision ? [] : definition(session, node, own, form)));
  };
}

/**
 * @param {Session} session
 * @param {() => Edited} own
 */
function stateList(session, own) {
  const list = html("ul", { class: "states" });
  /** @type {ReturnType<typeof savedBox>[]} */
  const boxes = [];
  const setStates = (/** @type {(states: string[]) => string[]} */ changed) => {
    const node = own();
    session.history.edit(
      () => ({ do: "set_states", name: node.name, states: changed(node.states) }),
      () => {
        node.states = changed(node.states);
        return {};
      },
    );
  };
  const addBox = (/** @type {number} */ index) => {
    const box = savedBox(`State ${index + 1}`, (to) => {
      const node = own();
      return session.history.edit(
        () => ({ do: "rename_state", name: node.name, state: node.states[index], to }),
        (view) =>
          withStateRenamed(session, view, node.name, node.states.splice(index, 1, to)[0], to),
      );
    });
    const remove = button("×", () => setStates((all) => all.toSpliced(index, 1)), {
      "aria-label": `Delete state ${index + 1}`,
    });
    boxes.push(box);
    list.append(html("li", {}, box.field, remove));
  };
  const added = html("input", {
    type: "text",
    "aria-label": "New state",
    placeholder: "New state",
  });
  const submit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const state = added.value.trim();
    if (state) setStates((all) => [...all, state]);
    added.value = "";
  };
  const adder = html("form", { class: "numbers", submit }, added, html("button", {}, "Add state"));
  const element = html("div", {}, html("h3", {}, "States"), list, adder);
  const show = (/** @type {NetworkNode} */ node) => {
    const states = node.range ? [] : node.states;
    set(element, { hidden: !states.length, class: node.isDecision && "options" });
    while (boxes.length < states.length) addBox(boxes.length);
    for (const { field } of boxes.splice(states.length)) field.parentElement?.remove();
    boxes.forEach((box, index) => box.show(states[index]));
  };
  return { element, show };
}

/**
 * A node's parents or, for a decision, what it knows.
 * @param {Session} session
 * @param {Network} network
 * @param {NetworkNode} node
 * @param {Edited} own
 */
function causeList({ history }, { nodes, decisions }, node, own) {
  const places = decisions.find((each) => each.name === node.name)?.knows ?? node.parents;
  const items = places.map((place) => {
    const { name: parent, label } = nodes[place];
    const unlink = () => history.edit(() => ({ do: "unlink", name: own.name, parent }));
    const cross = button("×", unlink, { "aria-label": `Delete the link from ${label}` });
    return html("li", { "data-kind": "param" }, label, cross);
  });
  const others = nodes.filter((other, place) => other !== node && !places.includes(place));
  const options = others.map((other) => html("option", { value: other.name }, other.label));
  const menu = html("select", { "aria-label": "Link from", "data-key": "from" }, ...options);
  const link = button("Add link", () =>
    history.edit(() => ({ do: "link", name: own.name, parent: menu.value })),
  );
  return [
    html("h3", {}, node.isDecision ? "It knows" : "It depends on"),
    html("ul", { class: "chips" }, ...items),
    others.length && html("div", { class: "numbers" }, menu, link),
    !places.length &&
      html("p", { class: "muted" }, "Drag from another card to this one to link them."),
  ];
}
