// A view's page.

import { get } from "../api/http.js";
import { icebergPath, namespaceSegments } from "../api/paths.js";
import { schemaGrid } from "../table/schema.js";
import { h } from "../ui/dom.js";
import { dotted } from "../ui/format.js";
import { card, facts, heading, propertyList } from "../ui/layout.js";
import { badge, codeBlock, copyable, when } from "../ui/widgets.js";
import { trailTo } from "./contents.js";

/** @param {ViewMetadata["versions"][number]} version */
function definition(version) {
  const texts = version.representations.map(({ sql, dialect }) => [
    h("div.row", badge(dialect)),
    codeBlock(sql),
  ]);
  const title = `Version ${version["version-id"]}`;
  return card(title, h("div.inset.stack", texts), h("span.muted", when(version["timestamp-ms"])));
}

/** @type {(route: Route) => Promise<Page>} */
export async function viewPage(route) {
  /** @type {{metadata: ViewMetadata}} */
  const { metadata } = await get(icebergPath(...namespaceSegments(route), "views", route.name));
  const current = metadata.versions.find((v) => v["version-id"] === metadata["current-version-id"]);
  const schema = metadata.schemas.find((each) => each["schema-id"] === current?.["schema-id"]);
  const others = metadata.versions.filter((version) => version !== current).reverse();
  const details = facts([
    ["Location", copyable(metadata.location)],
    ["UUID", copyable(metadata["view-uuid"])],
  ]);
  const content = [
    heading({ symbol: "view", title: route.name, trail: trailTo(route), note: badge("View") }),
    current && definition(current),
    schema && card("Columns", schemaGrid(schema)),
    h(
      "div.columns",
      card("Details", details),
      card("Properties", propertyList(metadata.properties)),
    ),
    others.map(definition),
  ];
  return { title: dotted(route), content };
}
