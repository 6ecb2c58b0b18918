// What stands above the picture: mistakes in the file, what is impossible or refused, changed params.

import { conflict } from "../conflict.js";
import { button, byId, fill, html, refill } from "../dom.js";
import { awaitingDecisions, describe, sameCase, splitByValidity } from "../findings.js";
import { latestOnly } from "../session.js";
import { joinWords } from "../text.js";

/** @import { Session } from "../session.js" */

/**
 * Null is a server that has gone.
 * @param {News | null} news
 */
export function showProblems(news) {
  const items = (news?.problems ?? []).map(({ text, line, source }) =>
    html("li", {}, text, source && html("pre", {}, `${line} | ${source}`)),
  );
  const heading = news
    ? items.length && "The file has a mistake. This is its last good version."
    : "The server has stopped. Run bnet explore again, and open the address that it prints.";
  byId("problems").classList.toggle("stopped", !news);
  fill(
    byId("problems"),
    heading && html("b", {}, heading),
    items.length && html("ul", {}, ...items),
  );
}

/**
 * A finding that waits for a choice is left out, so the page offers to make that choice.
 * @param {Session} session
 * @param {Network} network
 */
function waiting(session, network) {
  const { findings } = session;
  const { faults } = splitByValidity(network, findings);
  const [finding, decision] =
    [...awaitingDecisions(network, findings)].find(([each]) => faults.has(each)) ?? [];
  if (!finding || !decision) return [];
  const { name, label, states } = decision;
  const choose = (/** @type {string} */ value) =>
    button(`Choose ${label} = ${value}`, () =>
      session.say([...findings.filter((each) => each.name !== name), { name, kind: "is", value }]),
    );
  return [
    html(
      "p",
      {},
      html("b", {}, `${describe(finding)} cannot be known yet.`),
      ` It depends on the decision ${label}.`,
    ),
    ...states.slice(0, 6).map(choose),
    button(`Drop ${describe(finding)}`, () =>
      session.say(findings.filter((each) => each !== finding)),
    ),
  ];
}

/**
 * Gives a function that says why a state is impossible, given the findings that would have it.
 * @param {Session} session
 */
export function mountNotices(session) {
  const [failure, explanation] = [byId("failure"), byId("explanation")];
  const latest = latestOnly(session, (message) => fill(failure, message));
  const without = (/** @type {Finding[]} */ findings, /** @type {Finding[]} */ dropped) =>
    session.say(findings.filter((each) => !dropped.includes(each)));
  const undo = () =>
    session.history.past.length && button("Undo that", () => session.history.undo());

  // Its buttons would bring back the findings that it was asked about.
  session.on(["view"], () => session.busy && refill(explanation));
  session.on(["shown"], () => {
    const { shown, trouble } = session;
    const answer = shown?.answer ?? { refused: trouble };
    refill(explanation);
    if ("nodes" in answer)
      return void refill(failure, ...(shown ? waiting(session, shown.network) : []));
    if ("refused" in answer) return void refill(failure, html("p", {}, answer.refused), undo());
    const verdict = html("b", {}, "This evidence is impossible.");
    refill(failure, html("p", {}, verdict), undo());
    latest(async (signal) => {
      const culprits = (shown && (await conflict(session.ask, shown.case, [], signal))) ?? [];
      const together = culprits.length > 1 ? " together" : "";
      const cause =
        culprits.length && ` ${joinWords(culprits.map(describe))} cannot happen${together}.`;
      refill(
        failure,
        html("p", {}, verdict, cause),
        ...culprits
          .slice(0, 6)
          .map((each) => button(`Drop ${describe(each)}`, () => without(session.findings, [each]))),
        undo(),
      );
    });
  });

  return (/** @type {Finding} */ finding, /** @type {Finding[]} */ findings) =>
    latest(async (signal) => {
      const { params, findings: usable } = session.shown?.case ?? session.view.case;
      const others = { params, findings: usable.filter(({ name }) => name !== finding.name) };
      const culprits = await conflict(session.ask, others, [finding], signal);
      if (!culprits) return session.say(findings);
      const them = joinWords(culprits.map(describe));
      const cause = them
        ? `It is ruled out by ${them}.`
        : "The model gives it no chance, whatever else is known.";
      fill(
        explanation,
        html("p", {}, html("b", {}, `${describe(finding)} is impossible.`), ` ${cause}`),
        them &&
          button(`Drop ${culprits.length > 1 ? "those" : "that"}, and observe this`, () =>
            without(findings, culprits),
          ),
        button("Close", () => refill(explanation)),
      );
    });
}

/**
 * A scenario is asked with its own params, as `bnet run` asks it, and the page says which of them
 * it changed. Gives the function that applies one, and perhaps chooses its target.
 * @param {Session} session
 */
export function mountParamChanges(session) {
  /** @type {{ case: Case, params: Params, texts: Map<string, string> } | null} */
  let applied = null;
  session.on(["view", "shown"], () => {
    if (applied && !sameCase(applied.case, session.view.case)) applied = null;
    const { params = [], texts } = applied ?? {};
    const now = session.busy ? [] : (session.shown?.network.params ?? []);
    const changes = now
      .filter(({ name, text }) => texts?.has(name) && texts.get(name) !== text)
      .map(({ name, text }) => `${name} from ${texts?.get(name)} to ${text}`);
    const notice = byId("param-changes");
    if (!changes.length) return void refill(notice);
    const said = html("p", {}, `This scenario changed ${joinWords(changes)}.`);
    if (notice.firstChild?.isEqualNode(said)) return;
    const restore = () => session.change({ case: { findings: session.findings, params } });
    const close = () => {
      applied = null;
      refill(notice);
    };
    fill(notice, said, button("Change back", restore), button("Close", close));
  });
  return (/** @type {Case} */ next, chosen = session.view.chosen) => {
    const { params } = session.view.case;
    const shown = session.shown?.network.params ?? [];
    const texts = new Map(shown.map(({ name, text }) => [name, text]));
    if (!sameCase(next, session.view.case))
      applied = { case: next, params, texts: new Map([...texts, ...params]) };
    session.change({ case: next, chosen });
  };
}

/**
 * Shows a notice until it is closed. With no text, it closes it.
 * @param {string} id
 * @param {string} text
 * @param {Element[]} buttons
 */
export function notify(id, text, ...buttons) {
  const close = button("Close", () => refill(byId(id)));
  fill(byId(id), ...(text ? [html("p", { class: "description" }, text), ...buttons, close] : []));
}
