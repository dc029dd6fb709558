// The audit trail: of the realm, of a catalog or of a table.

import { get, ifAllowed } from "../api/http.js";
import { kochabPath } from "../api/paths.js";
import { href, hrefWith, refresh } from "../app/links.js";
import { h } from "../ui/dom.js";
import { choice, field, form } from "../ui/form.js";
import { count, dotted, sentence, timestamp } from "../ui/format.js";
import { grid, pagedGrid } from "../ui/grid.js";
import { card, heading } from "../ui/layout.js";
import { empty, failure } from "../ui/states.js";
import { badge, link, when } from "../ui/widgets.js";

/** @import { Batch, Column } from "../ui/grid.js" */

/** @type {Record<AuditEvent["kind"], Tone>} */
const TONES = { change: "accent", credential: "neutral", refusal: "bad" };

/** @type {Column<AuditEvent>} */
const CATALOG = ["Catalog", (event) => event.catalog, "tight"];

/** @type {Column<AuditEvent>[]} */
const COLUMNS = [
  ["Time", time, "tight"],
  ["Principal", (event) => event.principal ?? "–"],
  ["Kind", (event) => badge(sentence(event.kind), TONES[event.kind]), "tight"],
  ["Operation", operation],
  ["Object", object, "wide"],
];

/** @param {AuditEvent} event */
function time({ "timestamp-ms": ms, "request-id": request }) {
  return [timestamp(ms), request && h("small.clipped", `Request ${request}`)];
}

/** @param {AuditEvent} event */
function operation(event) {
  return sentence(event.operation) + ((event.count ?? 1) > 1 ? ` × ${count(event.count)}` : "");
}

/** @param {AuditEvent} event */
function object(event) {
  const snapshots = (event["snapshot-ids"] ?? []).map((id) => `snapshot ${id}`);
  const notes = [...snapshots, event.detail].filter(Boolean).join(", ");
  const brief = notes.replace(/\S+\/(?=[^\s/]+\.metadata\.json)/, "");
  const name = event.namespace ? dotted(event) : (event.name ?? event.catalog);
  return [name, notes && h("small.clipped", { title: notes }, brief)];
}

/** @param {Record<string, string>} query */
function filters(query) {
  /** @type {[string, string][]} */
  const kinds = [
    ["", "Everything"],
    ["change", "Changes"],
    ["credential", "Credentials"],
    ["refusal", "Refusals"],
  ];
  const bar = form(
    (values) => refresh(hrefWith(values)),
    choice(
      "Kind",
      { id: "kind", name: "kind", onchange: () => bar.requestSubmit() },
      kinds,
      query.kind,
    ),
    field("Principal", { id: "principal", name: "principal", value: query.principal }),
    field("Request ID", { id: "request-id", name: "request-id", value: query["request-id"] }),
    h("button.button", { id: "filter" }, "Filter"),
  );
  bar.className = "toolbar";
  return bar;
}

/** @type {(scope: Query, query: Record<string, string>) => Promise<Child>} */
export async function auditTrail(scope, query) {
  /** @type {(before?: string) => Promise<Batch<AuditEvent>>} */
  const fetchPage = async (before) => {
    const answer = await get(kochabPath("audit"), { ...query, ...scope, before, limit: 50 });
    return { items: answer.events, next: answer.more ? String(answer.cursor) : null };
  };
  const first = await fetchPage();
  const body =
    first.items.length || first.next
      ? pagedGrid(first, fetchPage, scope.catalog ? COLUMNS : [...COLUMNS, CATALOG])
      : empty("audit", "No events", h("p", "Nothing in the trail fits these filters."));
  return [filters(query), h("div.card", body)];
}

/** The last few changes, or null for whoever may not read the realm's trail. */
export async function recentChanges() {
  const answer = await ifAllowed(get(kochabPath("audit"), { kind: "change", limit: 8 }));
  /** @type {AuditEvent[]} */
  const events = answer?.events ?? [];
  if (!events.length) return null;

  const rows = grid(events, [
    ["Operation", operation],
    ["Object", object, "wide"],
    CATALOG,
    ["Principal", (event) => event.principal],
    ["When", (event) => when(event["timestamp-ms"]), "tight"],
  ]);
  return card("Recent changes", rows, link(href("audit"), "Audit trail"));
}

/** @type {(route: Route) => Promise<Page>} */
export async function auditPage({ query }) {
  const title = "Audit trail";
  const trail = await auditTrail({}, query).catch(failure);
  return { title, content: [heading({ symbol: "audit", title }), trail] };
}
