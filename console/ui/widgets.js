// Small parts of a line.

import { fill, h } from "./dom.js";
import { fromNow, timestamp } from "./format.js";
import { icon } from "./icons.js";

/** @import { IconName } from "./icons.js" */

/** @type {(text: string, tone?: Tone, symbol?: IconName) => HTMLElement} */
export const badge = (text, tone = "neutral", symbol) =>
  h(`span.badge.${tone}`, symbol && icon(symbol), h("span", text));

/** @type {(href: string, text: string, symbol?: IconName) => HTMLElement} */
export const link = (href, text, symbol) =>
  h(symbol ? "a.named" : "a", { href }, symbol && icon(symbol), h("span", text));

/** @type {(label: string, onclick: () => unknown, symbol?: IconName) => HTMLButtonElement} */
export const button = (label, onclick, symbol) =>
  h("button.button", { type: "button", onclick }, symbol && icon(symbol), label);

/** @type {typeof button} */
export function primaryButton(...parts) {
  const element = button(...parts);
  element.classList.add("primary");
  return element;
}

/** @type {(label: string, onclick: () => unknown, symbol: IconName) => HTMLButtonElement} */
export const iconButton = (label, onclick, symbol) =>
  h("button.quiet", { type: "button", onclick, title: label, "aria-label": label }, icon(symbol));

/** @param {number} ms */
export const when = (ms) => h("time", { title: timestamp(ms) }, fromNow(ms));

/**
 * Browsers offer the clipboard only on HTTPS and localhost. Elsewhere this selects the text.
 * @param {HTMLElement} source
 */
function copyButton(source) {
  const copy = async () => {
    if (!isSecureContext) return getSelection()?.selectAllChildren(source);
    await navigator.clipboard.writeText(source.textContent ?? "");
    fill(element, icon("check"));
    setTimeout(() => fill(element, icon("copy")), 1500);
  };
  const element = iconButton("Copy", copy, "copy");
  return element;
}

/** @param {string} text */
export function copyable(text) {
  const code = h("code", text);
  return h("span.copyable", code, copyButton(code));
}

/** @param {string} text */
export function codeBlock(text) {
  const code = h("pre", text);
  return h("div.code", code, copyButton(code));
}

/**
 * One of a few choices, each with its own address.
 * @param {string} label
 * @param {[value: string, text: string][]} choices
 * @param {string} chosen
 * @param {(value: string) => string} hrefOf
 */
export function segmented(label, choices, chosen, hrefOf) {
  const links = choices.map(([value, text]) => {
    const current = value === chosen && "true";
    return h("a", { id: `choice-${value}`, href: hrefOf(value), "aria-current": current }, text);
  });
  return h("nav.segmented", { "aria-label": label }, links);
}
