#include "writer/fingerprint.h"

#include <openssl/sha.h>

static uint64_t hash_bytes(const void *data, size_t size)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    uint64_t hash;

    SHA256(data, size, digest);
    memcpy(&hash, digest, sizeof hash);
    return hash ? hash : 1;
}

static uint64_t hash_value(TypeId type, const Datum *value)
{
    if (!value->present)
        return 0;
    if (type == TYPE_STRING)
        return value->size ? hash_bytes(value->data, value->size) : 0;
    /* A time is its own hash, moved so that 1970 is not taken for no value. */
    return (uint64_t)value->integer ^ (uint64_t)INT64_MIN;
}

Fingerprint fingerprint_row(const Layout *layout, const Row *row)
{
    Fingerprint print = { 0 };

    for (Column c = 0; c < FINGERPRINT_COLUMNS; c++) {
        const Field *field = &layout->fields[c];
        uint64_t hash = hash_value(field->type, &row->values[c]);

        if (hash != hash_value(field->type, &field->initial_default))
            print.of[c] = hash;
    }
    return print;
}

Columns fingerprint_columns(const Fingerprint *print)
{
    Columns columns = 0;

    for (Column c = 0; c < FINGERPRINT_COLUMNS; c++)
        if (print->of[c])
            columns |= ONLY(c);
    return columns;
}

static int compare_dates(const FeedEntry *a, const FeedEntry *b)
{
    if (a->has_published != b->has_published)
        return a->has_published - b->has_published;
    if (!a->has_published)
        return g_strcmp0(a->published_text, b->published_text);
    return (a->published_us > b->published_us) - (a->published_us < b->published_us);
}

static int compare_entries(const void *left, const void *right)
{
    const FeedEntry *a = left;
    const FeedEntry *b = right;
    const char *pairs[][2] = {
        { a->id, b->id },           { a->link, b->link },       { a->title, b->title },
        { a->summary, b->summary }, { a->content, b->content }, { a->author, b->author },
    };
    int order = compare_dates(a, b);

    for (size_t i = 0; i < G_N_ELEMENTS(pairs) && order == 0; i++)
        order = g_strcmp0(pairs[i][0], pairs[i][1]);
    return order;
}

GTree *entry_set_new(void)
{
    return g_tree_new(compare_entries);
}
