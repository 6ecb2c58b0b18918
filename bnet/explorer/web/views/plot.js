// A quantity's curve: darker inside the credible interval, with the prior as a line.

import { svg } from "../dom.js";
import { decimal } from "../text.js";

/**
 * With its top left corner at the origin.
 * @param {Curve} curve
 * @param {number} width
 * @param {number} height
 * @param {number} fontSize
 */
export function plot({ edges, heights, prior, interval, stepped, ends }, width, height, fontSize) {
  const [low, high] = [edges[0], edges[edges.length - 1]];
  const tallest = Math.max(...heights, ...(prior ?? [])) || 1;
  const line = (/** @type {number[]} */ values, from = low, to = high) => {
    const points = stepped
      ? values.flatMap((value, i) => [edges[i], edges[i + 1]].map((x) => [x, value]))
      : [
          [low, values[0]],
          ...values.map((value, i) => [(edges[i] + edges[i + 1]) / 2, value]),
          [high, values[values.length - 1]],
        ];
    return points.map(([x, value]) => [
      (((Math.min(Math.max(x, from), to) - low) / (high - low)) * width).toFixed(2),
      (height * (1 - value / tallest)).toFixed(2),
    ]);
  };
  const area = (/** @type {string} */ name, /** @type {string[][]} */ points) =>
    svg("polygon", {
      class: name,
      points: [[points[0][0], height], ...points, [points[points.length - 1][0], height]].join(" "),
    });
  const label = (/** @type {number} */ x, /** @type {number} */ end, /** @type {string} */ side) =>
    svg(
      "text",
      { class: `faint ${side}`, x, y: height + 2 + fontSize, "font-size": fontSize },
      decimal(end, 12),
    );
  return [
    area("tails", line(heights)),
    area("bar", line(heights, ...interval)),
    prior && svg("polyline", { class: "prior-line", points: line(prior).join(" ") }),
    svg("rect", { class: "axis", y: height, width, height: 0.6 }),
    label(0, ends[0], "start"),
    label(width, ends[1], "end"),
  ];
}
