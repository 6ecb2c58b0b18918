// A view in the URL's fragment, such as #is.smoke=yes&do.bronc=no&select=lung.

/** @param {View} view */
export function toFragment({ case: own, chosen, details, pins }) {
  const pairs = casePairs(own);
  if (chosen !== null) pairs.append(details ? "select" : "ask", chosen);
  for (const pin of pins) pairs.append(`pin.${pin.name}`, casePairs(pin.case).toString());
  return pairs.toString();
}

/** @param {Case} own */
function casePairs({ findings, params }) {
  const pairs = new URLSearchParams();
  for (const finding of findings) {
    const values =
      finding.kind === "counts"
        ? finding.value.map(([text, n]) => `${text}*${n}`)
        : [finding.value].flat();
    for (const value of values) pairs.append(`${finding.kind}.${finding.name}`, String(value));
  }
  for (const [name, text] of params) pairs.append(`set.${name}`, text);
  return pairs;
}

/**
 * Parses a URL's fragment. The names and values are checked against the network later.
 * @param {string} fragment
 * @returns {View}
 */
export function fromFragment(fragment) {
  /** @type {Map<string, string[]>} */
  const groups = new Map();
  for (const [key, value] of new URLSearchParams(fragment))
    groups.set(key, [...(groups.get(key) ?? []), value]);
  /** @type {View} */
  const view = {
    case: { findings: [], params: [] },
    chosen: (groups.get("select") ?? groups.get("ask"))?.[0] ?? null,
    details: groups.has("select"),
    pins: [],
  };
  const { findings, params } = view.case;
  for (const [key, values] of groups) {
    const [, kind, name] = /^(\w+)\.(.*)$/s.exec(key) ?? [];
    if (kind === "is" || kind === "do")
      for (const value of values) findings.push({ name, kind, value });
    else if (kind === "any") findings.push({ name, kind, value: values });
    else if (kind === "likelihood") findings.push({ name, kind, value: values.map(Number) });
    else if (kind === "counts") findings.push({ name, kind, value: values.map(count) });
    else if (kind === "set") params.push([name, values[0]]);
    else if (kind === "pin") view.pins.push({ name, case: fromFragment(values[0]).case });
  }
  return view;
}

/**
 * @param {string} text
 * @returns {[string, number]}
 */
function count(text) {
  const [, value = text, digits = "1"] = /^(.*)\*(\d+)$/s.exec(text) ?? [];
  return [value, Number(digits)];
}
