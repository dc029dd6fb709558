// How to open a table from a client.

import { catalogUri } from "../api/paths.js";
import { session } from "../api/session.js";
import { hrefWith } from "../app/links.js";
import { h } from "../ui/dom.js";
import { card } from "../ui/layout.js";
import { codeBlock, segmented } from "../ui/widgets.js";
import { CLIENTS } from "./snippets.js";

/** @param {Table} table */
export async function connectTab(table) {
  const [chosen, , snippet] = CLIENTS.find(([name]) => name === table.query.client) ?? CLIENTS[0];
  const clients = segmented(
    "Client",
    CLIENTS.map(([name, label]) => [name, label]),
    chosen,
    (client) => hrefWith({ client }),
  );
  const help = h(
    "p.muted",
    "Put in a principal’s client ID and secret. For Trino, Flink or curl, run ",
    h("code", "kochab config"),
    ".",
  );
  const code = codeBlock(snippet(table, catalogUri(), session()?.realm ?? ""));
  return card("Open this table", h("div.inset.stack", code, help), clients);
}
