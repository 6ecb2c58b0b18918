// The saved queries, to apply with a click or to pin for comparison.

import { scenarioShown } from "../chosen.js";
import { button, byId, html, refill, set } from "../dom.js";
import { describeCase } from "../findings.js";

/** @import { Session } from "../session.js" */

/**
 * @param {Session} session
 * @param {(given: Case, chosen: string) => void} apply
 */
export function mountScenarios(session, apply) {
  const isPinned = (/** @type {Pin} */ { name }) =>
    session.view.pins.some((pin) => pin.name === name);
  const togglePin = (/** @type {Pin} */ own) => {
    const others = session.view.pins.filter((pin) => pin.name !== own.name);
    const pin = { name: own.name, case: own.case };
    session.change({ pins: isPinned(own) ? others : [...others, pin] });
  };
  const current = () => ({ name: describeCase(session.view.case), case: session.view.case });

  /** @param {Scenario} scenario */
  const item = (scenario) => {
    const { name } = scenario;
    if ("refused" in scenario)
      return { element: html("li", { class: "muted" }, `${name}: ${scenario.refused}`) };
    const main = button(name, () => apply(scenario.case, scenario.target), { class: "scenario" });
    const pin = button("Pin", () => togglePin(scenario), {
      "aria-label": `Pin ${name}`,
      "data-key": `pin ${name}`,
    });
    const update = (/** @type {string | undefined} */ shown) => {
      set(main, { "aria-pressed": String(shown === name) });
      set(pin, { "aria-pressed": String(isPinned(scenario)) });
    };
    return { element: html("li", {}, main, pin), update };
  };

  const pinCurrent = button("Pin what you know now", () => togglePin(current()), {
    title: "Pinned scenarios are compared side by side",
  });
  /** @type {ReturnType<typeof item>[]} */
  let items = [];
  let built = "";
  session.on(["view", "network"], () => {
    const { network } = session.shown ?? {};
    if (!network) return;
    // The buttons are kept, since a click is lost if its button is replaced while it is pressed.
    if (JSON.stringify(network.scenarios) !== built) {
      [built, items] = [JSON.stringify(network.scenarios), network.scenarios.map(item)];
      refill(
        byId("scenarios"),
        html("h2", {}, "Scenarios"),
        items.length && html("ul", {}, ...items.map(({ element }) => element)),
        pinCurrent,
      );
    }
    const shown = scenarioShown(session)?.name;
    for (const { update } of items) update?.(shown);
    set(pinCurrent, { "aria-pressed": String(isPinned(current())) });
  });
}
