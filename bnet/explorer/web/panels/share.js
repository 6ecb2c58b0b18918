// Taking away what is on the screen: as a page, a picture, a link, a command, Python or YAML.

import { picker, scenarioShown, targetOf } from "../chosen.js";
import { announce, button, byId, fill, html, set, write } from "../dom.js";
import { describeCase, splitByValidity } from "../findings.js";
import { toFragment } from "../link.js";
import { allParams, asCommand, asPython, asSavedQueries } from "../snippets.js";
import { picture } from "../views/picture.js";
import { currentPins } from "./compare.js";

/** @import { Session } from "../session.js" */
/** @import { Stage } from "../views/stage.js" */

const OWN_PAYOFFS =
  "The page adds in the payoffs that are the same for every option, and this does not.";

/**
 * @param {Session} session
 * @param {Stage} stage
 * @param {string | null} source of an offline page, as it was before anything was drawn
 */
export function mountShare(session, stage, source) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("share-dialog"));
  const [snippets, outcome] = [html("div"), html("p", { class: "muted", role: "status" })];
  const save = (/** @type {string} */ text, /** @type {() => Promise<void>} */ job) =>
    button(text, () => {
      write(outcome, "Working…");
      job().then(
        () => write(outcome, ""),
        (error) => write(outcome, error.message),
      );
    });
  const savers = [
    save("Save this page with these findings", () => savePage(session, source)),
    save("Save as SVG", () => savePicture(session, stage)),
  ];
  fill(
    byId("share-body"),
    html("p", { class: "buttons" }, ...savers),
    outcome,
    picker(session),
    snippets,
  );

  const show = () => {
    const chosen = targetOf(session);
    if (!chosen) return;
    // The answer may still be on its way, and the link is already to what was asked.
    const { network, node, name } = chosen;
    const given = {
      ...session.view.case,
      findings: splitByValidity(network, session.findings).usable,
    };
    const pins = currentPins(network, session.view.pins);
    const columns = pins.length ? pins : [{ name: "", case: given }];
    const isMade = columns.some((each) => each.case.findings.some((one) => one.name === name));
    const scenario = pins.length ? null : scenarioShown(session);
    const asked = (scenario?.target === name && scenario.targets) || name;
    const target = { asked, isDecision: node.isDecision && !isMade };
    const queries = asSavedQueries(network, columns, target);
    const hasOthers = target.isDecision && !network.separate && network.payoffs.length > 1;
    const reach = source ? "" : "It works on this computer, while the server runs.";
    set(savers[1], { hidden: !network.scene });
    fill(
      snippets,
      // The address of a file on disk has the sender's folder in it, and works for no one else.
      /^https?:$/.test(location.protocol) && snippet("Link", location.href, reach),
      snippet("Command", asCommand(network, columns, target), hasOthers ? OWN_PAYOFFS : ""),
      snippet("Python", asPython(network, columns, target)),
      queries && snippet("Saved query", queries, "Put it under queries: in the model."),
    );
  };
  const open = () => {
    show();
    dialog.showModal();
  };
  set(byId("share"), { click: open });
  // The address is brought up to date in a microtask, which must come first.
  session.on(["view", "network"], () => dialog.open && queueMicrotask(show));
}

/**
 * @param {string} name
 * @param {string} text
 */
function snippet(name, text, advice = "") {
  const area = html("textarea", {
    readonly: true,
    "aria-label": name,
    rows: text.split("\n").length + 1,
  });
  area.value = text;
  const copy = button("Copy", async () => {
    area.select();
    const copied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    write(copy, copied ? "Copied" : "Press Ctrl+C");
    announce(copy.textContent ?? "");
  });
  set(copy, { "aria-label": `Copy as ${name}` });
  const heading = html("div", { class: "titled" }, html("h3", {}, name), copy);
  return html("div", {}, heading, area, advice && html("p", { class: "muted" }, advice));
}

/**
 * Saves an offline page that opens at the present view. The server makes one if this is not one.
 * @param {Session} session
 * @param {string | null} source
 */
async function savePage({ ask, view, shown }, source) {
  if (!shown) return;
  const cases = [shown.case, ...currentPins(shown.network, view.pins).map((pin) => pin.case)];
  const made = source ? { html: source } : await ask("page", { cases });
  if (!("html" in made)) throw new Error("refused" in made ? made.refused : "It has no answer.");
  const fragment = (toFragment(view) || "none").replaceAll("&", "&amp;");
  const tag = /(<meta name="view" content=")[^"]*/;
  download(
    made.html.replace(tag, (_, start) => start + fragment),
    "text/html",
    "html",
  );
}

/**
 * @param {Session} session
 * @param {Stage} stage
 */
async function savePicture(session, stage) {
  stage.choose("graph");
  while (document.querySelector("main [aria-busy=true]"))
    await new Promise((resume) => setTimeout(resume, 20));
  await stage.painted;
  const { shown } = session;
  if (!shown) return;
  const params = allParams(shown.network, shown.case.params);
  const rows = session.view.pins.length ? [...byId("compare").querySelectorAll("tr")] : [];
  const table = rows.map((row) =>
    [...row.cells].map((cell) => cell.ariaLabel ?? cell.textContent ?? ""),
  );
  const given = describeCase({ ...shown.case, params });
  const name = targetOf(session)?.name ?? "";
  const figures = [...byId("answer").querySelectorAll(".figures > div")].map((tile) =>
    [...tile.querySelectorAll("span:first-child, b")].map((part) => part.textContent).join(" "),
  );
  if (table.length) table[0][0] = name;
  const lines = [
    `${table.length ? "In the graph" : "Given"}: ${given}`,
    `${name}: ${figures.join(", ")}`,
    byId("answer").querySelector(".unfilled")?.textContent ?? "",
  ];
  download(picture(stage.graph, table, lines), "image/svg+xml", "svg");
}

/**
 * @param {string} text
 * @param {string} type
 * @param {string} suffix
 */
function download(text, type, suffix) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: `${document.title}.${suffix}` }).click();
}
