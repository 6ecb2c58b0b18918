// A case as a command, as Python, and as a saved query.

import { locate } from "./findings.js";

/**
 * @typedef {string | number | Data[] | { pairs: [string, Data][] }} Data
 * @typedef {{ name: string, isDecision: boolean }} Target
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
function allParams(network, params) {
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
 * @param {Network} network
 * @param {Case} given
 * @param {Target} target
 */
export function asCommand(network, { findings, params }, target) {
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
  options.push(...allParams(network, params).flatMap((pair) => ["--set", pair.join("=")]));
  const leading = [network.source.file ?? "model.yaml", target.name];
  const words = leading.some((each) => each.startsWith("-"))
    ? [...options, "--", ...leading]
    : [...leading, ...options];
  return ["bnet", target.isDecision ? "decide" : "query", ...words.map(word)].join(" ");
}

/**
 * @param {Network} network
 * @param {Case} given
 * @param {Target} target
 */
export function asPython(network, { findings, params }, target) {
  const { file, example } = network.source;
  const pairs = file ? allParams(network, params) : params;
  const changes = pairs.length ? flow({ pairs }, quoted) : "";
  const opened =
    file &&
    `${example ? "example" : "load"}(${[quoted(file), changes].filter(Boolean).join(", ")})`;
  const net = file || !changes ? "net" : `net.with_params(${changes})`;
  const given = argumentsOf(network, findings).map(
    ([part, own]) => `${part === "evidence" ? "" : `${part}=`}${flow({ pairs: own }, quoted)}`,
  );
  const call = target.isDecision ? `bnet.analysis.decide(${net}, ` : `${net}.query(`;
  const question = `${call}${[quoted(target.name), ...given].join(", ")})`;
  return opened ? `import bnet\n\nnet = bnet.${opened}\n${question}` : question;
}

/**
 * Returns the case as YAML, to be pasted under `queries:`.
 * @param {Network} network
 * @param {Case} given
 * @param {Target} target
 */
export function asSavedQuery(network, { findings, params }, target) {
  const scalar = (/** @type {string} */ text) =>
    /^(?!null$)\w[\w.%]*(?: \w+)*$/i.test(text) ? text : quoted(text);
  const taken = new Set(network.scenarios.map(({ name }) => name));
  let number = 1;
  while (taken.has(`Scenario ${number}`)) number += 1;
  /** @type {[string, [string, Data][]][]} */
  const parts = [["params", allParams(network, params)], ...argumentsOf(network, findings)];
  return [
    `  Scenario ${number}:`,
    `    ${target.isDecision ? "decision" : "target"}: ${scalar(target.name)}`,
    ...parts.flatMap(([key, pairs]) =>
      pairs.length ? `    ${key}: ${flow({ pairs }, scalar)}` : [],
    ),
  ].join("\n");
}
