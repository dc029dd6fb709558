// Where principals and roles are, in the API and in the console.

import { managementPath } from "../api/paths.js";
import { href } from "../app/links.js";

/** @import { Kind } from "./named.js" */

/** @type {Kind} */
export const PRINCIPAL = {
  noun: "principal",
  symbol: "principal",
  path: (...names) => managementPath("principals", ...names),
  href: (...names) => href("principals", ...names),
};

/** @type {Kind} */
export const PRINCIPAL_ROLE = {
  noun: "principal role",
  symbol: "role",
  path: (...names) => managementPath("principal-roles", ...names),
  href: (...names) => href("principal-roles", ...names),
};

/** @type {(catalog: string) => Kind} */
export const catalogRoleIn = (catalog) => ({
  noun: "catalog role",
  symbol: "lock",
  path: (...names) => managementPath("catalogs", catalog, "catalog-roles", ...names),
  href: (...names) => href("catalogs", catalog, "roles", ...names),
});
