// The chosen node's name, states, causes and definition, as controls that change them.

import { targetOf } from "../chosen.js";
import { button, byId, fill, html, refill, set } from "../dom.js";
import { latestOnly } from "../session.js";
import { definition } from "./definition.js";
import { withNodeRenamed, withStateRenamed } from "./renaming.js";

/** @import { Session } from "../session.js" */

/**
 * @param {Session} session
 * @param {string} name
 */
export async function removeNode(session, name) {
  const closed = () => ({ chosen: null, details: false });
  if (await session.edit({ do: "remove", name }, closed)) byId("add").focus();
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
  /** The node that the controls show. Its name follows a renaming at once. */
  let own = { name: "", states: /** @type {string[]} */ ([]) };
  const name = savedBox("Name", (to) => {
    const [edited, old] = [own, own.name];
    edited.name = to;
    const renamed = session.edit({ do: "rename", name: old, to }, (view) =>
      withNodeRenamed(session, view, old, to),
    );
    return renamed.then((isDone) => {
      if (!isDone) edited.name = old;
      return isDone;
    });
  });
  /** @type {() => Promise<boolean>} */
  const annotate = () =>
    session.edit({
      do: "annotate",
      name: own.name,
      label: label.field.value.trim(),
      description: description.field.value.trim(),
    });
  const [label, description] = [savedBox("Label", annotate), savedBox("Description", annotate)];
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
      button("Delete this node", () => removeNode(session, own.name), { class: "danger" }),
    ),
  );
  fill(panel, refusal, controls);

  const latest = latestOnly(session, (message) => fill(refusal, message));
  let last = { node: /** @type {NetworkNode | null} */ (null), signal: session.signal };
  let shown = Promise.resolve();
  session.on(["view", "shown"], () => {
    const { network, node } = (session.view.details && !session.busy && targetOf(session)) || {};
    const dropped = panel.hasAttribute("aria-busy") && last.signal.aborted;
    if (!session.view.details) set(panel, { "aria-busy": null });
    if (!network || !node || (node === last.node && !dropped)) return;
    last = { node, signal: session.signal };
    set(panel, { "aria-busy": "true", inert: node.name !== own.name && "" });
    latest((signal) => (shown = show(network, node, signal)));
  });
  /**
   * @param {Network} network
   * @param {NetworkNode} node
   * @param {AbortSignal} signal
   */
  const show = async (network, node, signal) => {
    const form = await session.ask("form", { name: node.name }, signal);
    set(panel, { "aria-busy": null, inert: null });
    set(controls, { hidden: "refused" in form });
    fill(refusal, "refused" in form && form.refused);
    if ("refused" in form) return;
    own = { name: node.name, states: [...node.states] };
    name.show(node.name);
    label.show(form.label);
    description.show(form.description);
    states.show(node);
    refill(causes, ...causeList(session, network, node));
    refill(numbers, ...(node.isDecision ? [] : definition(session, node, form)));
  };
  const focusName = async () => {
    await shown;
    name.field.focus();
    name.field.select();
  };
  return { focusName };
}

/**
 * @param {Session} session
 * @param {() => { name: string, states: string[] }} own
 */
function stateList(session, own) {
  const list = html("ul", { class: "states" });
  /** @type {ReturnType<typeof savedBox>[]} */
  const boxes = [];
  const setStates = (/** @type {string[]} */ states) =>
    session.edit({ do: "set_states", name: own().name, states });
  const addBox = (/** @type {number} */ index) => {
    const box = savedBox(`State ${index + 1}`, (to) => {
      const { name, states } = own();
      const [state] = states.splice(index, 1, to);
      return session.edit({ do: "rename_state", name, state, to }, (view) =>
        withStateRenamed(session, view, name, state, to),
      );
    });
    const remove = button("×", () => setStates(own().states.toSpliced(index, 1)), {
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
    const { states } = own();
    if (added.value.trim()) states.push(added.value.trim());
    added.value = "";
    setStates([...states]);
  };
  const adder = html("form", { class: "numbers", submit }, added, html("button", {}, "Add state"));
  const element = html("div", {}, html("h3", {}, "States"), list, adder);
  const show = (/** @type {NetworkNode} */ node) => {
    const states = node.range ? [] : node.states;
    set(element, { hidden: !states.length });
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
 */
function causeList(session, { nodes, decisions }, node) {
  const { name } = node;
  const places = decisions.find((each) => each.name === name)?.knows ?? node.parents;
  const items = places.map((place) => {
    const { name: parent, label } = nodes[place];
    const unlink = () => session.edit({ do: "unlink", name, parent });
    const cross = button("×", unlink, { "aria-label": `Delete the link from ${label}` });
    return html("li", { "data-kind": "param" }, label, cross);
  });
  const others = nodes.filter((other, place) => other !== node && !places.includes(place));
  const options = others.map((other) => html("option", { value: other.name }, other.label));
  const menu = html("select", { "aria-label": "Link from", "data-key": "from" }, ...options);
  const link = button("Add link", () => session.edit({ do: "link", name, parent: menu.value }));
  return [
    html("h3", {}, node.isDecision ? "It knows" : "It depends on"),
    html("ul", { class: "chips" }, ...items),
    others.length && html("div", { class: "numbers" }, menu, link),
    !places.length &&
      html("p", { class: "muted" }, "Drag from another card to this one to link them."),
  ];
}
