// The blocks that pages are made of.

import { h } from "./dom.js";
import { icon } from "./icons.js";

/** @import { IconName } from "./icons.js" */

/** @param {{symbol: IconName, title: string, trail?: Child[], note?: Child, actions?: Child}} parts */
export function heading({ symbol, title, trail = [], note, actions }) {
  const crumbs = trail.map((crumb) => [crumb, icon("chevron")]);
  return h(
    "header.heading",
    h("nav.trail", { "aria-label": "Breadcrumb" }, crumbs),
    h("div.row", h("span.emblem", icon(symbol)), h("h1", title), note, h("div.actions", actions)),
  );
}

/**
 * The links to a page's tabs, and the chosen one. The first is the default.
 * @template T
 * @param {Record<string, [label: string, view: T]>} all by their names in addresses
 * @param {string} asked
 * @param {(name: string) => string} hrefOf
 */
export function tabs(all, asked, hrefOf) {
  const chosen = Object.hasOwn(all, asked) ? asked : Object.keys(all)[0];
  const links = Object.entries(all).map(([name, [label]]) => {
    const current = name === chosen && "page";
    return h("a", { id: `tab-${name}`, href: hrefOf(name), "aria-current": current }, label);
  });
  return { bar: h("nav.tabs", { "aria-label": "Sections" }, links), view: all[chosen][1] };
}

/** @type {(title: string, body: Child, actions?: Child) => HTMLElement} */
export const card = (title, body, actions) =>
  h(
    "section.card",
    { "aria-label": title },
    h("header", h("h2", title), h("div.actions", actions)),
    body,
  );

/** @param {[string, Child][]} pairs of which those without a value are left out */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    given.map(([term, value]) => [h("dt", term), h("dd", value)]),
  );
}

/** @param {Properties | null | undefined} properties */
export function propertyList(properties) {
  const pairs = Object.entries(properties ?? {}).sort(([a], [b]) => a.localeCompare(b));
  if (!pairs.length) return h("p.inset.muted", "None are set.");
  return h(
    "dl.facts.properties",
    pairs.map(([key, value]) => [h("dt", key), h("dd", String(value))]),
  );
}

/** @param {[label: string, value: Child][]} figures */
export const tiles = (figures) =>
  h(
    "div.tiles",
    figures.map(([label, value]) => h("div.tile", h("span.label", label), h("strong", value))),
  );
