// A schema as a flat list of columns, and the difference between two.

/**
 * @typedef {object} FlatColumn
 * @property {number} id
 * @property {string[]} path
 * @property {string} type
 * @property {boolean} required
 * @property {string} doc
 */

/** @type {(type: FieldType) => Field[]} */
function fieldsOf(type) {
  if (typeof type === "string") return [];
  if (type.type === "struct") return type.fields;
  if (type.type === "list") {
    const required = type["element-required"];
    return [{ id: type["element-id"], name: "element", type: type.element, required }];
  }
  return [
    { id: type["key-id"], name: "key", type: type.key, required: true },
    { id: type["value-id"], name: "value", type: type.value, required: type["value-required"] },
  ];
}

/** @type {(fields: Field[], above?: string[]) => FlatColumn[]} each before those nested in it */
export function flatten(fields, above = []) {
  return fields.flatMap(({ id, name, type, required, doc }) => {
    const path = [...above, name];
    const shown = typeof type === "string" ? type : type.type;
    return [{ id, path, type: shown, required, doc: doc ?? "" }, ...flatten(fieldsOf(type), path)];
  });
}

/** @param {TableMetadata} metadata */
export const currentSchema = ({ schemas, "current-schema-id": id }) =>
  schemas.find((schema) => schema["schema-id"] === id) ?? schemas[0];

/** @typedef {{verb: "Added" | "Dropped" | "Renamed" | "Changed" | "Moved", text: string}} Change */

/** @type {(before: FlatColumn | undefined, after: FlatColumn) => Change[]} */
function columnChanges(before, after) {
  const name = after.path.join(".");
  if (!before) return [{ verb: "Added", text: `${name}: ${after.type}` }];

  /** @type {[boolean, Change["verb"], string][]} */
  const tests = [
    [before.path.at(-1) !== after.path.at(-1), "Renamed", `${before.path.join(".")} → ${name}`],
    [before.type !== after.type, "Changed", `${name}: ${before.type} → ${after.type}`],
    [before.required && !after.required, "Changed", `${name}: required → optional`],
    [!before.required && after.required, "Changed", `${name}: optional → required`],
    [before.doc !== after.doc, "Changed", `the description of ${name}`],
  ];
  return tests.filter(([differs]) => differs).map(([, verb, text]) => ({ verb, text }));
}

/** @type {(before: Schema, after: Schema) => Change[]} matching columns by id, as Iceberg does */
export function schemaChanges(before, after) {
  const [old, now] = [before, after].map(
    ({ fields }) => new Map(flatten(fields).map((column) => [column.id, column])),
  );
  const changes = [...now.values()].flatMap((column) => columnChanges(old.get(column.id), column));
  for (const { id, path } of old.values())
    if (!now.has(id)) changes.push({ verb: "Dropped", text: path.join(".") });

  const [oldOrder, newOrder] = [old, now].map((columns) =>
    [...columns.keys()].filter((id) => old.has(id) && now.has(id)).join(),
  );
  if (oldOrder !== newOrder) changes.push({ verb: "Moved", text: "columns to a new order" });
  if (String(before["identifier-field-ids"] ?? []) !== String(after["identifier-field-ids"] ?? []))
    changes.push({ verb: "Changed", text: "the key" });
  return changes;
}
