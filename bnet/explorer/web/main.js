// The page starts here: it joins a session to the stage, the panels and the URL.

import { offline, served } from "./backend.js";
import { byId, fill, set } from "./dom.js";
import { fromFragment, toFragment } from "./link.js";
import { mountAnswer } from "./panels/answer.js";
import { mountChanges } from "./panels/changes.js";
import { mountCompare } from "./panels/compare.js";
import { mountDecisions } from "./panels/decisions.js";
import { mountDetails } from "./panels/details.js";
import { mountKnown } from "./panels/known.js";
import { mountNotices, mountParamChanges, notify, showProblems } from "./panels/notices.js";
import { mountParams } from "./panels/params.js";
import { mountScenarios } from "./panels/scenarios.js";
import { mountShare } from "./panels/share.js";
import { guardDoubleClicks, holdStill } from "./pointer.js";
import { remember } from "./remembered.js";
import { NOTHING, Session } from "./session.js";
import { mountSearch } from "./views/search.js";
import { Stage } from "./views/stage.js";

/** @type {PageData} */
const data = JSON.parse(byId("data").textContent ?? "");
// eslint-disable-next-line no-restricted-properties -- the markup is only read, to be saved
const source = data.offline ? `<!doctype html>\n${document.documentElement.outerHTML}` : null;
const isEdited = Boolean(data.served?.edits);

const savedView = document.querySelector("meta[name=view]")?.getAttribute("content") ?? "";

/** Returns the view in the address, or that the page was saved with, or else was made with. */
function linkedView() {
  const fragment = location.hash.slice(1) || savedView;
  const view = fromFragment(fragment);
  return fragment ? view : { ...view, case: { findings: data.start, params: [] } };
}

/** @type {Session} */
export const session = new Session(
  data.offline
    ? offline(data.offline)
    : served((version) => session.history.hear(version), showProblems),
  linkedView(),
);
export const stage = new Stage(session, mountNotices(session), isEdited);
const applyScenario = mountParamChanges(session);
mountSearch(session, stage);
mountAnswer(session);
mountKnown(session);
mountChanges(session, stage);
mountDetails(session, stage, isEdited);
mountDecisions(session);
mountScenarios(session, applyScenario);
mountCompare(session, applyScenario);
mountShare(session, stage, source);
mountParams(session, !data.offline);
notify("saved", data.served?.readOnly ?? "");
holdStill(session, byId("panels"));
guardDoubleClicks();

// A notebook's frame has no address of its own.
if (location.protocol !== "about:") {
  session.on(["view"], () => {
    // With no fragment at all, the page would open with the evidence that it was made with.
    const fragment = toFragment(session.view) || (data.start.length || savedView ? "none" : "");
    const url = location.href.split("#")[0] + (fragment && `#${fragment}`);
    // Apart from the other listeners, since a browser may refuse too many changes.
    queueMicrotask(() => history.replaceState(null, "", url));
  });
  addEventListener("hashchange", () => session.change(linkedView()));
}

session.on(["network"], () => {
  const { name = "", description = "" } = session.shown?.network ?? {};
  document.title = fill(byId("name"), name).textContent ?? "";
  set(fill(byId("description"), description), { title: description });
});
session.on(["view"], () => {
  const { findings, params } = session.view.case;
  set(byId("undo"), { "aria-disabled": String(!session.history.past.length) });
  set(byId("redo"), { "aria-disabled": String(!session.history.future.length) });
  set(byId("reset"), { "aria-disabled": String(!findings.length && !params.length) });
});
set(byId("undo"), { click: () => session.history.undo() });
set(byId("redo"), { click: () => session.history.redo() });
set(byId("reset"), { click: () => session.change({ case: NOTHING }) });
set(byId("skip"), { click: () => byId("known-heading").focus() });
set(byId("help"), {
  click: () => /** @type {HTMLDialogElement} */ (byId("help-dialog")).showModal(),
});

addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  const isCommand = event.ctrlKey || event.metaKey;
  // In the editor, a box with nothing typed in it leaves Ctrl+Z to the page.
  const isIdle = target instanceof HTMLInputElement && target.value === target.defaultValue;
  const isTyping = !(isCommand && isIdle && target.closest("#definition"));
  if (isTyping && target.closest("dialog, select, textarea, input:not([type=checkbox])")) return;
  if (isCommand && event.key.toLowerCase() === "z")
    session.history[event.shiftKey ? "redo" : "undo"]();
  else if (isCommand && event.key === "y") session.history.redo();
  else if (event.key === "Escape") session.change({ details: false });
  else if (event.key === "/") byId("search").querySelector("input")?.focus();
  else return;
  event.preventDefault();
});

try {
  if (data.served) remember(session, data.served, !location.hash && !data.start.length);
} finally {
  session.refresh(); // even in a browser that allows no storage
}
