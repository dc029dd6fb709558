#include "iceberg/metrics.h"

static void clear_column(void *element)
{
    ColumnMetrics *column = element;

    g_bytes_unref(column->lower);
    g_bytes_unref(column->upper);
}

FileMetrics *file_metrics_new(void)
{
    FileMetrics *metrics = g_new0(FileMetrics, 1);

    metrics->columns = g_array_new(false, false, sizeof(ColumnMetrics));
    g_array_set_clear_func(metrics->columns, clear_column);
    metrics->split_offsets = g_array_new(false, false, sizeof(int64_t));
    return metrics;
}

void file_metrics_free(FileMetrics *metrics)
{
    g_array_unref(metrics->columns);
    g_array_unref(metrics->split_offsets);
    g_free(metrics);
}
