// A quantity's curve, zoomed to where its probability is.
//
// Python has the same logic in drawing/curves.py.

import { cumulative, quantile, summarise } from "./shape.js";

const POINTS = 64;
const TAIL = 0.002; // probability beyond each side of the window
const SPIKE = 1.15; // the height of an atom, as a multiple of the highest density beside it

/**
 * @param {Shape} shape
 * @param {Shape | undefined} prior
 * @param {boolean} binned whether its cells are the node's own bins
 * @returns {Curve}
 */
export function makeCurve(shape, prior, binned) {
  const figures = summarise(shape);
  const counts = shape.low.every((low, i) => low === shape.high[i] && Number.isInteger(low));
  const frame = prior && !figures.sd ? prior : shape; // one value is seen against its prior
  const whole = frame.whole || (counts && frame === shape);
  const [start, end] = view(frame);
  const [low, high] = [Math.min(start, figures.mean), Math.max(end, figures.mean)];
  const inner = [...shape.low].filter((edge) => edge > low && edge < high);
  const stepped = whole || (binned && frame === shape && inner.length < POINTS);
  let edges = Array.from({ length: POINTS + 1 }, (_, i) => low + ((high - low) * i) / POINTS);
  if (whole) {
    const [first, last] = [Math.floor(low + 0.5), Math.ceil(high - 0.5)];
    const stride = Math.ceil((last - first + 1) / POINTS);
    const length = Math.ceil((last - first + 1) / stride) + 1;
    edges = Array.from({ length }, (_, i) => first + i * stride - 0.5);
  } else if (stepped) {
    edges = [low, ...inner, high];
  }
  const [half, top] = [whole ? 0.5 : 0, edges[edges.length - 1]];
  const [heights, before] = [density(shape, edges, whole), prior && density(prior, edges, whole)];
  /** @type {Curve} */
  const curve = {
    edges,
    heights,
    prior: before ?? null,
    interval: [figures.lower - half, figures.upper + half],
    stepped,
    ends: [edges[0] + half, top - half],
  };
  if (!before || frame === shape) return curve;
  const spike = heights.map((height) => (height ? SPIKE * Math.max(...before) : 0));
  return { ...curve, heights: spike, interval: [edges[0], top] };
}

/**
 * Returns the range to plot, which has round ends and stays within the possible values.
 * @param {Shape} shape
 */
function view(shape) {
  let [low, high] = [quantile(shape, TAIL), quantile(shape, 1 - TAIL)];
  const { lower, upper } = summarise(shape);
  if (upper > lower) {
    // A long tail would squeeze the rest.
    low = Math.max(low, lower - (upper - lower) / 2);
    high = Math.min(high, upper + (upper - lower) / 2);
  }
  const width = high - low || Math.abs(high) || 1;
  const power = 10 ** Math.floor(Math.log10(width / 4));
  const step = power * ([5, 2].find((digit) => digit * power <= width / 4) ?? 1);
  low = Math.max(Math.floor(low / step + 1e-9) * step, shape.low[shape.masses.findIndex(Boolean)]);
  high = Math.min(
    Math.ceil(high / step - 1e-9) * step,
    shape.high[shape.masses.findLastIndex(Boolean)],
  );
  return low < high ? [low, high] : [low - width / 2, high + width / 2];
}

/**
 * Returns the density between each two edges. An atom has no density, so beside a curve it becomes
 * a spike of a fixed height.
 * @param {Shape} shape
 * @param {number[]} edges
 * @param {boolean} whole
 */
function density(shape, edges, whole) {
  const of = (/** @type {Float64Array} */ masses) => {
    const below = cumulative({ ...shape, masses });
    return edges
      .slice(1)
      .map(
        (edge, i) => (below(edge, i === edges.length - 2) - below(edges[i])) / (edge - edges[i]),
      );
  };
  const spread = of(shape.masses.map((mass, i) => (shape.low[i] < shape.high[i] ? mass : 0)));
  const most = whole ? 0 : SPIKE * Math.max(...spread);
  return of(shape.masses).map((height) => Math.min(height, most || Infinity));
}
