// The saved queries, to apply with a click or to pin for comparison.

import { button, byId, html, refill } from "../dom.js";
import { describe, locate, sameCase } from "../findings.js";

/** @import { Session } from "../session.js" */

/** @param {Session} session */
export function mountScenarios(session) {
  session.on(["view", "network"], () => {
    const { network } = session.shown ?? {};
    if (!network) return;
    const { pins, case: now } = session.view;
    const togglePin = (/** @type {Pin} */ { name, case: own }) => {
      const others = pins.filter((pin) => pin.name !== name);
      session.change({
        pins: others.length < pins.length ? others : [...pins, { name, case: own }],
      });
    };
    const items = network.scenarios.map((scenario) => {
      const { name } = scenario;
      if ("refused" in scenario)
        return html("li", { class: "muted" }, `${name}: ${scenario.refused}`);
      const apply = () =>
        session.change({ case: scenario.case, selected: selection(session, scenario.target) });
      return html(
        "li",
        {},
        button(name, apply, {
          class: "scenario",
          "aria-pressed": String(sameCase(scenario.case, now)),
        }),
        button("Pin", () => togglePin(scenario), {
          "aria-label": `Pin ${name}`,
          "aria-pressed": String(pins.some((pin) => pin.name === name)),
          "data-key": `pin ${name}`,
        }),
      );
    });
    const said = [...now.findings.map(describe), ...now.params.map((param) => param.join(" = "))];
    const current = { name: said.join(", ") || "Nothing known", case: now };
    const pinned = pins.some((pin) => pin.name === current.name);
    refill(
      byId("scenarios"),
      html("h2", {}, "Scenarios"),
      items.length && html("ul", {}, ...items),
      button("Pin what you know now", () => togglePin(current), { "aria-pressed": String(pinned) }),
      html("p", { class: "muted" }, "Pinned scenarios are compared side by side."),
    );
  });
}

/**
 * Details that are open move to what the scenario asks about.
 * @param {Session} session
 * @param {string} target
 */
function selection({ view, shown }, target) {
  return view.selected === null || !shown
    ? null
    : (locate(shown.network, target)?.node.name ?? target);
}
