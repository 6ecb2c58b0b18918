// A quantity's distribution over its cells. Python has the same logic in model/domains/.

const ROUNDING = 1e-12;

/** @param {ArrayLike<number>} values */
export function sum(values) {
  let total = 0;
  for (let i = 0; i < values.length; i += 1) total += values[i];
  return total;
}

/**
 * @param {number} one
 * @param {number} other
 */
export function isClose(one, other) {
  return Math.abs(one - other) <= ROUNDING * Math.abs(one);
}

/**
 * Whether a cell holds more than one value.
 * @param {Cells} cells
 * @param {number} index
 */
export function isWide({ low, high, whole }, index) {
  return high[index] - low[index] > (whole ? 1 : 0);
}

/**
 * How much of each cell lies in an interval. It is NaN for a part of a cell that has no end.
 * @param {Cells} cells
 * @param {Interval} interval
 */
export function shares(cells, { low, high, closed }) {
  return Float64Array.from(cells.low, (start, index) => {
    const end = cells.high[index];
    if (start === end) {
      const above = isClose(start, low) ? closed[0] : start > low;
      return Number(above && (isClose(start, high) ? closed[1] : start < high));
    }
    const [from, to] = [Math.max(start, low), Math.min(end, high)];
    if (from >= to || isClose(Number.isFinite(from) ? from : 0, to)) return 0;
    if (from === start && to === end) return 1;
    return Number.isFinite(end - start) ? (to - from) / (end - start) : NaN;
  });
}

/**
 * Returns a function that gives the probability below a point or, with `including`, up to it.
 * @param {Shape} shape
 */
export function cumulative({ low, high, masses }) {
  const before = new Float64Array(masses.length + 1);
  masses.forEach((mass, index) => (before[index + 1] = before[index] + mass));
  return (/** @type {number} */ point, including = false) => {
    let [first, last] = [0, masses.length];
    while (first < last) {
      const middle = (first + last) >> 1;
      const past = high[middle] <= point && (including || low[middle] < point);
      [first, last] = past ? [middle + 1, last] : [first, middle];
    }
    if (first === masses.length || low[first] >= point) return before[first];
    return before[first] + (masses[first] * (point - low[first])) / (high[first] - low[first]);
  };
}

/**
 * Returns a quantile. For whole numbers, it is the least with that much probability up to it.
 * @param {Shape} shape
 * @param {number} share
 */
export function quantile({ low, high, masses, whole }, share) {
  let [left, index] = [share * sum(masses) * (1 - 1e-14), 0];
  while (index < masses.length - 1 && (left > masses[index] || !masses[index]))
    left -= masses[index++];
  const within = Math.min(Math.max(left / masses[index], 1e-9), 1 - 1e-14);
  const point = low[index] + (high[index] - low[index]) * within;
  return whole ? Math.ceil(point - 0.5) + 0 : point; // adding 0 turns -0 into 0
}

/**
 * How far a quantile could be from where the cells put it. The probability within a cell is taken
 * to be even, and is not if the density changes sharply from that cell to the next.
 * @param {Shape} shape
 * @param {number} point
 */
export function unevenness(shape, point) {
  const { low, high, masses } = shape;
  const own = high.findIndex((edge) => edge >= point);
  if (own < 0 || !isWide(shape, own)) return 0;
  const density = (/** @type {number} */ i) => masses[i] / (high[i] - low[i]);
  const changes = [own - 1, own + 1]
    .filter((i) => isWide(shape, i))
    .map((i) => Math.abs(density(i) - density(own)) / Math.max(density(i), density(own)));
  return (high[own] - low[own]) * (masses.length > 1 ? Math.max(0, ...changes) : 1);
}

/**
 * Each cell's part of the variance.
 * @param {Shape} shape
 * @param {number} mean
 */
export function varianceByCell({ low, high, masses, whole }, mean) {
  return masses.map((mass, i) => {
    const within = Math.max((high[i] - low[i]) ** 2 - (whole ? 1 : 0), 0) / 12;
    return mass * (((low[i] + high[i]) / 2 - mean) ** 2 + within);
  });
}

/**
 * @param {Shape} shape
 * @returns {Summary}
 */
export function summarise(shape) {
  const mean = sum(shape.masses.map((mass, i) => (mass * (shape.low[i] + shape.high[i])) / 2));
  const [lower, median, upper] = [0.025, 0.5, 0.975].map((share) => quantile(shape, share));
  const sd = Math.sqrt(sum(varianceByCell(shape, mean)));
  const certain = sd <= ROUNDING * Math.abs(mean);
  return { mean: certain ? median : mean, sd: certain ? 0 : sd, lower, median, upper };
}

/**
 * Returns the largest atom (a value with a probability of its own) and its probability, if it holds
 * over 1% and the atoms leave some probability for a curve.
 * @param {Shape} shape
 * @returns {[number, number] | undefined}
 */
export function largestAtom({ low, high, masses }) {
  const atoms = masses.map((mass, i) => (low[i] === high[i] ? mass : 0));
  const most = atoms.reduce((a, b) => Math.max(a, b));
  return most > 0.01 && sum(atoms) < 0.999 ? [low[atoms.indexOf(most)], most] : undefined;
}

/**
 * @param {[low: number, high: number, mass: number][]} cells
 * @param {boolean} whole
 */
export function shapeOf(cells, whole) {
  const held = cells.filter(([, , mass]) => mass > 0).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const [low, high, masses] = [0, 1, 2].map((i) => Float64Array.from(held, (cell) => cell[i]));
  return { low, high, masses, whole };
}

/**
 * @param {Shape[]} shapes
 * @param {number[]} weights that sum to 1
 * @returns {Shape}
 */
export function mixture(shapes, weights) {
  if (shapes.length === 1) return shapes[0];
  const edges = [...new Set(shapes.flatMap(({ low, high }) => [...low, ...high]))].sort(
    (a, b) => a - b,
  );
  const each = shapes.map(cumulative);
  const [below, upTo] = [false, true].map((including) =>
    edges.map((edge) => sum(each.map((own, i) => weights[i] * own(edge, including)))),
  );
  return shapeOf(
    edges.flatMap((edge, i) => [
      [edge, edge, upTo[i] - below[i]],
      [edge, edges[i + 1], below[i + 1] - upTo[i]],
    ]),
    shapes.every(({ whole }) => whole),
  );
}
