// A catalog's roles, and the page of one.

import { get } from "../api/http.js";
import { trailTo } from "../pages/contents.js";
import { card, heading } from "../ui/layout.js";
import { link } from "../ui/widgets.js";
import { grantsCard } from "./grants.js";
import { catalogRoleIn, PRINCIPAL_ROLE } from "./kinds.js";
import { inCatalogRole, membersCard } from "./members.js";
import { createButton, deleteButton, namedGrid } from "./named.js";

/** @param {Place} place */
export async function catalogRoles({ catalog }) {
  const kind = catalogRoleIn(catalog);
  const { roles } = await get(kind.path());
  return card("Catalog roles", namedGrid(kind, roles), createButton(kind, "catalogRole"));
}

/** @type {(route: Route) => Promise<Page>} */
export async function catalogRolePage(route) {
  const { catalog, name } = route;
  const kind = catalogRoleIn(catalog);
  const cards = await Promise.all([
    grantsCard(kind.path(name, "grants")),
    membersCard(
      PRINCIPAL_ROLE,
      kind.path(name, "principal-roles"),
      (holder) => inCatalogRole(holder, catalog, name),
      "None holds this role, so its grants reach nobody.",
    ),
  ]);
  const trail = [...trailTo(route), link(kind.href(), "Roles")];
  const actions = deleteButton(kind, name, "Its grants go with it.");
  const top = heading({ symbol: kind.symbol, title: name, trail, actions });
  return { title: name, content: [top, cards] };
}
