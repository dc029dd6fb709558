#include "tests/unit/feed/fixture.h"
#include "writer/feed/entries.h"
#include "writer/feed/json_feed.h"
#include "writer/feed/xml_parse.h"

static char *repeated(const char *before, const char *part, size_t count, const char *after)
{
    GString *text = g_string_new(before);

    for (size_t i = 0; i < count; i++)
        g_string_append(text, part);
    return g_string_free(g_string_append(text, after), false);
}

START_TEST(nested_entities_cannot_multiply)
{
    g_autoptr(GString) bomb = g_string_new("<!DOCTYPE rss [<!ENTITY e0 ''>");
    for (int i = 0; i < 30; i++)
        g_string_append_printf(bomb, "<!ENTITY e%d '&e%d;&e%d;&e%d;'>", i + 1, i, i, i);
    g_autofree char *in_text = g_strconcat(bomb->str, "]>" RSS_ITEM("&e30;"), NULL);
    g_autofree char *in_attribute = g_strconcat(bomb->str, "]>" RSS("<item a='&e30;'/>"), NULL);

    assert_refused(in_text, ERR_TOO_LARGE, "entities expand");
    assert_refused(in_attribute, ERR_TOO_LARGE, "entities expand");
    assert_refused("<!DOCTYPE rss [<!ENTITY a '&b;'><!ENTITY b '&a;'>]>" RSS_ITEM("&a;"),
                   ERR_TOO_LARGE, "entities expand");
}
END_TEST

START_TEST(one_large_entity_cannot_be_repeated)
{
    g_autofree char *start = repeated("<!DOCTYPE rss [<!ENTITY e '", "x", 50000, "'>]><rss>");
    g_autofree char *document = repeated(start, "&e;", 50000, "</rss>");

    assert_refused(document, ERR_TOO_LARGE, "entities expand");
}
END_TEST

START_TEST(html_entities_have_no_limit)
{
    g_autofree char *document = repeated("<rss><channel><item><title>", "caf&eacute; ", 100000,
                                         "</title></item></channel></rss>");
    g_autoptr(GPtrArray) entries = entries_of(document, NULL);

    ck_assert_uint_eq(strlen(entry_at(entries, 0)->title), 100000 * strlen("café ") - 1);
}
END_TEST

START_TEST(attribute_defaults_are_refused)
{
    assert_refused("<!DOCTYPE rss [<!ATTLIST item a (x|y) 'x'>]>" RSS_ITEM(""), ERR_BAD_REQUEST,
                   "default for attribute \"a\"");
}
END_TEST

START_TEST(deep_nesting_is_refused)
{
    g_autofree char *document = repeated("<rss>", "<a>", 100000, "</rss>");

    assert_refused(document, ERR_TOO_LARGE, "nest deeper");
}
END_TEST

START_TEST(a_tag_with_a_flood_of_attributes_is_refused)
{
    const char *names[] = { "a", "xmlns:a" };
    int counts[] = { FEED_MAX_ATTRIBUTES + 1, 300000 };
    g_autoptr(GString) document = g_string_new("<rss");

    for (int i = 0; i < counts[_i / 2]; i++)
        g_string_append_printf(document, " %s%d='urn:a'", names[_i % 2], i);
    g_string_append(document, "><channel/></rss>");
    assert_refused(document->str, ERR_TOO_LARGE, "1000 attributes");
}
END_TEST

START_TEST(a_flood_of_different_names_is_refused)
{
    g_autoptr(GString) document = g_string_new("<rss><channel>");

    for (int i = 0; i < 2 * FEED_MAX_NAMES; i++)
        g_string_append_printf(document, "<a%d/>", i);
    g_string_append(document, "</channel></rss>");
    assert_refused(document->str, ERR_TOO_LARGE, "different names");
}
END_TEST

START_TEST(a_flood_of_entries_is_refused)
{
    g_autofree char *document = repeated("<feed>", "<entry/>", FEED_MAX_ENTRIES + 1, "</feed>");

    assert_refused(document, ERR_TOO_LARGE, "500000 entries");
}
END_TEST

START_TEST(what_entries_inherit_cannot_multiply)
{
    g_autofree char *author = repeated("<feed><author>", "x", 1 << 20, "</author>");
    g_autofree char *document = repeated(author, "<entry/>", 10000, "</feed>");
    g_autofree char *base = repeated("<feed xml:base='", "x", FEED_MAX_BASE_BYTES + 1, "'/>");

    assert_refused(document, ERR_TOO_LARGE, "entries' text");
    assert_refused(base, ERR_TOO_LARGE, "base URL");
}
END_TEST

START_TEST(oversized_json_is_refused)
{
    g_autofree char *document =
        repeated("[", "{},{},{},{},{},{},", JSON_FEED_MAX_BYTES / 16, "{}]");

    assert_refused(document, ERR_TOO_LARGE, "JSON is over the limit");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, nested_entities_cannot_multiply);
    tcase_add_test(tests, one_large_entity_cannot_be_repeated);
    tcase_add_test(tests, html_entities_have_no_limit);
    tcase_add_test(tests, attribute_defaults_are_refused);
    tcase_add_test(tests, deep_nesting_is_refused);
    tcase_add_loop_test(tests, a_tag_with_a_flood_of_attributes_is_refused, 0, 4);
    tcase_add_test(tests, a_flood_of_different_names_is_refused);
    tcase_add_test(tests, a_flood_of_entries_is_refused);
    tcase_add_test(tests, what_entries_inherit_cannot_multiply);
    tcase_add_test(tests, oversized_json_is_refused);
}
