// What a finding means, and whether a network can take it.

import { withDescendants } from "./diagram.js";
import { decimal, withCommas } from "./text.js";

const DIGITS = String.raw`[-+]?(?:(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?|inf)`;
const NUMBER = new RegExp(`^${DIGITS}$`);
const BETWEEN = new RegExp(`^(${DIGITS}) ?\\.\\. ?(${DIGITS})$`);
const BEYOND = new RegExp(`^([<>])(=?)(${DIGITS})$`);
const COPY = /^(.*)_([1-9]\d*)$/s;

/** @type {WeakMap<Network, Map<string, number>>} */
const PLACES = new WeakMap();

/**
 * Returns the node that a name refers to, and the copy's number from 1, or 0 for the whole node.
 * @param {Network} network
 * @param {string} name
 */
export function locate(network, name) {
  const places = PLACES.get(network) ?? new Map(network.nodes.map((node, i) => [node.name, i]));
  PLACES.set(network, places);
  const [, stem = name, digits = "0"] = (!places.has(name) && COPY.exec(name)) || [];
  const place = places.get(stem);
  if (place === undefined || Number(digits) > network.nodes[place].repeat) return null;
  return { place, node: network.nodes[place], copy: Number(digits) };
}

/**
 * @param {Network} network
 * @param {Finding[]} findings
 * @param {NetworkNode} node
 */
export function findingsOn(network, findings, node) {
  return findings.filter(
    ({ name }) => name === node.name || (node.repeat && locate(network, name)?.node === node),
  );
}

/**
 * Parses text as a state or, for a quantity, as a number or an interval. Returns null if the node
 * cannot take it.
 * @param {NetworkNode} node
 * @param {string} text
 * @returns {Value | null}
 */
export function valueOf({ states, range, approximate }, text) {
  const state = states.indexOf(text);
  if (state >= 0 && (!range || range.named || !NUMBER.test(text))) return { state };
  if (!range) return null;
  const read = (/** @type {string} */ digits) => Number(digits.replace("inf", "Infinity"));
  const least = range.nearest ? -Infinity : (range.low ?? -Infinity);
  const most = range.nearest ? Infinity : (range.high ?? Infinity);
  if (NUMBER.test(text)) {
    const number = read(text);
    const fits = range.whole ? Number.isInteger(number) : Number.isFinite(number);
    return fits && number >= least && number <= most ? { number } : null;
  }
  const [between, beyond] = [BETWEEN.exec(text), BEYOND.exec(text)];
  if (!between && !beyond) return null;
  let [low, high] = between ? [read(between[1]), read(between[2])] : [-Infinity, Infinity];
  if (beyond?.[1] === ">") low = read(beyond[3]);
  if (beyond?.[1] === "<") high = read(beyond[3]);
  const closed = !beyond || beyond[2] === "=";
  if (range.whole) {
    low = closed ? Math.ceil(low) - 0.5 : Math.floor(low) + 0.5;
    high = closed ? Math.floor(high) + 0.5 : Math.ceil(high) - 0.5;
  }
  if (range.confined && (low > (range.high ?? Infinity) || high < (range.low ?? -Infinity)))
    return null;
  const endsThere = low === range.high || high === range.low;
  if (range.confined && endsThere && !(approximate || range.named || range.whole)) return null;
  return low < high ? { low, high, closed: [closed, closed] } : null;
}

/**
 * In words, what `valueOf` accepts as a number.
 * @param {NetworkNode} node
 */
export function rangeOf({ range }) {
  const ends = [
    range?.low == null || range.nearest ? "" : ` from ${decimal(range.low)}`,
    range?.high == null || range.nearest ? "" : ` to ${decimal(range.high)}`,
  ];
  return `a ${range?.whole ? "whole " : ""}number${ends.join("")}`;
}

/**
 * Returns why the network cannot take a finding after the earlier ones, or null if it can.
 * @param {Network} network
 * @param {Finding} finding
 * @param {Finding[]} before
 */
export function faultOf(network, finding, before) {
  const found = locate(network, finding.name);
  if (!found) return "the model has no such node";
  const { node, copy } = found;
  const everyCopy = node.repeat > 0 && !copy;
  const part = (/** @type {Finding} */ { kind }) => (kind === "any" ? "is" : kind);
  const clashes = (/** @type {Finding} */ other) =>
    other.name === finding.name
      ? everyCopy || node.isDecision || part(other) === part(finding)
      : everyCopy || other.name === node.name;
  if (findingsOn(network, before, node).some(clashes)) return "it is given twice";
  if (everyCopy && node.groups) return "its copies are steps in time, so each takes its own";
  if (node.isDecision && finding.kind !== "is" && finding.kind !== "do")
    return "a decision takes one option";
  if (finding.kind !== "do" && everyCopy !== (finding.kind === "counts")) {
    return everyCopy ? "the node is repeated, so it takes counts" : "the node is not repeated";
  }
  const unknown = (/** @type {string[]} */ texts) => {
    const text = texts.find((each) => !valueOf(node, each));
    if (text === undefined) return null;
    return node.range
      ? `${text} is not ${rangeOf(node)}, nor an interval in its range`
      : `it has no state ${text}`;
  };
  switch (finding.kind) {
    case "is":
      return unknown([finding.value]);
    case "do":
      return "low" in (valueOf(node, finding.value) ?? {})
        ? "do needs one value"
        : unknown([finding.value]);
    case "any":
      if (new Set(finding.value).size < finding.value.length) return "a state is given twice";
      return finding.value.length && finding.value.every((text) => node.states.includes(text))
        ? null
        : "it has no such states";
    case "likelihood":
      return finding.value.length === node.states.length &&
        finding.value.every((weight) => weight >= 0 && weight < Infinity) &&
        finding.value.some(Boolean)
        ? null
        : "it needs a weight for each state";
    case "counts": {
      const texts = finding.value.map(([text]) => text);
      const counts = finding.value.map(([, count]) => count);
      if (node.paired.length) return `counts do not say which copies go with ${node.paired[0]}`;
      if (new Set(texts).size < texts.length) return "it is given twice";
      if (!counts.every((n) => Number.isInteger(n) && n > 0)) return "a count must be whole";
      if (counts.reduce((sum, n) => sum + n, 0) <= node.repeat) return unknown(texts);
      return `there are only ${withCommas(node.repeat)} copies`;
    }
  }
}

/**
 * Splits findings into those that the network can take, and the rest with the reason for each.
 * @param {Network} network
 * @param {Finding[]} findings
 */
export function splitByValidity(network, findings) {
  /** @type {Finding[]} */
  const usable = [];
  /** @type {Map<Finding, string>} */
  const faults = new Map();
  for (const finding of findings) {
    const fault = faultOf(network, finding, usable);
    if (fault) faults.set(finding, fault);
    else usable.push(finding);
  }
  for (const [finding, { label }] of awaitingDecisions(network, usable)) {
    faults.set(finding, `it depends on the decision ${label}, which is not made yet`);
  }
  return { usable: usable.filter((each) => !faults.has(each)), faults };
}

/**
 * The findings that cannot be known now, each with a decision that it waits for.
 * @param {Network} network
 * @param {Finding[]} findings
 */
export function awaitingDecisions(network, findings) {
  const isCut = (/** @type {number} */ place) => {
    const node = network.nodes[place];
    const forced = findingsOn(network, findings, node).filter(({ kind }) => kind === "do");
    return forced.some(({ name }) => name === node.name) || forced.length === (node.repeat || 1);
  };
  /** @type {Map<Finding, NetworkNode>} */
  const found = new Map();
  for (const { name, place } of network.decisions.toReversed()) {
    if (findings.some((each) => each.name === name)) continue;
    const later = withDescendants(network, [place], isCut);
    for (const each of findings) {
      const waits = each.kind !== "do" && later.has(locate(network, each.name)?.place ?? -1);
      if (waits) found.set(each, network.nodes[place]);
    }
  }
  return found;
}

/** @param {Finding} finding */
export function describe(finding) {
  const { name } = finding;
  switch (finding.kind) {
    case "is":
      return BEYOND.test(finding.value) ? `${name} ${finding.value}` : `${name} = ${finding.value}`;
    case "do":
      return `${name} set to ${finding.value}`;
    case "any":
      return `${name} = ${finding.value.join(" or ")}`;
    case "likelihood":
      return `${name} weighed ${finding.value.map((weight) => decimal(weight, 3)).join(" : ")}`;
    case "counts":
      return `${name} = ${finding.value.map(([text, n]) => `${withCommas(n)} × ${text}`).join(", ")}`;
  }
}

/** @param {Case} given */
export function describeCase({ findings, params }) {
  const said = [...findings.map(describe), ...params.map((param) => param.join(" = "))];
  return said.join(", ") || "Nothing known";
}

/**
 * Returns a key that is the same for the same params in any order.
 * @param {Params} params
 */
export function paramsKey(params) {
  return JSON.stringify(params.map((pair) => JSON.stringify(pair)).sort());
}

/**
 * @param {Case} one
 * @param {Case} other
 */
export function sameCase(one, other) {
  const key = (/** @type {Case} */ { findings, params }) =>
    findings.map(({ name, kind, value }) => JSON.stringify([name, kind, value])).sort() +
    paramsKey(params);
  return key(one) === key(other);
}
