#include "writer/feed/document.h"

#include <string.h>

#include "writer/feed/json_feed.h"
#include "writer/feed/xml_feed.h"
#include "writer/feed/xml_parse.h"

#define ENCODING_CURE "; name the right encoding with --encoding NAME"
#define UTF8_MARK "\xEF\xBB\xBF"
#define HTML_SEARCH_BYTES 2048

typedef struct {
    const char *bytes;
    size_t length;
} Text;

static bool starts_with(Text text, const char *prefix, size_t length)
{
    return text.length >= length && memcmp(text.bytes, prefix, length) == 0;
}

/* The encoding that a byte order mark names, or NULL. */
static const char *marked_encoding(Text text)
{
    if (starts_with(text, UTF8_MARK, 3))
        return "UTF-8";
    if (starts_with(text, "\xFF\xFE\0\0", 4) || starts_with(text, "\0\0\xFE\xFF", 4))
        return "UTF-32";
    if (starts_with(text, "\xFF\xFE", 2) || starts_with(text, "\xFE\xFF", 2))
        return "UTF-16";
    return NULL;
}

static char *to_utf8(Text text, const char *encoding, size_t *length, GError **error)
{
    g_autoptr(GError) cause = NULL;
    size_t read = 0;
    g_autofree char *utf8 =
        g_convert(text.bytes, text.length, "UTF-8", encoding, &read, length, &cause);

    /* GLib's code for an unknown name varies, since its search for an alias overwrites errno. */
    if (cause && cause->code != G_CONVERT_ERROR_ILLEGAL_SEQUENCE)
        return fail_null(error, ERR_BAD_REQUEST, "encoding \"%s\" is unknown" ENCODING_CURE,
                         encoding);
    if (!utf8)
        return fail_null(error, ERR_BAD_REQUEST, "byte %zu does not fit %s" ENCODING_CURE, read + 1,
                         encoding);
    if (read < text.length)
        return fail_null(error, ERR_BAD_REQUEST, "the document is cut off inside a %s character",
                         encoding);
    return g_steal_pointer(&utf8);
}

/* Drops the byte order mark, and what editors and transfers leave at the end of a file. */
static Text without_padding(Text text)
{
    while (starts_with(text, UTF8_MARK, 3)) {
        text.bytes += 3;
        text.length -= 3;
    }
    /* The last NUL of unmarked UTF-16 is half of a character. */
    if (starts_with(text, "<\0", 2))
        return text;
    /* strchr() matches NUL too. */
    while (text.length && strchr(" \t\r\n\f\x1A", text.bytes[text.length - 1]))
        text.length--;
    return text;
}

/* Looks before parsing, since few pages are well-formed XML. */
static bool is_html(Text text)
{
    g_autofree char *start = g_strndup(text.bytes, MIN(text.length, HTML_SEARCH_BYTES));

    return g_regex_match_simple(
        "^(?><\\?.*?>|<!--.*?-->|\\s)*<(!doctype\\s+html|html|head|body)\\b", start,
        G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_RAW, 0);
}

static bool read_json(Text text, const char *url, EntryList *list, GError **error)
{
    size_t length = 0;
    g_autofree char *utf8 = to_utf8(text, "UTF-8", &length, error);

    return utf8 && json_feed_read(utf8, length, url, list, error);
}

static bool read_text(Text text, bool is_utf8, const char *url, EntryList *list, GError **error)
{
    Text start = text;
    for (; start.length && g_ascii_isspace(*start.bytes); start.length--)
        start.bytes++;

    if (start.length == 0)
        return fail(error, ERR_BAD_REQUEST, "the document is empty");
    if (*start.bytes == '{' || *start.bytes == '[')
        return read_json(text, url, list, error);
    if (*start.bytes != '<' && !starts_with(start, "\0<", 2))
        return fail(error, ERR_BAD_REQUEST, "not a feed: the document is neither XML nor JSON");
    if (is_html(start))
        return fail(error, ERR_BAD_REQUEST,
                    "not a feed but an HTML page; look in it for a link to RSS or Atom");

    g_autoptr(XmlDocument) document = xml_parse(text.bytes, text.length, is_utf8, error);
    return document && xml_feed_read(xml_root(document), url, list, error);
}

GPtrArray *feed_document_read(GBytes *bytes, const char *encoding, const char *url, GError **error)
{
    Text text = { g_bytes_get_data(bytes, NULL) ?: "", g_bytes_get_size(bytes) };
    g_autofree char *utf8 = NULL;

    /* An encoding named from outside applies to JSON too; libxml2 applies a declared one. */
    encoding = marked_encoding(text) ?: encoding;
    if (encoding) {
        utf8 = to_utf8(text, encoding, &text.length, error);
        if (!utf8)
            return NULL;
        text.bytes = utf8;
    }

    g_autoptr(GPtrArray) entries = entries_new();
    EntryList list = { .entries = entries };
    if (!read_text(without_padding(text), utf8 != NULL, url, &list, error))
        return NULL;
    return g_steal_pointer(&entries);
}
