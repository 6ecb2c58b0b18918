// Narrowing impossible evidence down to the findings that conflict.

/**
 * Returns a minimal set of findings that cannot happen together with the `kept` ones, or null if
 * all the findings can.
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
  // Try dropping the observations first, since dropping a do() changes the model itself.
  let needed = findings.toSorted((a, b) => Number(a.kind === "do") - Number(b.kind === "do"));
  for (const finding of [...needed]) {
    const others = needed.filter((each) => each !== finding);
    if (await impossible(others)) needed = others;
  }
  return needed;
}
