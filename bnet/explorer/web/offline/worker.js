// The offline page's worker, which keeps the arithmetic off the page's own thread.

import { Answers } from "./answers.js";

const TURN = 10; // milliseconds that one question keeps the others waiting

/** @type {Promise<Answers>} */
let answers;
/** @type {Set<number>} */
const wanted = new Set();

/**
 * See `_Archive` in offline.py.
 * @param {string} packed
 * @returns {Promise<Archive>}
 */
async function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(stream).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  return JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 8, length)), (_, value) => {
    if (!value?.$array) return value;
    const [width, offset, size] = value.$array;
    return new (width === 4 ? Float32Array : Float64Array)(buffer, 8 + length + offset, size);
  });
}

/**
 * @param {number} id
 * @param {Exclude<keyof Answers, "archive">} name
 * @param {never} question
 */
async function reply(id, name, question) {
  let start = performance.now();
  const pause = async () => {
    if (performance.now() - start < TURN) return;
    await new Promise((resume) => setTimeout(resume));
    if (!wanted.has(id)) throw new Error("the question was dropped");
    start = performance.now();
  };
  wanted.add(id);
  try {
    postMessage({ id, answer: await (await answers)[name](question, pause) });
  } catch (error) {
    postMessage({ id, error: String(error) });
  } finally {
    wanted.delete(id);
  }
}

addEventListener("message", ({ data }) => {
  if ("archive" in data) answers = unpack(data.archive).then((archive) => new Answers(archive));
  else if ("name" in data) reply(data.id, data.name, /** @type {never} */ (data.question));
  else wanted.delete(data.id);
});
