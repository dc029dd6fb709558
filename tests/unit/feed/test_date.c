#include "tests/unit/harness.h"
#include "writer/feed/date.h"

static const char *const readable[][2] = {
    { "Tue, 05 Mar 2024 14:07:09 GMT", "2024-03-05T14:07:09Z" },
    { "Fri, 05 Mar 2024 14:07:09 +0530", "2024-03-05T08:37:09Z" }, /* the wrong weekday */
    { "5 Mar 2024 14:07 EDT", "2024-03-05T18:07:00Z" },
    { "Tue, 05 Mar 2024 14:07:09 CST", "2024-03-05T20:07:09Z" },
    { "Tue,05  MARCH  2024  14:07:09 cest", "2024-03-05T12:07:09Z" },
    { "Tue, 05 Mar 24 14:07:09 -0000", "2024-03-05T14:07:09Z" },
    { "Friday, 05-Mar-99 14:07:09 UT", "1999-03-05T14:07:09Z" },
    { "Tue, 05 Mar 2024 14:07:09 -0800 (PST)", "2024-03-05T22:07:09Z" },
    { "Tue, 05 Mar 2024 14:07:09 GMT+2", "2024-03-05T12:07:09Z" },
    { "Tue, 05 Mar 2024 14:07:09 +530", "2024-03-05T08:37:09Z" },
    { "Tue, 05 Mar 2024 14:07:09 -11", "2024-03-06T01:07:09Z" },
    { "Tue Mar 05 2024 14:07:09 GMT+0530 (India Standard Time)", "2024-03-05T08:37:09Z" },
    { "2024-03-05 14:07:09 +0100 BST", "2024-03-05T13:07:09Z" },
    { "Tue Mar  5 14:07:09 2024", "2024-03-05T14:07:09Z" },
    { "Tue Mar 05 14:07:09 +0100 2024", "2024-03-05T13:07:09Z" },
    { "Tue, Mar 5 2024 02:07:09 PM", "2024-03-05T14:07:09Z" },
    { "March 5th, 2024 at 12:07 a.m. PST", "2024-03-05T08:07:00Z" },
    { "Sept. 5, 2024, 12:07\u202Fpm", "2024-09-05T12:07:00Z" },
    { "5\u00A0March\u00A02024", "2024-03-05T00:00:00Z" },
    { "2024-03-05T14:07:09Z", "2024-03-05T14:07:09Z" },
    { "2024-03-05t14:07:09.25z", "2024-03-05T14:07:09.25Z" },
    { "2024-03-05T14:07:09.123456789-03:30", "2024-03-05T17:37:09.123456Z" },
    { "2024-03-05T14:07+01", "2024-03-05T13:07:00Z" },
    { "2024-03-05 14:07:09", "2024-03-05T14:07:09Z" },
    { "2024-03-05", "2024-03-05T00:00:00Z" },
    { "2024/3/5 4:07:09", "2024-03-05T04:07:09Z" },
    { "2024-Mar-05", "2024-03-05T00:00:00Z" },
    { "20240305T140709Z", "2024-03-05T14:07:09Z" },
    { "2024年3月5日 14:07", "2024-03-05T14:07:00Z" },
    { "1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.5Z" },
    { "2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z" },
    { "25/03/2024", "2024-03-25T00:00:00Z" },
    { "03/25/2024 2:07 PM", "2024-03-25T14:07:00Z" },
    { "03.03.2024", "2024-03-03T00:00:00Z" },
    { "mar, 05 nov 2024 00:07:09 +0100", "2024-11-04T23:07:09Z" },
    { "mar 5 mar 2024", "2024-03-05T00:00:00Z" },
    { "Di, 5. März 2024 14:07:09 MEZ", "2024-03-05T13:07:09Z" },
    { "jeu., 1er AOÛT 2024 14:07", "2024-08-01T14:07:00Z" },
    { "terça-feira, 5 de março de 2024", "2024-03-05T00:00:00Z" },
    { "Вт, 05 мар 2024 14:07:09 +0300", "2024-03-05T11:07:09Z" },
};

static const char *const unreadable[] = {
    "",
    "yesterday",
    "01/02/2024",
    "1.2.2024 14:07",
    "24-03-05",
    "13/13/2024",
    "00/05/2024",
    "2024-03",
    "March 2024",
    "5 March",
    "1709647629",
    "5 jui 2024",
    "5 Smarch 2024",
    "Smarch 5 2024",
    "2023-02-29",
    "2024-13-01",
    "2024-03-05T25:00:00Z",
    "2024-03-05T14:60:00Z",
    "2024-03-05 14:07 AM",
    "2024-03-05T14:07:09+25:00",
    "2024-03-05T14:07:09 0100",
    "Tue, 05 Mar 2024 14:07:09 IST",
    "Tue, 05 Mar 2024 14:07:09 BST",
    "Tue, 05 Mar 2024 14:07:09 A",
    "Tue, 05 Mar 2024 14:07:09 EST+2",
    "Tue, 05 Mar 2024 14:07:09 (Tokyo)",
    "Tue, 05 Mar 2024 14:07:09 Europe/Paris",
    "Mon, 01 Jan 0001 00:00:00 +0000",
    "9999-12-31T23:59:59-05:00",
    "٢٠٢٤-٠٣-٠٥",
};

START_TEST(each_spelling_gives_its_instant)
{
    g_autoptr(GDateTime) expected = g_date_time_new_from_iso8601(readable[_i][1], NULL);
    int64_t us = 0;

    ck_assert_msg(feed_date_parse(readable[_i][0], &us), "refused: %s", readable[_i][0]);
    ck_assert_int_eq(us, g_date_time_to_unix(expected) * G_USEC_PER_SEC +
                             g_date_time_get_microsecond(expected));
}
END_TEST

START_TEST(a_malformed_or_ambiguous_date_is_never_guessed)
{
    int64_t us = 0;

    ck_assert_msg(!feed_date_parse(unreadable[_i], &us), "accepted: %s", unreadable[_i]);
}
END_TEST

START_TEST(any_instant_survives_being_written_in_any_zone)
{
    static const char *const formats[] = {
        "%a, %d %b %Y %H:%M:%S %z",
        "%Y-%m-%dT%H:%M:%S%:z",
        "%A, %B %-d, %Y %-I:%M:%S %p %z",
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < 900; i++) {
        int64_t seconds = g_rand_int(random) - INT64_C(1000000000);
        g_autoptr(GTimeZone) zone = g_time_zone_new_offset(g_rand_int_range(random, -48, 57) * 900);
        g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(seconds);
        g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
        g_autofree char *text = g_date_time_format(local, formats[i % G_N_ELEMENTS(formats)]);
        int64_t us = 0;

        ck_assert_msg(feed_date_parse(text, &us) && us == seconds * G_USEC_PER_SEC, "%s", text);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_spelling_gives_its_instant, 0, G_N_ELEMENTS(readable));
    tcase_add_loop_test(tests, a_malformed_or_ambiguous_date_is_never_guessed, 0,
                        G_N_ELEMENTS(unreadable));
    tcase_add_test(tests, any_instant_survives_being_written_in_any_zone);
}
