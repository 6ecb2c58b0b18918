// Narrowing impossible evidence down to the findings that conflict.

/**
 * Some findings that cannot happen together with the `kept` ones, none of them to spare.
 * Null if all of them can.
 * @param {Ask} ask
 * @param {Case} given
 * @param {Finding[]} kept
 * @param {AbortSignal} signal
 */
export async function conflict(ask, { findings, params }, kept, signal) {
  const impossible = async (/** @type {Finding[]} */ some) => {
    const cases = [{ findings: [...some, ...kept], params }];
    return "impossible" in (await ask("posteriors", { cases, target: null }, signal))[0];
  };
  if (!(await impossible(findings))) return null;
  // What is set changes the model, so it stays until the observations have been tried.
  let needed = findings.toSorted((a, b) => Number(a.kind === "do") - Number(b.kind === "do"));
  for (const finding of [...needed]) {
    const others = needed.filter((each) => each !== finding);
    if (await impossible(others)) needed = others;
  }
  return needed;
}
