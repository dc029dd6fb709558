// What stands in for content that is loading, absent or refused.

import { ApiError } from "../api/http.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { button } from "./widgets.js";

/** @import { IconName } from "./icons.js" */

/** @type {(symbol: IconName, title: string, ...help: Child[]) => HTMLElement} */
export const empty = (symbol, title, ...help) =>
  h("div.state", h("span.emblem", icon(symbol)), h("h3", title), help);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {Record<number, [IconName, string, string]>} */
const ADVICE = {
  0: ["alert", "No connection", ""],
  403: ["lock", "You do not have access to this", "An administrator can grant it to your role."],
  404: ["search", "Not found", "It may have been renamed or dropped."],
};

/** @type {(error: unknown, retry?: () => void) => HTMLElement} */
export function failure(error, retry = () => location.reload()) {
  const { status = -1, requestId = null } = error instanceof ApiError ? error : {};
  const [symbol, title, advice] = ADVICE[status] ?? [
    "alert",
    "That did not work",
    requestId && `The server’s log has it as request ${requestId}.`,
  ];
  const mayPass = status === 0 || status === 429 || status >= 500;
  const again = mayPass && button("Try again", retry);
  const state = empty(symbol, title, h("p", messageOf(error)), h("p.muted", advice), again);
  state.role = "alert";
  return state;
}

/** @param {Child} text */
export const waiting = (text = "Loading…") =>
  h("div.waiting", { "aria-busy": "true" }, h("span.spinner"), text);

/**
 * A placeholder that fills itself.
 * @param {() => Promise<Child>} load
 */
export function later(load) {
  const slot = h("div.slot", waiting());
  load()
    .catch(failure)
    .then((content) => fill(slot, content));
  return slot;
}

/** @type {(summary: Child, load: () => Promise<Child>) => HTMLElement} a row that loads once opened */
export function disclosure(summary, load) {
  const row = h("details.disclosure", h("summary", icon("chevron"), summary));
  row.addEventListener("toggle", () => row.append(later(load)), { once: true });
  return row;
}

/**
 * For answers that may overtake each other: of the calls made, only the last one's is shown.
 * @template T
 * @param {(value: T) => void} show
 * @returns {(answer: Promise<T>) => Promise<void>}
 */
export function latestOnly(show) {
  let calls = 0;
  return async (answer) => {
    const call = ++calls;
    const value = await answer;
    if (call === calls) show(value);
  };
}
