// A policy as a table and in words. Python has the same logic in model/policy.py.

import { joinWords } from "../text.js";

const MAX_CLAUSES = 8; // a policy with more is too long for a sentence, and has only its table
const MAX_ROWS = 200;
const YES = ["yes", "true"];

/** @typedef {{ states: number[], option: number }} Choice in a case that can arise */

/**
 * Drops each axis that the choice does not depend on, trying other decisions first, and then the
 * oldest observations.
 * @param {NetworkNode[]} axes
 * @param {Choice[]} cases
 */
function simplified(axes, cases) {
  for (const axis of axes.toSorted((a, b) => Number(b.isDecision) - Number(a.isDecision))) {
    const place = axes.indexOf(axis);
    const shorter = cases.map(({ states, option }) => ({
      states: states.toSpliced(place, 1),
      option,
    }));
    const merged = new Map(shorter.map((each) => [each.states.join(), each]));
    if (shorter.every(({ states, option }) => merged.get(states.join())?.option === option)) {
      [axes, cases] = [axes.toSpliced(place, 1), [...merged.values()]];
    }
  }
  const differ = (/** @type {Choice} */ a, /** @type {Choice} */ b) =>
    a.states.map((state, i) => state - b.states[i]).find(Boolean) ?? 0;
  return { axes, cases: cases.toSorted(differ) };
}

/**
 * Returns the conditions under which an option is chosen. Each is a box, with some states on each
 * axis, that is grown from one of the option's cases until it would cover another option's.
 * @param {NetworkNode[]} axes
 * @param {Choice[]} cases
 * @param {number} option
 */
function clauses(axes, cases, option) {
  const own = cases.filter((each) => each.option === option);
  const others = cases.filter((each) => each.option !== option);
  const found = [];
  for (let left = own; left.length && found.length <= MAX_CLAUSES;) {
    const box = left[0].states.map((state) => [state]);
    const inside = (/** @type {Choice} */ { states }, stretched = -1) =>
      states.every((state, i) => i === stretched || box[i].includes(state));
    const along = (/** @type {Choice[]} */ some, /** @type {number} */ place) =>
      new Set(some.flatMap((each) => (inside(each, place) ? each.states[place] : [])));
    for (const whole of [true, false]) {
      axes.forEach(({ states }, place) => {
        const taken = along(others, place);
        if (!taken.size || !whole)
          box[place] = [...states.keys()].filter((state) => !taken.has(state));
      });
    }
    const parts = axes.flatMap(({ name, states }, place) => {
      const used = along(left, place);
      const named = box[place].flatMap((state) => (used.has(state) ? states[state] : []));
      return box[place].length < states.length
        ? `${name} is ${joinWords(named, "disjunction")}`
        : [];
    });
    found.push(parts.join(" and "));
    left = left.filter((each) => !inside(each));
  }
  return found;
}

/**
 * @param {NetworkNode} decision
 * @param {NetworkNode[]} axes
 * @param {Choice[]} cases
 */
function words({ name, states: options }, axes, cases) {
  if (!axes.length) return `${name}: ${options[cases[0].option]}`;
  const used = [...options.keys()]
    .filter((option) => cases.some((each) => each.option === option))
    .map((option) => ({ option, parts: clauses(axes, cases, option) }))
    .map((each) => ({ ...each, text: each.parts.join(", or ") }));
  const folded = options.map((option) => option.trim().toLowerCase());
  const weight = (/** @type {(typeof used)[0]} */ { option, text }) =>
    2 * text.split(/, | or | and /).length - Number(YES.includes(folded[option]));
  const rest = used.reduce((a, b) =>
    (b.parts.length - a.parts.length || weight(b) - weight(a)) >= 0 ? b : a,
  );
  const said = used.filter((each) => each !== rest);
  if (said.flatMap(({ parts }) => parts).length > MAX_CLAUSES) {
    return `${name} goes by ${joinWords(axes.map((axis) => axis.name))}: see its table`;
  }
  if (["no,yes", "false,true"].includes(folded.toSorted().join())) {
    return `${name} ${YES.includes(folded[rest.option]) ? "unless" : "only if"} ${said[0].text}`;
  }
  const parts = said.map(({ option, text }) => `${options[option]} if ${text}`);
  return `${name}: ${parts.join("; ")}; otherwise ${options[rest.option]}`;
}

/**
 * @param {NetworkNode} decision
 * @param {NetworkNode[]} parents
 * @param {(number | null)[]} choices with the last parent fastest, and null where none can arise
 * @returns {Policy}
 */
export function policyOf(decision, parents, choices) {
  const all = choices.flatMap((option, row) => {
    const digits = parents.toReversed().map(({ states: { length } }) => {
      const state = row % length;
      row = Math.floor(row / length);
      return state;
    });
    return option === null ? [] : { states: digits.reverse(), option };
  });
  const { axes, cases } = simplified(parents, all);
  return {
    rule: words(decision, axes, cases),
    given: axes.map(({ name }) => name),
    rows: cases
      .slice(0, MAX_ROWS)
      .map(({ states, option }) => [
        ...states.map((s, i) => axes[i].states[s]),
        decision.states[option],
      ]),
    length: cases.length,
  };
}
