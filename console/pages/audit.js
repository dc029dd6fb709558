// The audit trail: of the realm, of a catalog or of a table.

import { get } from "../api/http.js";
import { kochabPath } from "../api/paths.js";
import { hrefWith, refresh } from "../app/links.js";
import { h } from "../ui/dom.js";
import { choice, field, form } from "../ui/form.js";
import { count, dotted, sentence, timestamp } from "../ui/format.js";
import { pagedGrid } from "../ui/grid.js";
import { heading } from "../ui/layout.js";
import { empty, failure } from "../ui/states.js";
import { badge } from "../ui/widgets.js";

/** @type {Record<AuditEvent["kind"], Tone>} */
const TONES = { change: "accent", credential: "neutral", refusal: "bad" };

/** @type {import("../ui/grid.js").Column<AuditEvent>[]} */
const COLUMNS = [
  ["Time", (event) => h("span.muted", timestamp(event["timestamp-ms"])), "tight"],
  ["Principal", (event) => event.principal ?? "–"],
  ["Kind", (event) => badge(sentence(event.kind), TONES[event.kind]), "tight"],
  ["Operation", operation, "tight"],
  ["Object", object],
  ["Request", (event) => h("code.muted", event["request-id"]), "tight"],
];

/** @param {AuditEvent} event */
function operation(event) {
  return sentence(event.operation) + ((event.count ?? 1) > 1 ? ` × ${count(event.count)}` : "");
}

/** @param {AuditEvent} event */
function object(event) {
  const snapshots = (event["snapshot-ids"] ?? []).map((id) => `snapshot ${id}`);
  const notes = [event.detail, ...snapshots].filter(Boolean).join(", ");
  return [dotted(event) || event.catalog, notes && h("small.note", notes)];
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
  /** @type {(before?: string) => Promise<import("../ui/grid.js").Batch<AuditEvent>>} */
  const fetchPage = async (before) => {
    const answer = await get(kochabPath("audit"), { ...query, ...scope, before, limit: 50 });
    return { items: answer.events, next: answer.more ? String(answer.cursor) : null };
  };
  const first = await fetchPage();
  const body =
    first.items.length || first.next
      ? pagedGrid(first, fetchPage, COLUMNS)
      : empty("audit", "No events", h("p", "Nothing in the trail fits these filters."));
  return [filters(query), h("div.card", body)];
}

/** @type {(route: Route) => Promise<Page>} */
export async function auditPage({ query }) {
  const title = "Audit trail";
  const trail = await auditTrail({}, query).catch(failure);
  return { title, content: [heading({ symbol: "audit", title }), trail] };
}
