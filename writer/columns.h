/* The columns that the writer fills, and how a table's schema holds them. */
#pragma once

#include "iceberg/datum.h"
#include "writer/feed/feed.h"

typedef enum {
    COLUMN_ID,
    COLUMN_TITLE,
    COLUMN_LINK,
    COLUMN_PUBLISHED,
    COLUMN_SUMMARY,
    COLUMN_CONTENT,
    COLUMN_AUTHOR,
    COLUMN_FEED,
    COLUMN_INGESTED_AT,
    COLUMN_COUNT
} Column;

/* A set of columns. */
typedef unsigned Columns;
#define ONLY(column) (1U << (column))
#define KEY_COLUMNS                                                                                \
    (ONLY(COLUMN_FEED) | ONLY(COLUMN_ID) | ONLY(COLUMN_LINK) | ONLY(COLUMN_PUBLISHED))
#define TEXT_COLUMNS (ONLY(COLUMN_TITLE) | ONLY(COLUMN_SUMMARY) | ONLY(COLUMN_CONTENT))
/* A row with none of these says nothing about which entry it is. */
#define NAMING_COLUMNS (ONLY(COLUMN_ID) | ONLY(COLUMN_LINK) | TEXT_COLUMNS)

/* The schema of a table that the writer creates. */
json_t *columns_default_schema(void);

typedef struct {
    int32_t id;
    const char *name; /* borrowed from the schema */
    TypeId type;      /* a string or a timestamp */
    bool required;
    Datum initial_default; /* borrowed from the schema */
} Field;

typedef struct {
    Columns present;
    Field fields[COLUMN_COUNT]; /* of the columns that are present */
} Layout;

/*
 * Finds the columns in `schema` by name. Any other column is left null. A schema that cannot be
 * filled correctly that way is ERR_UNSUPPORTED.
 */
bool layout_bind(Layout *layout, const json_t *schema, GError **error);

/* The column with this field id, or COLUMN_COUNT. */
Column layout_find(const Layout *layout, int64_t field_id);

/* The values of one entry as a table holds them; null in the columns that it lacks. */
typedef struct {
    Datum values[COLUMN_COUNT];
} Row;

/* When the entries are ingested, in both forms that a column can take. */
typedef struct {
    int64_t us;
    char text[sizeof "2000-01-01T00:00:00.000000Z"];
} Moment;

void moment_now(Moment *moment);

/* `row` borrows from the other arguments. A date that its column cannot hold is ERR_UNSUPPORTED. */
bool layout_fill(const Layout *layout, const Feed *feed, const FeedEntry *entry, const Moment *now,
                 Row *row, GError **error);

/* A null in a required column is ERR_UNSUPPORTED. */
bool layout_check_required(const Layout *layout, const Row *row, GError **error);
