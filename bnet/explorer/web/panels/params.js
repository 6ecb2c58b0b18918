// A control for each param. Only the server can build the network again with other values.

import { button, byId, fill, html, refill, set } from "../dom.js";
import { decimal } from "../text.js";
import { Boxes } from "./boxes.js";

/** @import { Session } from "../session.js" */

/**
 * @param {Session} session
 * @param {boolean} served
 */
export function mountParams(session, served) {
  const panel = byId("params");
  /** @type {ReturnType<typeof control>[]} */
  let controls = [];
  let built = "";
  session.on(["view", "network"], () => {
    const params = served ? (session.shown?.network.params ?? []) : [];
    const names = JSON.stringify(params.map(({ name }) => name));
    // The controls are kept while the network is rebuilt, so that a drag is not interrupted.
    if (names !== built) {
      [built, controls] = [names, params.map(({ name }) => control(session, name))];
      fill(
        set(panel, { hidden: !params.length }),
        html("h2", {}, "Params"),
        ...controls.map(({ element }) => element),
      );
    }
    controls.forEach(({ update }, index) => update(params[index].text));
  });
}

/**
 * A slider for a plain number: a share runs from 0 to 1, and any other to about twice its size.
 * @param {string} text
 */
function scaleOf(text) {
  const [, digits, unit] = /^\s*(-?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)\s*(%?)\s*$/.exec(text) ?? [];
  if (!digits) return null;
  const [value, counts] = [Number(digits), /^\d+$/.test(digits) && !unit];
  const power = 10 ** Math.floor(Math.log10(Math.abs(value) || 1));
  const share = unit ? 100 : value < 1 && !counts ? 1 : 0;
  const max =
    value > share / 50 && value <= share
      ? share
      : Math.ceil((2 * Math.abs(value)) / power) * power || 1;
  const step = counts ? Math.max(power / 100, 1) : 10 ** Math.floor(Math.log10(max / 100) + 1e-9);
  return { value, unit, min: value < 0 ? -max : 0, max, step };
}

/**
 * @param {Session} session
 * @param {string} name
 */
function control(session, name) {
  const field = html("input", { type: "text", spellcheck: "false" });
  const slider = html("input", { type: "range", "aria-label": `Slider for ${name}` });
  const aside = html("p", { class: "muted" });
  /** @type {ReturnType<typeof scaleOf>} */
  let scale = null;
  let [sliding, text] = [false, ""];
  const boxes = new Boxes(session, [field], () => [text]);
  const change = (/** @type {string} */ value, undoable = true) => {
    const { findings, params } = session.view.case;
    const others = params.filter(([other]) => other !== name);
    session.change(
      { case: { findings, params: value ? [...others, [name, value]] : others } },
      undoable,
    );
  };
  set(field, { change: () => change(field.value.trim()) });
  set(slider, {
    input: () => {
      change(`${decimal(slider.valueAsNumber, 12)}${scale?.unit}`, !sliding); // one drag is one undo
      sliding = true;
    },
    change: () => (sliding = false),
  });
  const update = (/** @type {string} */ typed) => {
    text = session.view.case.params.find(([other]) => other === name)?.[1] ?? typed;
    boxes.update();
    const now = scaleOf(text);
    if (
      now &&
      (!scale || now.unit !== scale.unit || now.value < scale.min || now.value > scale.max)
    )
      scale = now;
    set(slider, {
      hidden: !now,
      min: scale?.min ?? 0,
      max: scale?.max ?? 1,
      step: scale?.step ?? 1,
    });
    slider.value = String(now?.value);
    set(slider, { "aria-valuetext": text });
    const filed = session.shown?.network.hidden?.find(([other]) => other === name)?.[1];
    const isHidden = filed !== undefined && filed !== text;
    const use = isHidden && button("Use that", () => change(filed), { class: "link" });
    refill(aside, isHidden && `The file has ${filed}, which --set replaces. `, use);
  };
  return {
    element: html(
      "div",
      { class: "param" },
      html("label", { class: "field" }, name, field),
      slider,
      aside,
      boxes.line,
    ),
    update,
  };
}
