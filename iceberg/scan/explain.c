#include "iceberg/scan/explain.h"

#include "iceberg/scan/range.h"
#include "iceberg/scan/task_page.h"
#include "iceberg/scan/value_text.h"

#define MAX_SHOWN_COLUMNS 20

const char *verdict_name(Verdict verdict)
{
    static const char *const names[VERDICT_COUNT] = {
        [PRUNED_EMPTY] = "empty",
        [PRUNED_BY_SUMMARY] = "partition-summary",
        [PRUNED_BY_PARTITION] = "partition",
        [PRUNED_BY_BOUNDS] = "column-bounds",
        [PRUNED_UNUSED] = "unused",
    };

    return names[verdict];
}

static json_t *shown_value(TransformId transform, const Type *type, const Datum *value)
{
    if (!value->present || type_held_as(type->id) == TYPE_UNKNOWN)
        return json_null();

    g_autofree char *text = transformed_text(transform, type, value);
    return json_string(text);
}

static json_t *with_verdict(json_t *object, Verdict verdict, const GString *reason)
{
    json_object_update_new(object, json_pack("{sb ss? ss?}", "kept", verdict == KEPT, "pruned-by",
                                             verdict_name(verdict), "reason",
                                             verdict == KEPT ? NULL : reason->str));
    return object;
}

static json_t *summaries_json(const Spec *spec, const GArray *summaries)
{
    json_t *list = json_array();

    for (size_t i = 0; summaries && i < MIN(spec->count, summaries->len); i++) {
        const SpecField *field = &spec->fields[i];
        ValueRange range =
            range_of_summary(&field->type, &g_array_index(summaries, PartitionSummary, i));

        json_array_append_new(
            list, json_pack("{ss so so sb}", "name", field->name, "lower",
                            shown_value(field->transform.id, &field->type, &range.lower), "upper",
                            shown_value(field->transform.id, &field->type, &range.upper),
                            "contains-null", range.may_be_null));
    }
    return list;
}

static int64_t live_count(const int64_t *by_status)
{
    Wide sum = (Wide)MAX(by_status[ENTRY_ADDED], 0) + MAX(by_status[ENTRY_EXISTING], 0);

    return (int64_t)MIN(sum, INT64_MAX);
}

int64_t manifest_live_files(const ManifestFile *manifest)
{
    return live_count(manifest->files);
}

json_t *explain_manifest(Scan *scan, const Spec *spec, const ManifestFile *manifest)
{
    g_autoptr(GString) reason = g_string_new(NULL);
    Verdict verdict = scan_judge_manifest(scan, spec, manifest, reason);
    json_t *json = json_pack("{ss ss sI si sI sI sI so}", "path", manifest->path, "content",
                             manifest->content == MANIFEST_DATA ? "data" : "deletes", "length",
                             (json_int_t)MAX(manifest->length, 0), "spec-id", spec->id,
                             "sequence-number", (json_int_t)manifest->sequence_number, "files",
                             (json_int_t)live_count(manifest->files), "records",
                             (json_int_t)live_count(manifest->rows), "partitions",
                             summaries_json(spec, manifest->partitions));

    return with_verdict(json, verdict, reason);
}

GPtrArray *explain_columns(const Scan *scan)
{
    const GPtrArray *all = schema_fields(scan->schema);
    GPtrArray *shown = g_ptr_array_new();

    for (guint i = 0; i < all->len && shown->len < MAX_SHOWN_COLUMNS; i++) {
        SchemaField *column = all->pdata[i];

        if (scan->filter->op <= OP_FALSE ? type_is_primitive(column->type.id)
                                         : expr_mentions(scan->filter, column->id))
            g_ptr_array_add(shown, column);
    }
    return shown;
}

static json_t *column_json(const SchemaField *column, const ContentFile *file)
{
    const ColumnStats stats = content_file_stats(file, column->id);
    const Datum lower = bound_read(&column->type, &stats.of[STAT_LOWER]);
    const Datum upper = bound_read(&column->type, &stats.of[STAT_UPPER]);
    const Type count = { TYPE_LONG };

    return json_pack("{ss so so so so}", "name", column->path, "lower",
                     shown_value(TRANSFORM_IDENTITY, &column->type, &lower), "upper",
                     shown_value(TRANSFORM_IDENTITY, &column->type, &upper), "values",
                     value_json(&count, &stats.of[STAT_VALUES]), "nulls",
                     value_json(&count, &stats.of[STAT_NULLS]));
}

json_t *explain_file(Scan *scan, const GPtrArray *columns, const ManifestFile *manifest,
                     const PlacedFile *placed, Verdict verdict)
{
    const ContentFile *file = placed->file;
    g_autoptr(GString) reason = g_string_new(NULL);
    json_t *partition = json_object();
    json_t *stats = json_array();

    for (size_t i = 0; i < placed->spec->count; i++) {
        const SpecField *field = &placed->spec->fields[i];

        json_object_set_new(partition, field->name,
                            shown_value(field->transform.id, &field->type, &file->partition[i]));
    }
    for (guint i = 0; i < columns->len; i++)
        json_array_append_new(stats, column_json(columns->pdata[i], file));
    if (verdict != KEPT && scan_judge_manifest(scan, placed->spec, manifest, reason) == KEPT &&
        scan_judge_file(scan, placed, reason) == KEPT)
        g_string_append(reason, "it applies to no data file that is kept");

    json_t *json =
        json_pack("{ss ss ss si so sI sI sI so}", "path", file->path, "content",
                  file_content_name(file->content), "format", file->format, "spec-id",
                  placed->spec->id, "partition", partition, "records",
                  (json_int_t)file->record_count, "bytes", (json_int_t)file->file_size,
                  "sequence-number", (json_int_t)file->sequence_number, "columns", stats);
    return with_verdict(json, verdict, reason);
}
