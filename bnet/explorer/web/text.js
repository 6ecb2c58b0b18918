// Formatting numbers and names for people to read.
//
// Python has the same rules in support/text.py and drawing/captions.py. Both are checked against
// tests/explorer/shared_vectors.json.

export const RAREST = 1e-9;
const PERCENT = 0.01; // a probability that is no surer than this gets no decimal place
const SPREAD = 20; // times the accuracy: the share of the sd that a summary's figures are within
const SOUND_DIGITS = 12; // of a computed number; later ones depend on the order of the arithmetic

// eslint-disable-next-line no-control-regex
const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]|\p{Cs}/gu;

/**
 * Returns the text with control characters and direction overrides written as escapes.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(UNPRINTABLE, (found) => {
    const code = found.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

/** @param {number} value */
export function withCommas(value) {
  return value.toLocaleString("en-US");
}

/**
 * Rounds to a number of decimal places. A half goes to the even digit, and rounding noise in the
 * last bits of the float is ignored.
 * @param {number} value
 * @param {number} places
 */
export function rounded(value, places) {
  if (!Number.isFinite(value)) return value;
  const [digits, power] = value.toExponential(SOUND_DIGITS - 1).split("e");
  const kept = Number(power) + 1 + places;
  if (kept >= SOUND_DIGITS) return Number(value.toPrecision(Math.min(kept, 17)));
  const scaled = Number(`${digits}e${kept - 1}`);
  const nearest =
    scaled - Math.floor(scaled) === 0.5 ? 2 * Math.round(scaled / 2) : Math.round(scaled);
  return Number(`${nearest}e${-places}`);
}

/**
 * Formats a number to so many significant digits.
 * @param {number} value
 */
export function decimal(value, digits = 7) {
  const power = Number(value.toExponential().split("e")[1]);
  return String(rounded(value, digits - 1 - power));
}

/**
 * Formats a number down to the first decimal place that an error this large can change.
 * @param {number} value
 * @param {number} error
 */
export function toWithin(value, error) {
  if (!(error > 0)) return decimal(value);
  const places = -Math.floor(Math.log10(error) + 1e-9);
  const shown = rounded(value, places);
  if (shown && !(Math.abs(shown) >= 1e-4 && Math.abs(shown) < 1e15)) {
    const digits = places + Math.floor(Math.log10(Math.abs(shown)) + 1e-9);
    return shown.toExponential(Math.min(digits, 14));
  }
  return places > 6 ? decimal(shown, 15) : shown.toFixed(Math.max(places, 0));
}

/**
 * Formats a short percentage, which reads as 0% or 100% only if it is exactly that.
 * @param {number} value
 */
export function percent(value) {
  if (value <= 0 || value >= 1) return value <= 0 ? "0%" : "100%";
  const gap = Number((Math.min(value, 1 - value) * 100).toFixed(11));
  if (gap < 1e-4)
    return value < 0.5 ? `${Number(decimal(value * 100, 2)).toExponential(1)}%` : ">99.9999%";
  const places = gap >= 1 ? 1 : 1 - Math.floor(Math.log10(gap));
  const digits = rounded(value * 100, places).toFixed(places);
  return `${places === 1 ? digits : digits.replace(/\.?0+$/, "")}%`;
}

/**
 * A percentage with no decimals, which reads as 0% or 100% only if it is exactly that.
 * @param {number} value
 */
export function wholePercent(value) {
  if (value > 0 && rounded(value, 10) < 0.01) return "<1%";
  return value < 1 && rounded(value, 10) > 0.99 ? ">99%" : `${rounded(100 * value, 0)}%`;
}

/**
 * Formats the total probability of some states, with only the digits that are reliable.
 * @param {Belief} belief
 * @param {number[]} states
 */
export function formatProbability({ values, least, errors }, states) {
  const share = states.reduce((sum, state) => sum + values[state], 0);
  const held = states.filter((state) => values[state]).length;
  if (held === values.filter(Boolean).length) return percent(1);
  const error = states.reduce((sum, state) => sum + (errors?.[state] ?? 0), 0);
  if (errors && held) return roughPercent(share, error);
  const write = (/** @type {number} */ value) =>
    least >= PERCENT ? percent(value).replace(".0%", "%") : percent(value);
  if (share > 0 && share < least) return `<${write(least)}`;
  if (least <= RAREST) return percent(Math.min(share, 1 - 1e-12));
  if (1 - share < least) return `>${write(1 - least).replace(">", "")}`;
  return write(rounded(share / least, 0) * least);
}

/**
 * Formats a probability that is only roughly known. "About" is within one point of the truth.
 * @param {number} value
 * @param {number} error
 */
function roughPercent(value, error) {
  const [low, high] = [Math.floor(100 * (value - error)), Math.ceil(100 * (value + error))];
  if (high <= 1 || low >= 99) return high <= 1 ? "<1%" : ">99%";
  if (error <= PERCENT / 2) return `about ${rounded(100 * value, 0)}%`;
  return low <= 0 ? `<${high}%` : high >= 100 ? `>${low}%` : `${low}% to ${high}%`;
}

/**
 * Formats a rough number as in 207±3, or gives nothing if it has no margin.
 * @param {number} value
 */
function withMargin(value, margin = 0) {
  if (!margin) return "";
  const unit = 10 ** Math.floor(Math.log10(margin)); // half of which the rounding may add
  return `${toWithin(value, margin)}±${decimal(Math.ceil(margin / unit + 0.5) * unit)}`;
}

/**
 * Formats each figure of a summary, to the digits that its error, or the accuracy, supports.
 * @param {NonNullable<Belief["summary"]>} summary
 * @param {number} accuracy
 * @returns {Record<keyof Summary, string>}
 */
export function formatSummary(summary, accuracy) {
  /** @typedef {keyof Summary} Key */
  const error = (/** @type {Key} */ key) => summary.errors?.[key] ?? SPREAD * accuracy * summary.sd;
  const margin = (/** @type {Key} */ key) => summary.margins?.[Object.keys(summary).indexOf(key)];
  const figure = (/** @type {Key} */ key) =>
    withMargin(summary[key], margin(key)) ||
    (error(key) ? toWithin(summary[key], error(key)) : decimal(summary[key], 12));
  const counts = /** @type {Key[]} */ (["lower", "median", "upper"]).every(
    (key) => error(key) < 1 && !margin(key) && Number.isInteger(summary[key]),
  );
  const quantile = counts ? (/** @type {Key} */ key) => String(summary[key]) : figure;
  return {
    mean: figure("mean"),
    sd: figure("sd"),
    lower: quantile("lower"),
    median: quantile("median"),
    upper: quantile("upper"),
  };
}

/**
 * Formats a probability from its logarithm, since it may be far too small for a float.
 * @param {number} log
 * @param {number} digits
 */
export function formatLogProbability(log, digits) {
  if (log > Math.log(1e-6)) {
    const value = Math.exp(log);
    return log > 1e-9 ? decimal(value, digits) : percent(log > -1e-12 ? 1 : value);
  }
  const words = { notation: "compact", compactDisplay: "long", maximumSignificantDigits: 2 };
  const odds = ` (1 in ${Math.exp(-log).toLocaleString("en-US", Object(words))})`;
  return formatLogDensity(log, digits) + (log >= Math.log(1e-14) ? odds : "");
}

/**
 * Formats a positive number from its logarithm, as a plain number and not a percentage.
 * @param {number} log
 * @param {number} digits
 */
export function formatLogDensity(log, digits) {
  if (Math.abs(log) < -Math.log(1e-6)) return decimal(Math.exp(log), digits);
  const power = Math.floor(log / Math.LN10);
  const [first, carry] = rounded(Math.exp(log - power * Math.LN10), digits - 1)
    .toExponential(digits - 1)
    .split("e");
  return `${first}e${power + Number(carry)}`;
}

/**
 * Formats an expected utility in about four digits, or fewer if its error is large.
 * @param {number} value
 * @param {number} error
 */
export function formatUtility(value, error) {
  if (error && error >= 1e-4 * Math.abs(value)) return toWithin(value, error);
  const size = Math.abs(rounded(value, 1));
  return size >= 1e3 && size < 1e12 ? withCommas(rounded(value, 0)) : decimal(value, 4);
}

/**
 * Formats some expected utilities to the same decimal place: about four digits of the largest, or
 * fewer if their error is large or they all end sooner.
 * @param {number[]} values
 * @param {number} error
 */
export function formatUtilities(values, error) {
  const placeOf = (/** @type {number} */ size) => -Math.floor(Math.log10(size) + 1e-9);
  const largest = Math.max(...values.map(Math.abs)) || 1;
  // Two options must not look level unless they are.
  const gaps = values.toSorted((a, b) => a - b).map((value, i, all) => value - all[i - 1]);
  const apart = placeOf(Math.min(...gaps.filter((gap) => gap > 1e-11 * largest)));
  let places = Math.min(Math.max(placeOf(largest) + 3, apart, 0), placeOf(error), 20);
  const endsSooner = (/** @type {number} */ x) => rounded(x, places) === rounded(x, places - 1);
  while (places > 0 && values.every(endsSooner)) places -= 1;
  const digits = Math.max(places, 0);
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return values.map((value) => (rounded(value, places) + 0).toLocaleString("en-US", options));
}

/**
 * @param {string[]} parts
 * @param {Intl.ListFormatType} type
 */
export function joinWords(parts, type = "conjunction") {
  return new Intl.ListFormat("en-GB", { type }).format(parts);
}
