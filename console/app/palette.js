// Search by name, from any page.

import { ownCatalogs, search } from "../api/listing.js";
import { modal } from "../ui/dialog.js";
import { fill, h, keepingFocus } from "../ui/dom.js";
import { onPause } from "../ui/form.js";
import { dotted } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { empty, failure, latestOnly } from "../ui/states.js";
import { foundHref } from "./links.js";

/** @param {Found} found */
function result(found) {
  const name = h("span", dotted(found) || found.catalog);
  const where = h("small", found.type === "catalog" ? "catalog" : found.catalog);
  const href = foundHref(found);
  return h("a", { id: `found${href}`, href }, icon(found.type), name, where);
}

/** @param {string} query */
async function resultsFor(query) {
  const [names, { results, more }] = await Promise.all([
    ownCatalogs(),
    search({ query: query.replaceAll('"', ""), limit: 30 }),
  ]);
  const catalogs = names
    .filter((name) => name.toLowerCase().includes(query.toLowerCase()))
    .map((catalog) => result({ type: "catalog", catalog, namespace: [] }));
  if (!catalogs.length && !results.length)
    return empty("search", "No match", h("p", "Search finds the names that you may list."));
  return [catalogs, results.map(result), more && h("p.muted", "There are more. Keep typing.")];
}

export function openPalette() {
  const list = h("div.results", { onclick: () => dialog.close() });
  let opensFirst = false;
  const show = latestOnly((/** @type {Child} */ content) => {
    keepingFocus(() => fill(list, content));
    if (opensFirst && dialog.open) list.querySelector("a")?.click();
    opensFirst = false;
  });
  const update = () => show(resultsFor(input.value.trim()).catch(failure));
  const input = h("input", {
    "aria-label": "Search",
    placeholder: "Search catalogs, namespaces, tables and views",
    spellcheck: "false",
    oninput: onPause(update),
  });

  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const stops = [input, ...list.querySelectorAll("a")];
    const at = stops.findIndex((stop) => stop === event.target);
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      stops.at((at + (event.key === "ArrowDown" ? 1 : -1)) % stops.length)?.focus();
    } else if (event.key === "Enter" && event.target === input) {
      // The list may still be that of an earlier keystroke.
      opensFirst = true;
      update();
    } else if (event.key.length === 1 || event.key === "Backspace") {
      input.focus();
    }
  };
  const keys = h("footer", h("kbd", "↑↓"), "move", h("kbd", "↵"), "open", h("kbd", "Esc"), "close");
  const content = h("div.palette", { onkeydown }, h("header", icon("search"), input), list, keys);
  const dialog = modal("Search", content);
  update();
}
