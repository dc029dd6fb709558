// From an address to its page.

import { catalogRolePage } from "../access/catalog-roles.js";
import { principalRolePage, principalRolesPage } from "../access/principal-roles.js";
import { principalPage, principalsPage } from "../access/principals.js";
import { ApiError } from "../api/http.js";
import { auditPage } from "../pages/audit.js";
import { catalogPage } from "../pages/catalog.js";
import { homePage } from "../pages/home.js";
import { namespacePage } from "../pages/namespace.js";
import { viewPage } from "../pages/view.js";
import { tablePage } from "../table/page.js";
import { currentPath, currentQuery } from "./links.js";

/** @typedef {(route: Route) => Promise<Page>} PageLoader */

const NAMESPACE = "catalogs/:catalog/namespaces/:namespace";

/** @type {[string, PageLoader][]} */
const ROUTES = [
  ["", homePage],
  ["audit", auditPage],
  ["principals", principalsPage],
  ["principals/:name", principalPage],
  ["principal-roles", principalRolesPage],
  ["principal-roles/:name", principalRolePage],
  ["catalogs/:catalog(/:tab)?", catalogPage],
  ["catalogs/:catalog/roles/:name", catalogRolePage],
  [NAMESPACE, namespacePage],
  [`${NAMESPACE}/tables/:name(/:tab)?`, tablePage],
  [`${NAMESPACE}/views/:name`, viewPage],
];

/** @returns {{route: Route, load: PageLoader}} */
export function currentRoute() {
  for (const [pattern, load] of ROUTES) {
    const match = currentPath().match(`^#/${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`);
    if (!match) continue;

    const { catalog = "", namespace = "", name = "", tab = "" } = match.groups ?? {};
    const route = {
      catalog: decodeURIComponent(catalog),
      namespace: namespace ? namespace.split(".").map(decodeURIComponent) : [],
      name: decodeURIComponent(name),
      query: currentQuery(),
      tab,
    };
    return { route, load };
  }
  throw new ApiError(404, "The console has no page at this address.");
}
