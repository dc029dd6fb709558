// The manifest explorer: what a filter reads of a snapshot, and what it skips at which level.

import { get, hasStatus } from "../api/http.js";
import { tablePath } from "../api/paths.js";
import { currentQuery, hrefWith, remember } from "../app/links.js";
import { fill, h } from "../ui/dom.js";
import { choice, field, form, onPause, valuesOf } from "../ui/form.js";
import { timestamp } from "../ui/format.js";
import { card } from "../ui/layout.js";
import { failure, latestOnly, messageOf, waiting } from "../ui/states.js";
import { segmented } from "../ui/widgets.js";
import { currentSchema } from "./columns.js";
import { funnel } from "./funnel.js";
import { noSnapshots } from "./growth.js";
import { manifestTree } from "./manifests.js";

/** @type {[string, string][]} */
const SHOWN = [
  ["", "All"],
  ["kept", "Read"],
  ["pruned", "Skipped"],
];

/** @type {(history: TableHistory, chosen?: string) => [string, string][]} */
function snapshotOptions({ refs, snapshots }, chosen) {
  const labels = new Map([["", "Current"]]);
  if (chosen) labels.set(chosen, chosen);
  for (const each of snapshots)
    labels.set(each["snapshot-id"], `${timestamp(each["timestamp-ms"])} · ${each["snapshot-id"]}`);
  for (const { name, "snapshot-id": id } of refs) labels.set(id, `${name} · ${id}`);
  return [...labels];
}

/** @param {TableMetadata} metadata */
function exampleFilter(metadata) {
  const { fields } = currentSchema(metadata);
  /** @param {RegExp} pattern */
  const named = (pattern) => fields.find((field) => pattern.test(String(field.type)))?.name;
  const [time, number] = [named(/^(date|timestamp)/), named(/^(int|long|float|double|decimal)/)];
  const today = timestamp(Date.now()).slice(0, 10);
  const terms = [time && `${time} >= '${today}'`, number && `${number} < 100`].filter(Boolean);
  return terms.join(" and ") || `${fields[0]?.name} is not null`;
}

/** @param {Table} table */
async function explain(table) {
  const { snapshot, where, only } = currentQuery();
  /** @type {ManifestPage} */
  const page = await get(tablePath(table, "manifests"), { "snapshot-id": snapshot, where, only });
  if (!page["snapshot-id"]) return noSnapshots(table);

  // Later pages name the snapshot, so that a commit meanwhile cannot shift them.
  const scan = { "snapshot-id": page["snapshot-id"], where, only };
  const shown = segmented("Show", SHOWN, only ?? "", (value) => hrefWith({ only: value }));
  return [funnel(page.summary), card("Manifests", manifestTree(table, scan, page), shown)];
}

/** @param {Table} table */
export async function explorerTab(table) {
  /** @type {TableHistory} */
  const history = await get(tablePath(table, "history"), { pageSize: 50 });
  const { snapshot, where } = table.query;
  const problem = h("p.problem", { role: "alert" });
  const results = h("div.stack.explained", waiting("Reading manifests…"));

  // While a filter is half typed, the last good answer stays, dimmed.
  const show = latestOnly(
    (/** @type {{content?: Child, error?: unknown}} */ { content, error }) => {
      const isBadFilter = hasStatus(error, 400);
      fill(problem, isBadFilter && messageOf(error));
      results.inert = isBadFilter;
      if (isBadFilter) results.querySelector(":scope > .waiting")?.remove();
      else fill(results, error ? failure(error) : content);
    },
  );
  const run = () =>
    show(
      explain(table).then(
        (content) => ({ content }),
        (error) => ({ error }),
      ),
    );
  const update = () => {
    if (!bar.isConnected) return;
    remember(valuesOf(bar));
    run();
  };
  const bar = form(
    update,
    field("Filter", {
      name: "where",
      value: where,
      placeholder: `As in: ${exampleFilter(table.metadata)}`,
    }),
    choice("Snapshot", { name: "snapshot" }, snapshotOptions(history, snapshot), snapshot),
  );
  bar.className = "toolbar scan";
  bar.addEventListener("input", onPause(update));
  run();
  return [bar, problem, results];
}
