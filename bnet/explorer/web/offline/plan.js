// Running the engine's plan. It is all in logarithms, so nothing underflows.

/** @typedef {{ logs: Numbers, axes: number[] }} Factor */

/**
 * The results at some places of the plan. Only the steps that they need are taken.
 * @param {Level} level
 * @param {(slot: number) => Numbers} table
 * @param {(slot: number) => Numbers} weights
 * @param {number[]} wanted
 */
export function runPlan({ states, inputs, steps }, table, weights, wanted) {
  const first = 1 + inputs.length;
  const lastUse = new Map(wanted.map((place) => [place, Infinity]));
  for (let index = steps.length - 1; index >= 0; index -= 1) {
    if (!lastUse.has(first + index)) continue;
    const [left, right] = steps[index];
    for (const place of [left, right]) if (!lastUse.has(place)) lastUse.set(place, index);
  }
  /** @type {Factor[]} */
  const factors = [{ logs: new Float64Array(1), axes: [] }];
  for (const [slot, isWeights, axes] of inputs) {
    factors.push({ logs: (isWeights ? weights : table)(slot), axes });
  }
  steps.forEach(([left, right, axes], index) => {
    if (!lastUse.has(first + index)) return;
    factors[first + index] = contract(factors[left], factors[right], axes, states);
    for (const place of [left, right])
      if (lastUse.get(place) === index) factors[place] = factors[0];
  });
  return wanted.map((place) => factors[place].logs);
}

/**
 * The product of two factors, summed down to some axes.
 * @param {Factor} one
 * @param {Factor} other
 * @param {number[]} axes
 * @param {number[]} states
 * @returns {Factor}
 */
export function contract(one, other, axes, states) {
  const [big, small] = one.logs.length >= other.logs.length ? [one, other] : [other, one];
  const loops = [...small.axes.filter((axis) => !big.axes.includes(axis)), ...big.axes].reverse();
  const lengths = loops.map((axis) => states[axis]);
  const size = (/** @type {number[]} */ own) => own.reduce((n, axis) => n * states[axis], 1);
  const [bigStrides, smallStrides, strides] = [big.axes, small.axes, axes].map((own) =>
    loops.map((axis) => (own.includes(axis) ? size(own.slice(own.indexOf(axis) + 1)) : 0)),
  );
  // Log-sum-exp: each sum is kept as its largest term, and the ratio of the sum to that term.
  const tops = new Float64Array(size(axes)).fill(-Infinity);
  const summed = loops.length > axes.length;
  const sums = new Float64Array(summed ? tops.length : 0);
  const [bigLogs, smallLogs, counters] = [big.logs, small.logs, new Int32Array(loops.length)];
  const [inner = 1, smallStride = 0, stride = 0] = [lengths[0], smallStrides[0], strides[0]];
  for (let a = 0, b = 0, out = 0; ;) {
    for (let i = 0; i < inner; i += 1) {
      const term = bigLogs[a + i] + smallLogs[b + i * smallStride];
      if (term === -Infinity) continue;
      const at = out + i * stride;
      if (!summed) {
        tops[at] = term;
      } else if (term <= tops[at]) {
        sums[at] += Math.exp(term - tops[at]);
      } else {
        sums[at] = sums[at] ? sums[at] * Math.exp(tops[at] - term) + 1 : 1;
        tops[at] = term;
      }
    }
    let loop = 1;
    for (; loop < loops.length; loop += 1) {
      const carries = ++counters[loop] === lengths[loop];
      const move = carries ? 1 - lengths[loop] : 1;
      a += move * bigStrides[loop];
      b += move * smallStrides[loop];
      out += move * strides[loop];
      if (!carries) break;
      counters[loop] = 0;
    }
    if (loop >= loops.length) break;
  }
  for (let at = 0; at < sums.length; at += 1) if (sums[at] > 1) tops[at] += Math.log(sums[at]);
  return { logs: tops, axes };
}
