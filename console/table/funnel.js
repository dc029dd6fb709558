// How many data files each step of planning skips.

import { h } from "../ui/dom.js";
import { count, counted, size } from "../ui/format.js";

/** @type {(tone: string, title: string, files: string, note: string) => HTMLElement} */
const step = (tone, title, files, note) =>
  h(`li.${tone}`, h("span.label", title), h("strong", files), h("span.muted", note));

/** @param {ManifestPage["summary"]} summary */
export function funnel(summary) {
  const { manifests, "data-files": files, "delete-files": deletes } = summary;
  const skipped = `${count(manifests.total - manifests.kept)} of ${counted(manifests.total, "manifest")}`;
  const levels = [
    ["partition-summary", "Skipped by manifest", `${skipped} ruled out`],
    ["partition", "Skipped by partition", "Their partition cannot match"],
    ["column-bounds", "Skipped by column bounds", "Their values are out of range"],
  ].map(([tone, title, note]) => ({ tone, title, note, files: files.pruned[tone] ?? 0 }));
  const amounts = [counted(summary.records, "row"), size(summary.bytes)];
  if (deletes.kept) amounts.push(counted(deletes.kept, "delete file"));
  levels.push({ tone: "kept", title: "Read", note: amounts.join(" · "), files: files.kept });

  const shares = levels
    .filter((level) => level.files)
    .map((level) => {
      const share = h(`span.${level.tone}`);
      share.style.flexGrow = String(level.files);
      return share;
    });
  const steps = levels.map((level) =>
    step(level.tone, level.title, count(level.files), level.note),
  );
  return h(
    "section.card.funnel",
    { "aria-label": "Pruning" },
    h("h2", `A scan reads ${count(files.kept)} of ${counted(files.total, "data file")}`),
    h("div.shares", shares),
    h("ol", steps),
  );
}
