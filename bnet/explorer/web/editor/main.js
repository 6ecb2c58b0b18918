// A page that is edited starts here. To the usual page, it adds the controls for adding,
// linking and deleting on the graph, and saving scenarios.
//
// It only says what is to change. The server makes the change, and the page then reads the network
// again.

import { targetOf } from "../chosen.js";
import { button, byId, fill, html, set, svg } from "../dom.js";
import { session, stage } from "../main.js";
import { notify } from "../panels/notices.js";
import { placeOf } from "../views/stage.js";
import { mountForm, removeNode } from "./form.js";

document.body.classList.add("edited");
const nodes = () => session.shown?.network.nodes ?? [];
const { history } = session;
mountForm(session);

// The name is asked for first, so that what is typed next cannot land anywhere else.
const naming = /** @type {HTMLDialogElement} */ (byId("naming"));
const nameField = /** @type {HTMLInputElement} */ (naming.querySelector("input"));
const add = () => {
  nameField.value = "";
  naming.showModal();
};
const submit = async () => {
  const name = nameField.value.trim();
  if (
    !(await history.edit(
      () => ({ do: "add", name }),
      () => ({ chosen: name, details: true }),
    ))
  )
    return;
  if (stage.graph.viewport.moved) stage.display.reveal(targetOf(session)?.place ?? 0);
  if (!naming.open) byId("details-head").querySelector("h2")?.focus();
};
set(naming, { submit });
set(byId("add"), { click: add });
session.on(["network"], () => set(byId("empty"), { hidden: nodes().length > 0 }));
session.on(["file"], () => {
  byId("saved").classList.toggle("wrong", history.report.isRefusal);
  notify("saved", history.report.text);
});

set(byId("display"), {
  dblclick: ({ target }) => target.closest(".card, .arrow") || add(),
  click: ({ target }) => offerToUnlink(target.closest("[data-link]")),
});
addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (event.ctrlKey || event.metaKey || target.closest("dialog, select, textarea, input")) return;
  const isDelete = event.key === "Delete" || event.key === "Backspace";
  const onCard = target.matches(".card .heading") && nodes()[placeOf(target)];
  const node = onCard || (target.closest("#details-head") && targetOf(session)?.node);
  if (event.key === "n") add();
  else if (isDelete && target.matches(".unlink")) /** @type {HTMLElement} */ (target).click();
  else if (isDelete && node) removeNode(session, node);
  else return;
  event.preventDefault();
});
dragToLink(stage.graph.element);
mountNewScenario();

/** @param {Element | null} arrow */
function offerToUnlink(arrow) {
  const places = arrow?.getAttribute("data-link")?.split(",") ?? [];
  const [parent, child] = places.map((place) => session.shown?.network.nodes[Number(place)]);
  if (!parent || !child) return;
  const unlink = () =>
    history.edit(() => ({ do: "unlink", name: child.name, parent: parent.name }));
  const control = button("Delete this link", unlink, { class: "unlink" });
  byId("saved").classList.remove("wrong");
  notify("saved", `${parent.label} → ${child.label}`, control);
  control.focus();
}

/**
 * A drag that starts on a card draws a line, in place of moving the graph.
 * @param {HTMLElement} graph
 */
function dragToLink(graph) {
  const line = svg("line", { class: "linking" });
  /** @type {string | null} */
  let parent = null;
  const nameAt = (/** @type {PointerEvent} */ { clientX, clientY }) => {
    const card = document.elementFromPoint(clientX, clientY)?.closest(".card");
    return (card && session.shown?.network.nodes[placeOf(card)].name) ?? null;
  };
  const endAt = (/** @type {PointerEvent} */ { clientX, clientY }, /** @type {number} */ end) => {
    const { left, top } = graph.getBoundingClientRect();
    set(line, { [`x${end}`]: clientX - left, [`y${end}`]: clientY - top });
  };
  const start = (/** @type {PointerEvent} */ event) => {
    parent = event.button ? null : nameAt(event);
    if (parent === null) return;
    event.preventDefault(); // which the viewport heeds
    endAt(event, 1);
  };
  const finish = (/** @type {PointerEvent} */ event) => {
    const [from, name] = [parent, event.type === "pointerup" ? nameAt(event) : null];
    if (from !== null && name !== null && name !== from)
      history.edit(() => ({ do: "link", name, parent: from }));
    parent = null;
    line.remove();
  };
  const move = (/** @type {PointerEvent} */ event) => {
    if (parent === null) return;
    endAt(event, 2);
    graph.querySelector("svg")?.append(line);
  };
  graph.addEventListener("pointerdown", start, { capture: true });
  set(document.documentElement, { pointermove: move, pointerup: finish, pointercancel: finish });
}

function mountNewScenario() {
  const field = html("input", {
    type: "text",
    "aria-label": "Name of the scenario",
    required: true,
  });
  const submit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const [target, given] = [targetOf(session)?.name, session.shown?.case];
    if (!target || !given) return;
    const name = field.value.trim();
    if (await history.edit(() => ({ do: "save_scenario", name, target, case: given })))
      field.value = "";
  };
  fill(
    byId("new-scenario"),
    html("h2", {}, "Save what you know as a scenario"),
    html(
      "form",
      { class: "numbers", submit },
      set(field, { placeholder: "Its name" }),
      html("button", {}, "Save scenario"),
    ),
  );
}
