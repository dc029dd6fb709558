// From a manifest list to its manifests, and from each to its files, with the planner's verdicts.

import { get } from "../api/http.js";
import { tablePath } from "../api/paths.js";
import { h } from "../ui/dom.js";
import { count, counted, fileName, sentence, size } from "../ui/format.js";
import { pagedGrid, pager } from "../ui/grid.js";
import { icon } from "../ui/icons.js";
import { disclosure } from "../ui/states.js";
import { badge, copyable } from "../ui/widgets.js";

/** @import { Batch, Column } from "../ui/grid.js" */

const SHOWN_BOUNDS = 3;

/** @type {Record<string, string>} */
const LEVELS = {
  "partition-summary": "By manifest",
  partition: "By partition",
  "column-bounds": "By bounds",
  empty: "Empty",
  unused: "Unused",
};

/** @type {(verdict: Verdict, ifKept: string) => HTMLElement} */
function verdictBadge({ kept, "pruned-by": level }, ifKept) {
  const text = kept ? ifKept : (LEVELS[level ?? ""] ?? "Skipped");
  return h(`span.verdict.${kept ? "kept" : level}`, text);
}

/** @param {Verdict} verdict */
function named({ path, content, reason }) {
  const name = h("code.clipped", { title: path }, fileName(path));
  const kind = content !== "data" && badge(sentence(content), "warn");
  return h("div.what", h("div", name, kind), reason && h("small.note", reason));
}

/** @param {Bounds} bounds */
function range({ name, lower, upper }) {
  const text = lower === upper ? (lower ?? "no bounds") : `${lower ?? "?"} … ${upper ?? "?"}`;
  return h("div.range.clipped", { title: `${name} ${text}` }, h("span.muted", name), " ", text);
}

/** @param {Bounds[]} all */
function ranges(all) {
  const rest = all.slice(SHOWN_BOUNDS).map(range);
  const more = rest.length > 0 && h("details", h("summary", `${rest.length} more`), rest);
  return [all.slice(0, SHOWN_BOUNDS).map(range), more];
}

/** @param {ContentFile} file */
const partitionOf = ({ partition }) =>
  Object.entries(partition).map(([name, value]) =>
    range({ name, lower: value ?? "null", upper: value ?? "null" }),
  );

/** @type {Column<ContentFile>[]} */
const FILE_COLUMNS = [
  ["", (file) => verdictBadge(file, "Read"), "tight"],
  ["File", named, "wide"],
  ["Partition", partitionOf],
  ["Bounds", (file) => ranges(file.columns), "wide"],
  ["Size", (file) => [counted(file.records, "row"), h("small.note", size(file.bytes))], "number"],
];

/** @type {(table: Leaf, scan: Query, manifest: Manifest) => Promise<Child>} */
async function filesOf(table, scan, manifest) {
  const path = tablePath(table, "manifests", String(manifest.index), "files");
  /** @type {(pageToken?: string) => Promise<Batch<ContentFile>>} */
  const fetchPage = async (pageToken) => {
    const answer = await get(path, { ...scan, pageToken });
    return { items: answer.files, next: answer["next-page-token"] };
  };
  const first = await fetchPage();
  if (!first.items.length && !first.next) return h("p.inset.muted", "It has no such files.");
  return pagedGrid(first, fetchPage, FILE_COLUMNS);
}

/** @type {(table: Leaf, scan: Query, manifest: Manifest) => HTMLElement} */
function manifestRow(table, scan, manifest) {
  const summary = [
    verdictBadge(manifest, "Opened"),
    named(manifest),
    h("div", manifest.partitions.map(range)),
    h("span.number", `${count(manifest["kept-files"])} of ${counted(manifest.files, "file")} read`),
  ];
  const row = disclosure(summary, () => filesOf(table, scan, manifest));
  row.classList.add("manifest");
  return row;
}

/** @type {(table: Leaf, scan: Query, first: ManifestPage) => Child} */
export function manifestTree(table, scan, first) {
  /** @type {(page: ManifestPage) => Batch<Manifest>} */
  const batchOf = (page) => ({ items: page.manifests, next: page["next-page-token"] });
  /** @param {string} pageToken */
  const fetchPage = (pageToken) =>
    get(tablePath(table, "manifests"), { ...scan, pageToken }).then(batchOf);
  const list = h("div");
  const source = first["manifest-list"];
  return [
    source && h("div.manifest-list", icon("file"), h("span", "Manifest list"), copyable(source)),
    list,
    !first.manifests.length && h("p.inset.muted", "There are no such manifests."),
    pager(list, (manifest) => manifestRow(table, scan, manifest), batchOf(first), fetchPage),
  ];
}
