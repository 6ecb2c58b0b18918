// A node's table as a grid of boxes. It takes a paste from a spreadsheet, and shows each row's sum.

import { button, fill, html, set, write } from "../dom.js";

/** @import { Session } from "../session.js" */

/** @import { Edited } from "./form.js" */

const HINTS = {
  table: "Type 30%, 0.3, 1/3 or a param, or paste from a spreadsheet. One blank takes the rest.",
  noisy_max: "Each row is the effect of one cause acting alone. A blank row has no effect.",
};

/**
 * @param {Session} session
 * @param {NetworkNode} node
 * @param {Edited} edited
 * @param {Form} form
 */
export function grids(session, node, edited, form) {
  const saved = form.grids.flatMap(({ cells }) => cells);
  const over = JSON.stringify(saved);
  /** @type {string[][]} */
  const start = edited.draft?.over === over ? edited.draft.typed : saved;
  const labels = form.grids.flatMap((grid) => grid.labels);
  const fields = start.map((row, r) =>
    row.map((value, c) => {
      const name = [...labels[r], node.states[c]].filter(Boolean).join(", ");
      return html("input", {
        type: "text",
        value,
        "aria-label": `P(${name})`,
        "data-key": `${r} ${c}`,
      });
    }),
  );
  const [sums, line] = [
    fields.map(() => html("td", { class: "number" })),
    html("div", { class: "objection", role: "status" }),
  ];
  const typed = () => fields.map((row) => row.map(({ value }) => value));
  const element = html("form", { class: "grid" });

  let turn = 0;
  /** Shows each row's sum, and returns the first fault. A late answer is not shown. */
  const check = async () => {
    const [own, rows] = [++turn, typed()];
    const isChanged = JSON.stringify(rows) !== over;
    edited.draft = { over, typed: rows };
    set(element, { "aria-busy": "true" });
    const found = await session
      .ask("sums", { rows })
      .finally(() => own === turn && set(element, { "aria-busy": null }));
    const wrong = found.findIndex(({ fault }) => fault);
    const row = labels[wrong]?.filter(Boolean).join(", ");
    const fault =
      wrong < 0 ? "" : `${row ? `In the row for ${row}` : "In this row"}, ${found[wrong].fault}`;
    if (own !== turn) return fault;
    found.forEach((each, r) => showSum(fields[r], sums[r], each, check));
    write(line, fault || (isChanged ? "Not saved yet: press Enter." : ""));
    return fault;
  };

  const submit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const rows = typed();
    const each = form.grids.map(({ cells }) => rows.splice(0, cells.length));
    const isFinal = event.submitter?.matches(".final") ?? false;
    if (await check()) return;
    session.history.edit(
      () => ({ do: "fill_in", name: edited.name, grids: each, final: isFinal }),
      () => {
        delete edited.draft;
        return {};
      },
    );
  };
  const placeOf = (/** @type {Event} */ { target }) =>
    String(/** @type {Element} */ (target).getAttribute("data-key"))
      .split(" ")
      .map(Number);
  const paste = (/** @type {ClipboardEvent} */ event) => {
    const text = event.clipboardData?.getData("text/plain").replace(/[\r\n]+$/, "") ?? "";
    const block = text.split(/\r\n?|\n/).map((row) => row.split("\t"));
    if (block.flat().length < 2) return;
    event.preventDefault();
    const [r, c] = placeOf(event);
    if (!block.every((row, i) => fields[r + i]?.[c + row.length - 1])) {
      const size = `${block.length} by ${Math.max(...block.map(({ length }) => length))}`;
      return write(line, `Not pasted: ${size} cells do not fit here. Copy the numbers alone.`);
    }
    block.forEach((row, i) => row.forEach((cell, j) => (fields[r + i][c + j].value = cell.trim())));
    check();
  };
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    const [[r, c], step] = [placeOf(event), { ArrowUp: -1, ArrowDown: 1 }[event.key]];
    if (!step) return;
    event.preventDefault();
    fields[r + step]?.[c]?.focus();
    fields[r + step]?.[c]?.select();
  };

  let next = 0;
  const tables = form.grids.map(({ title, columns, labels: own }) => {
    const head = [...columns, ...node.states, "Sum"].map((text) =>
      html("th", { scope: "col" }, text),
    );
    const rows = own.map((given) => {
      const [r, heads] = [next++, given.map((text) => html("th", { scope: "row" }, text))];
      return html("tr", {}, ...heads, ...fields[r].map((field) => html("td", {}, field)), sums[r]);
    });
    const caption = form.grids.length > 1 && html("caption", {}, title);
    const table = html(
      "table",
      {},
      caption,
      html("thead", {}, html("tr", {}, ...head)),
      html("tbody", {}, ...rows),
    );
    return html("div", { class: "scrolls" }, table);
  });
  const hint = html("p", { class: "muted" }, Object(HINTS)[form.kind]);
  check();
  return fill(
    set(element, { input: check, submit, paste, keydown }),
    ...tables,
    line,
    ...saveButtons(node, "table"),
    hint,
  );
}

/**
 * The buttons that submit a node's numbers. Only someone's word can tell copied ones from real ones.
 * @param {NetworkNode} node
 * @param {string} what
 */
export function saveButtons(node, what) {
  const save = html("button", { "data-key": "save" }, `Save ${what}`);
  const final = html("button", { class: "final" }, "Mark as filled in");
  const why = "Not filled in yet. Some of these may be copies, and not anyone's judgement.";
  if (!node.placeholder) return [save];
  return [html("div", { class: "buttons" }, save, final), html("p", { class: "unfilled" }, why)];
}

/**
 * One blank cell shows the remainder that it will take. With more, a button offers it to the last.
 * @param {HTMLInputElement[]} fields
 * @param {Element} cell
 * @param {RowSum} found
 * @param {() => void} changed
 */
function showSum(fields, cell, { sum, rest, fault }, changed) {
  const blanks = fields.filter(({ value }) => !value.trim());
  const isTaken = rest && blanks.length === 1;
  for (const field of fields)
    set(field, {
      placeholder: isTaken && field === blanks[0] && rest,
      "aria-invalid": fault ? "true" : null,
    });
  const take = () => {
    blanks.forEach((field, i) => (field.value = i === blanks.length - 1 ? rest : "0"));
    blanks[blanks.length - 1].focus();
    changed();
  };
  fill(
    cell,
    isTaken ? "100%" : sum,
    rest && !isTaken && button(`+ ${rest}`, take, { "aria-label": `Add the remainder, ${rest}` }),
  );
}
