#include "writer/columns.h"

static const struct {
    const char *name;
    bool is_time;
} columns[COLUMN_COUNT] = {
    [COLUMN_ID] = { "id" },
    [COLUMN_TITLE] = { "title" },
    [COLUMN_LINK] = { "link" },
    [COLUMN_PUBLISHED] = { "published", true },
    [COLUMN_SUMMARY] = { "summary" },
    [COLUMN_CONTENT] = { "content" },
    [COLUMN_AUTHOR] = { "author" },
    [COLUMN_FEED] = { "feed" },
    [COLUMN_INGESTED_AT] = { "ingested_at", true },
};

json_t *columns_default_schema(void)
{
    json_t *fields = json_array();

    for (Column c = 0; c < COLUMN_COUNT; c++)
        json_array_append_new(
            fields, json_pack("{sisssssb}", "id", c + 1, "name", columns[c].name, "type",
                              columns[c].is_time ? "timestamptz" : "string", "required", false));
    return json_pack("{sssiso}", "type", "struct", "schema-id", 0, "fields", fields);
}

static bool type_is_nanoseconds(TypeId type)
{
    return type == TYPE_TIMESTAMP_NS || type == TYPE_TIMESTAMPTZ_NS;
}

/* Null if the time is beyond what `type` can hold. */
static Datum timestamp(TypeId type, int64_t us)
{
    int64_t value = 0;

    if (__builtin_mul_overflow(us, type_is_nanoseconds(type) ? 1000 : 1, &value))
        return (Datum){ 0 };
    return datum_integer(value);
}

static Datum parse_default(TypeId type, const char *text)
{
    if (!text || type == TYPE_STRING)
        return datum_string(text);

    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, utc);
    if (!time)
        return (Datum){ 0 };
    return timestamp(type, g_date_time_to_unix(time) * G_USEC_PER_SEC +
                               g_date_time_get_microsecond(time));
}

static bool bind_column(Layout *layout, Column column, const json_t *field, GError **error)
{
    const char *name = json_get_string(field, "name");
    const char *type_name = json_get_string(field, "type");
    Type type;

    if (!datum_type_parse(type_name, &type, NULL) ||
        !(type.id == TYPE_STRING || (columns[column].is_time && type_is_timestamp(type.id))))
        return fail(error, ERR_UNSUPPORTED, "column \"%s\" has %s%s, but must be a string%s", name,
                    type_name ? "type " : "a nested type", type_name ? type_name : "",
                    columns[column].is_time ? " or a timestamp" : "");

    layout->present |= ONLY(column);
    layout->fields[column] = (Field){
        .id = (int32_t)json_get_int(field, "id"),
        .name = name,
        .type = type.id,
        .required = json_is_true(json_object_get(field, "required")),
        .initial_default = parse_default(type.id, json_get_string(field, "initial-default")),
    };
    return true;
}

static bool has_value(const json_t *field, const char *key)
{
    const json_t *value = json_object_get(field, key);

    return value && !json_is_null(value);
}

/* Our files leave such a column out, which is right only if it should be, and reads as, null. */
static bool check_foreign_column(const json_t *field, GError **error)
{
    const char *name = json_get_string(field, "name");

    if (json_is_true(json_object_get(field, "required")))
        return fail(error, ERR_UNSUPPORTED,
                    "column \"%s\" is required, and feeds have no value for it", name);
    if (has_value(field, "write-default") || has_value(field, "initial-default"))
        return fail(error, ERR_UNSUPPORTED,
                    "column \"%s\" has a default value, which ingest cannot write", name);
    return true;
}

/* Most engines ignore the case of a name. Only where two columns differ in it does it count. */
static const json_t *find_field(const json_t *fields, Column column)
{
    const json_t *found = NULL;

    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        const char *name = json_get_string(field, "name");

        if (g_str_equal(name, columns[column].name))
            return field;
        if (!found && g_ascii_strcasecmp(name, columns[column].name) == 0)
            found = field;
    }
    return found;
}

bool layout_bind(Layout *layout, const json_t *schema, GError **error)
{
    const json_t *fields = json_object_get(schema, "fields");

    *layout = (Layout){ 0 };
    for (Column c = 0; c < COLUMN_COUNT; c++) {
        const json_t *field = find_field(fields, c);

        if (field && !bind_column(layout, c, field, error))
            return false;
    }
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);

        if (layout_find(layout, json_get_int(field, "id")) == COLUMN_COUNT &&
            !check_foreign_column(field, error))
            return false;
    }
    if (!(layout->present & NAMING_COLUMNS))
        return fail(error, ERR_UNSUPPORTED,
                    "the table needs one of the columns id, link, title, summary and content, "
                    "to tell entries apart");
    return true;
}

Column layout_find(const Layout *layout, int64_t field_id)
{
    for (Column c = 0; c < COLUMN_COUNT; c++)
        if ((layout->present & ONLY(c)) && layout->fields[c].id == field_id)
            return c;
    return COLUMN_COUNT;
}

void moment_now(Moment *moment)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *text = g_date_time_format(now, "%FT%T.%fZ");

    moment->us = g_date_time_to_unix(now) * G_USEC_PER_SEC + g_date_time_get_microsecond(now);
    g_strlcpy(moment->text, text, sizeof moment->text);
}

bool layout_fill(const Layout *layout, const Feed *feed, const FeedEntry *entry, const Moment *now,
                 Row *row, GError **error)
{
    const char *texts[COLUMN_COUNT] = {
        [COLUMN_ID] = entry->id,           [COLUMN_TITLE] = entry->title,
        [COLUMN_LINK] = entry->link,       [COLUMN_PUBLISHED] = entry->published_text,
        [COLUMN_SUMMARY] = entry->summary, [COLUMN_CONTENT] = entry->content,
        [COLUMN_AUTHOR] = entry->author,   [COLUMN_FEED] = feed->name,
        [COLUMN_INGESTED_AT] = now->text,
    };

    *row = (Row){ 0 };
    for (Column c = 0; c < COLUMN_COUNT; c++) {
        TypeId type = layout->fields[c].type;

        if (!(layout->present & ONLY(c)))
            continue;
        if (type == TYPE_STRING) {
            row->values[c] = datum_string(texts[c]);
        } else if (c == COLUMN_INGESTED_AT || entry->has_published) {
            row->values[c] = timestamp(type, c == COLUMN_PUBLISHED ? entry->published_us : now->us);
            if (!row->values[c].present)
                return fail(error, ERR_UNSUPPORTED, "column \"%s\" cannot hold the date %.100s",
                            layout->fields[c].name, texts[c]);
        }
    }
    return true;
}

bool layout_check_required(const Layout *layout, const Row *row, GError **error)
{
    for (Column c = 0; c < COLUMN_COUNT; c++)
        if (layout->fields[c].required && !row->values[c].present)
            return fail(error, ERR_UNSUPPORTED,
                        "column \"%s\" is required, and the entry has no value for it",
                        layout->fields[c].name);
    return true;
}
