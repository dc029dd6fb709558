// A passing note that something was done.

import { h } from "./dom.js";
import { icon } from "./icons.js";

const SHOWN_MS = 8000;

export const toasts = h("div.toasts", { role: "status" });

/** @type {(text: string, action?: Child) => void} */
export function toast(text, action) {
  const note = h("div.toast", icon("check"), h("span", text), action);
  toasts.append(note);
  setTimeout(() => note.remove(), SHOWN_MS);
}
