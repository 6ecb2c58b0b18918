// Finding nodes by their names, descriptions and states. Enter goes to each in turn.

import { byId, set, write } from "../dom.js";
import { withCommas } from "../text.js";

/** @import { Session } from "../session.js" */
/** @import { Stage } from "./stage.js" */

/** @param {string} text */
function fold(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
}

/**
 * @param {Session} session
 * @param {Stage} stage
 */
export function mountSearch(session, stage) {
  const form = byId("search");
  const [input, output] = /** @type {[HTMLInputElement, Element]} */ ([...form.children]);
  let [found, next] = [/** @type {number[]} */ ([]), 0];

  const search = () => {
    const [text, nodes] = [fold(input.value.trim()), session.shown?.network.nodes ?? []];
    const ranks = nodes.map(({ name, label, description, titles, curved }) => {
      if (!text || fold(name) === text) return 0;
      const parts = [`${name}\n${label}`, description, curved ? "" : titles.join("\n")];
      return 1 + parts.findIndex((part) => fold(part).includes(text)) || Infinity;
    });
    found = text
      ? [...ranks.keys()].filter((i) => ranks[i] < Infinity).sort((a, b) => ranks[a] - ranks[b])
      : [];
    next = 0;
    write(output, text ? `${withCommas(found.length)} found` : "");
    stage.highlight(text ? new Set(found) : null);
  };
  session.on(["network"], () => input.value && search());
  set(form, {
    input: () => {
      search();
      if (found.length) stage.display.reveal(found[0]);
    },
    submit: (event) => {
      event.preventDefault();
      if (found.length) stage.goTo(found[next++ % found.length]);
    },
  });
}
