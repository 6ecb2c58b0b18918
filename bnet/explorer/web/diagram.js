// Which decisions are still open, and what waits for them.

/**
 * Returns some nodes and all the nodes that they can affect.
 * @param {Network} network
 * @param {number[]} places
 * @param {(place: number) => boolean} isCut whether a node is set, and so has no causes
 */
export function withDescendants(network, places, isCut) {
  const found = new Set(places);
  for (const place of found) {
    for (const child of childrenOf(network)[place]) if (!isCut(child)) found.add(child);
  }
  return found;
}

/** @type {WeakMap<Network, number[][]>} */
const CHILDREN = new WeakMap();

/**
 * Returns the children of each node, in the same step or the next.
 * @param {Network} network
 */
export function childrenOf(network) {
  let children = CHILDREN.get(network);
  if (children) return children;
  CHILDREN.set(network, (children = network.nodes.map(() => [])));
  for (const [place, { parents, previous }] of network.nodes.entries()) {
    for (const parent of [...parents, ...previous]) children[parent].push(place);
  }
  return children;
}

/**
 * Returns whether each option is best. Options that the accuracy cannot tell apart all are.
 * @param {Utilities} found
 */
export function bestOf({ utilities, error }) {
  const most = Math.max(...utilities);
  return utilities.map((utility) => most - utility <= error + 1e-12 * Math.abs(most));
}

/**
 * @param {Beliefs | Failure} answer
 */
export function solutionIn(answer) {
  const found = "nodes" in answer ? answer.solution : null;
  return found && "policies" in found ? found : null;
}
