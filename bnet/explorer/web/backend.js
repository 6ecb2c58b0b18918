// Where questions go: to the server or, offline, to a worker. An aborted question rejects.

/**
 * @param {(version: number) => void} heard given the version of the file, with each message
 * @param {(news: News | null) => void} told given null when the server is gone
 * @returns {Ask}
 */
export function served(heard, told) {
  follow((news) => {
    told(news);
    if (news) heard(news.version);
  });
  return async (name, question, signal) => {
    const response = await fetch(name, {
      method: "POST",
      body: JSON.stringify(question),
      signal,
    }).catch(() => Promise.reject(new Error("The server has stopped. Run bnet explore again.")));
    if (!response.ok) throw new Error(await response.text());
    const { version, answer } = await response.json();
    if (!signal?.aborted) heard(version);
    signal?.throwIfAborted();
    return answer;
  };
}

/**
 * Listens for changes to the model's file. A browser allows few connections to one server, so a
 * hidden tab closes its connection.
 * @param {(news: News | null) => void} listener
 */
function follow(listener) {
  /** @type {EventSource | null} */
  let source = null;
  const connect = () => {
    source?.close();
    source = document.hidden ? null : new EventSource("news");
    source?.addEventListener("message", ({ data }) => listener(JSON.parse(data)));
    source?.addEventListener("error", () => listener(null));
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}

/**
 * @param {NonNullable<PageData["offline"]>} data
 * @returns {Ask}
 */
export function offline({ worker: source, archive }) {
  const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  /** @type {Map<number, { resolve: (answer: any) => void, reject: (error: unknown) => void }>} */
  const waiting = new Map();
  let [next, broken] = [0, /** @type {Error | null} */ (null)];
  worker.postMessage({ archive });
  worker.addEventListener("message", ({ data: { id, answer, error } }) => {
    if (error) waiting.get(id)?.reject(new Error(error));
    else waiting.get(id)?.resolve(answer);
    waiting.delete(id);
  });
  worker.addEventListener("error", () => {
    broken = new Error("This page is not allowed to work here. Save it, and open it in a browser.");
    for (const { reject } of waiting.values()) reject(broken);
  });
  return (name, question, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (broken) throw broken;
      const id = next++;
      waiting.set(id, { resolve, reject });
      worker.postMessage({ id, name, question });
      signal?.addEventListener("abort", () => {
        if (waiting.delete(id)) worker.postMessage({ id });
        reject(signal.reason);
      });
    });
}
