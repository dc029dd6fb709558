// The addresses of the APIs. They are relative, so a proxy may put Kochab below a path.

export const LEVEL_SEPARATOR = "\x1f";

/** @param {string} name */
function segment(name) {
  // A browser resolves these even when they are escaped, and the request would hit another route.
  if (/^\.{0,2}$/.test(name)) throw new Error(`A browser cannot address the name “${name}”.`);
  return encodeURIComponent(name);
}

/** @type {(base: string) => (...names: string[]) => string} */
const below =
  (base) =>
  (...names) =>
    [base, ...names.map(segment)].join("/");

export const icebergPath = below("api/catalog/v1");
export const polarisPath = below("api/catalog/polaris/v1");
export const kochabPath = below("api/kochab/v1");
export const managementPath = below("api/management/v1");

/** What an Iceberg client is given. */
export const catalogUri = () => new URL("api/catalog", location.href).href;

/** @param {Place} place */
export const namespaceSegments = ({ catalog, namespace }) => [
  catalog,
  "namespaces",
  namespace.join(LEVEL_SEPARATOR),
];

/** @type {(table: Leaf, ...names: string[]) => string} one of Kochab's own routes for a table */
export const tablePath = (table, ...names) =>
  kochabPath(...namespaceSegments(table), "tables", table.name, ...names);

/** @param {Query} query whose empty members are left out */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const text = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return text && `?${text}`;
}
