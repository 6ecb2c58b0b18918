// Keeping the view in the browser, so that it outlasts a restart of the server.

import { button } from "./dom.js";
import { fromFragment, toFragment } from "./link.js";
import { notify } from "./panels/notices.js";

/** @import { Session } from "./session.js" */

const KEPT_MILLISECONDS = 12 * 3600 * 1000;

/**
 * Keeps each view and, if it `mayRestore`, brings back the last from an earlier run of the server.
 * @param {Session} session
 * @param {Served} served
 * @param {boolean} mayRestore
 */
export function remember(session, { file, run }, mayRestore) {
  const key = `bnet ${file}`;
  const keep = () => {
    const fragment = toFragment(session.view);
    if (fragment) localStorage.setItem(key, JSON.stringify({ run, fragment, time: Date.now() }));
    else localStorage.removeItem(key);
  };
  const last = JSON.parse(localStorage.getItem(key) ?? "null");
  if (mayRestore && last && last.run !== run && Date.now() - last.time < KEPT_MILLISECONDS) {
    const { case: given, pins } = (session.view = fromFragment(last.fragment));
    const afresh = button("Start afresh", () => {
      notify("restored", "");
      session.change(fromFragment(""));
    });
    if (given.findings.length || given.params.length || pins.length)
      notify("restored", "This is where you were before the server was restarted.", afresh);
  }
  // Apart from the other listeners, since a browser may refuse to store anything.
  session.on(["view"], () => queueMicrotask(keep));
}
