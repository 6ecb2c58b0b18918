// The findings, the pins and the chosen node follow a node or a state that is renamed.

import { describeCase, locate } from "../findings.js";

/** @import { Session } from "../session.js" */

/**
 * @param {Session} session
 * @param {View} view
 * @param {string} node its old name
 * @param {string} to
 */
export function withNodeRenamed(session, view, node, to) {
  const renamed = (/** @type {string} */ name) =>
    isOf(session, name, node) ? to + name.slice(node.length) : name;
  const chosen = view.chosen === null ? null : renamed(view.chosen);
  return { ...withFindings(view, (each) => ({ ...each, name: renamed(each.name) })), chosen };
}

/**
 * @param {Session} session
 * @param {View} view
 * @param {string} node
 * @param {string} state its old name
 * @param {string} to
 */
export function withStateRenamed(session, view, node, state, to) {
  /** @type {(value: any) => any} */
  const renamed = (value) =>
    Array.isArray(value) ? value.map(renamed) : value === state ? to : value;
  return withFindings(view, (each) =>
    isOf(session, each.name, node) ? { ...each, value: renamed(each.value) } : each,
  );
}

/**
 * Whether a name is that of a node, or of one of its copies.
 * @param {Session} session
 * @param {string} name
 * @param {string} node
 */
function isOf({ shown }, name, node) {
  return name === node || (shown && locate(shown.network, name)?.node.name) === node;
}

/**
 * @param {View} view
 * @param {(finding: Finding) => Finding} change
 */
function withFindings(view, change) {
  const changed = (/** @type {Case} */ own) => ({ ...own, findings: own.findings.map(change) });
  // A pin that is named after its findings takes their new names.
  const pins = view.pins.map(({ name, case: own }) => ({
    name: name === describeCase(own) ? describeCase(changed(own)) : name,
    case: changed(own),
  }));
  return { case: changed(view.case), pins };
}
