// Taking the view away: as a picture, a link, a command, Python or a saved query.

import { announce, button, byId, fill, html, set, write } from "../dom.js";
import { findingsOn, sameCase, splitByValidity } from "../findings.js";
import { asCommand, asPython, asSavedQuery } from "../snippets.js";
import { targetFor } from "./insights.js";

/** @import { Session } from "../session.js" */
/** @import { Stage } from "../views/stage.js" */

/**
 * @param {Session} session
 * @param {Stage} stage
 * @param {boolean} served
 */
export function mountShare(session, stage, served) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("share-dialog"));
  const open = () => {
    const { shown } = session;
    if (!shown) return;
    // The answer may still be on its way, and the link is already to what was asked.
    const { network } = shown;
    const given = {
      ...session.view.case,
      findings: splitByValidity(network, session.findings).usable,
    };
    const names = network.nodes.map(({ name }) => name);
    const menu = html("select", {}, ...names.map((value) => html("option", { value }, value)));
    const snippets = html("div");
    const show = () => {
      const name = targetFor(network, given.findings, menu.value);
      const isOpen = !given.findings.some((each) => each.name === name);
      const target = { name, isDecision: network.nodes[menu.selectedIndex].isDecision && isOpen };
      fill(
        snippets,
        snippet("Command", asCommand(network, given, target)),
        snippet("Python", asPython(network, given, target)),
        snippet(
          "Saved query",
          asSavedQuery(network, given, target),
          "Put it under queries: in the model.",
        ),
      );
    };
    set(menu, { change: show }).selectedIndex = Math.max(
      names.indexOf(likelyTarget(session, shown)),
      0,
    );
    show();
    const reach = served ? "It works on this computer, while the server runs." : "";
    fill(
      dialog,
      html(
        "form",
        { method: "dialog", class: "titled" },
        html("h2", {}, "Share this view"),
        html("button", { "aria-label": "Close" }, "×"),
      ),
      network.scene && button("Save as SVG", () => savePicture(stage)),
      location.protocol !== "about:" && snippet("Link", location.href, reach),
      html("label", { class: "field" }, "Ask about", menu),
      snippets,
    ).showModal();
  };
  set(byId("share"), { click: open });
  session.on(["network"], () => dialog.open && open());
}

/**
 * What is selected, or what the scenario asks, or else a node that is open.
 * @param {Session} session
 * @param {Shown} shown
 */
function likelyTarget({ view }, { network, case: given }) {
  const [asked] = network.scenarios.flatMap((each) =>
    "case" in each && sameCase(each.case, given) ? each.target : [],
  );
  const open = network.nodes.find((node) => !findingsOn(network, given.findings, node).length);
  return view.selected ?? asked ?? open?.name ?? "";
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

/** @param {Stage} stage */
async function savePicture(stage) {
  stage.choose("graph");
  await stage.painted;
  const href = URL.createObjectURL(new Blob([stage.graph.picture()], { type: "image/svg+xml" }));
  html("a", { href, download: `${document.title}.svg` }).click();
}
