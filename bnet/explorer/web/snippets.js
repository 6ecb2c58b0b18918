// A case, or a comparison of several, as a command, as Python, and as a saved query.

import { locate } from "./findings.js";

/**
 * @typedef {string | number | Data[] | { pairs: [string, Data][] }} Data
 * @typedef {{ asked: string | string[], isDecision: boolean }} Target several are asked jointly
 * @typedef {Pin & { isSaved?: boolean }} Column a case. If it is not pinned, its name is empty.
 */

/**
 * The case in the library's own terms, with only the parts that it has.
 * @param {Network} network
 * @param {Finding[]} findings
 */
function argumentsOf(network, findings) {
  /** @type {Record<"evidence" | "likelihood" | "do", [string, Data][]>} */
  const parts = { evidence: [], likelihood: [], do: [] };
  for (const finding of findings) {
    const { name, kind } = finding;
    const found = locate(network, name);
    const copies = found && !found.copy ? found.node.repeat : 0;
    const part = parts[kind === "do" || kind === "likelihood" ? kind : "evidence"];
    if (finding.kind === "counts") part.push([name, { pairs: finding.value }]);
    else if (finding.kind === "do" && copies)
      part.push([name, { pairs: [[finding.value, copies]] }]);
    else part.push([name, finding.value]);
  }
  return Object.entries(parts).filter(([, pairs]) => pairs.length);
}

/**
 * Returns the case's params together with those that the page was opened with.
 * @param {Network} network
 * @param {Params} params
 */
export function allParams(network, params) {
  return [...new Map([...network.source.params, ...params])];
}

/**
 * @param {Data} data
 * @param {(text: string) => string} quote
 * @returns {string}
 */
function flow(data, quote) {
  if (typeof data !== "object") return typeof data === "number" ? String(data) : quote(data);
  if (Array.isArray(data)) return `[${data.map((each) => flow(each, quote)).join(", ")}]`;
  return `{${data.pairs.map(([key, value]) => `${quote(key)}: ${flow(value, quote)}`).join(", ")}}`;
}

/**
 * Python and YAML both read JSON's strings. What a terminal might obey is escaped.
 * @param {string} text
 */
function quoted(text) {
  const escape = (/** @type {string} */ c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[\x7f-\xa0\u2028-\u202f\u2066-\u2069\ufeff]/g, escape);
}

/**
 * Quotes text as one word for a POSIX shell.
 * @param {string} text
 */
function word(text) {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text)) return text;
  if (!/\p{Cc}/u.test(text)) return `'${text.replaceAll("'", String.raw`'\''`)}'`;
  const bytes = (/** @type {string} */ c) =>
    [...new TextEncoder().encode(c)]
      .map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`)
      .join("");
  return `$'${text.replace(/[\p{Cc}'\\]/gu, bytes)}'`;
}

/**
 * Saved queries are compared by one command. Any other cases have a command each.
 * @param {Network} network
 * @param {Column[]} columns
 * @param {Target} target
 */
export function asCommand(network, columns, target) {
  if (!columns.every(({ isSaved }) => isSaved)) {
    const verb = target.isDecision ? "decide" : "query";
    const each = columns.map((one) => command(network, verb, target, optionsOf(network, one.case)));
    return each.join("\n");
  }
  const scenarios = columns.flatMap(({ name }) => ["--scenario", name]);
  const settings = optionsOf(network, { findings: [], params: [] });
  return command(network, "compare", target, [...scenarios, ...settings]);
}

/**
 * @param {Network} network
 * @param {Case} given
 */
function optionsOf(network, { findings, params }) {
  const options = argumentsOf(network, findings).flatMap(([part, pairs]) =>
    pairs.flatMap(([name, data]) => {
      const each =
        typeof data === "object" && "pairs" in data ? data.pairs.map((p) => p.join(":")) : data;
      // After a comma, a space keeps two numbers from being read as one.
      const value = [each]
        .flat()
        .reduce((all, next) => `${all},${/^\d/.test(`${next}`) ? " " : ""}${next}`);
      return [part === "evidence" ? "-e" : `--${part}`, `${name}=${value}`];
    }),
  );
  return [...options, ...allParams(network, params).flatMap((pair) => ["--set", pair.join("=")])];
}

/**
 * @param {Network} network
 * @param {string} verb
 * @param {Target} target
 * @param {string[]} options
 */
function command(network, verb, target, options) {
  const leading = [network.source.file ?? "model.yaml", target.asked].flat();
  if (Array.isArray(target.asked)) options = [...options, "--joint"];
  const words = leading.some((each) => each.startsWith("-"))
    ? [...options, "--", ...leading]
    : [...leading, ...options];
  return ["bnet", verb, ...words.map(word)].join(" ");
}

/**
 * @param {Network} network
 * @param {Column[]} columns
 * @param {Target} target
 */
export function asPython(network, columns, target) {
  const { file, example, params: settings } = network.source;
  const question = (/** @type {Case} */ { findings, params }) => {
    const net = params.length ? `net.with_params(${flow({ pairs: params }, quoted)})` : "net";
    const given = argumentsOf(network, findings).map(
      ([part, own]) => `${part === "evidence" ? "" : `${part}=`}${flow({ pairs: own }, quoted)}`,
    );
    const call = target.isDecision ? `bnet.analysis.decide(${net}, ` : `${net}.query(`;
    return `${call}${[flow(target.asked, quoted), ...given].join(", ")})`;
  };
  const changes = settings.length ? `, ${flow({ pairs: settings }, quoted)}` : "";
  const opened = file
    ? [`net = bnet.${example ? "example" : "load"}(${quoted(file)}${changes})`]
    : [];
  if (!columns[0].name)
    return [...(file ? ["import bnet", ""] : []), ...opened, question(columns[0].case)].join("\n");
  const rows = columns.map((each) => `    ${quoted(each.name)}: ${question(each.case)},`);
  return [
    "import bnet",
    "import pandas as pd",
    "",
    ...opened,
    "pd.DataFrame({",
    ...rows,
    "})",
  ].join("\n");
}

/**
 * Returns the cases that are not saved yet as YAML, to be pasted under `queries:`.
 * @param {Network} network
 * @param {Column[]} columns
 * @param {Target} target
 */
export function asSavedQueries(network, columns, target) {
  const scalar = (/** @type {string} */ text) =>
    /^(?!null$)\w[\w.%]*(?: \w+)*$/i.test(text) ? text : quoted(text);
  const taken = new Set(network.scenarios.map(({ name }) => name));
  let number = 1;
  while (taken.has(`Scenario ${number}`)) number += 1;
  const lines = columns.flatMap(({ name, case: { findings, params }, isSaved }) => {
    /** @type {[string, [string, Data][]][]} */
    const parts = [["params", allParams(network, params)], ...argumentsOf(network, findings)];
    if (isSaved) return [];
    return [
      `  ${scalar(name || `Scenario ${number}`)}:`,
      `    ${target.isDecision ? "decision" : "target"}: ${flow(target.asked, scalar)}`,
      ...parts.flatMap(([key, pairs]) =>
        pairs.length ? `    ${key}: ${flow({ pairs }, scalar)}` : [],
      ),
    ];
  });
  return lines.join("\n");
}
