#include "writer/feed/date.h"

#include <glib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DATE_BYTES 128

/* Feeds write the years 1 and 9999 to mean "no date". */
#define FIRST_YEAR 1000
#define LAST_YEAR 9998

/* Lazy, so that a first word is a month where it can be: "mar" is March or an Italian Tuesday. */
#define WEEKDAY "(?:\\p{L}[\\p{L}\\p{M}-]*+\\.?\\s*,?\\s*)??"
#define YEAR "(?<year>[0-9]{4})"
#define ANY_YEAR "(?<year>[0-9]{4}|[0-9]{2})"
#define MONTH "(?<month>[0-9]{1,2})"
#define MONTH_NAME "(?<month>\\p{L}{3,})\\.?"
#define DAY "(?<day>[0-9]{1,2})(?:st|nd|rd|th|er)?"
#define GAP "(?:[\\s,./-]+(?:(?:de|of)\\s+)?)"
#define CLOCK                                                                                      \
    "(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})"                                                      \
    "(?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]{1,6})[0-9]*)?)?"                              \
    "(?:\\s*(?<half>[ap])\\.?m\\.?)?"
#define OFFSET "(?<sign>[+-])(?<zone_hour>[0-9]{1,2}?)(?::?(?<zone_minute>[0-9]{2}))?"
#define ZONE "(?:\\s*(?<zone>[a-z]{1,5}))?(?:\\s*" OFFSET "(?:\\s+[a-z]{1,5}|\\s*\\([^()]*\\))?)?"
#define TIME "(?:(?:T|[\\s,]+(?:(?:at|-)\\s+)?)" CLOCK ZONE "|\\s*(?:Z|UTC?|GMT))?"
#define FORM(pattern) "^" WEEKDAY pattern "$"

static const char *const patterns[] = {
    FORM(DAY GAP MONTH_NAME GAP ANY_YEAR TIME),
    FORM(YEAR "[/.-]" MONTH "[/.-]" DAY TIME),
    FORM(MONTH_NAME GAP DAY GAP YEAR TIME),
    FORM(YEAR GAP MONTH_NAME GAP DAY TIME),
    FORM(MONTH_NAME GAP DAY GAP CLOCK ZONE "\\s+" YEAR),
    FORM("(?<either_order>[0-9]{1,2})[/.-]" MONTH "[/.-]" YEAR TIME),
    FORM(YEAR "年" MONTH "月" DAY "日" TIME),
    FORM(YEAR "(?<month>[0-9]{2})(?<day>[0-9]{2})"
              "(?:T(?<hour>[0-9]{2})(?<minute>[0-9]{2})(?<second>[0-9]{2})?" ZONE ")?"),
};
static GRegex *forms[G_N_ELEMENTS(patterns)];

/* English, Dutch, French, German, Italian, Portuguese, Russian, Scandinavian and Spanish. */
static const char *const month_names[12] = {
    " january januari janvier jänner gennaio janeiro января январь enero",
    " february februari février fevrier febbraio fevereiro февраля февраль febrero",
    " march maart mrt mars märz maerz mrz marzo março марта marts",
    " april avril aprile abril апреля апрель",
    " may mei maggio maio мая май maj mayo",
    " june juni juin giugno junho июня июнь junio",
    " july juli juillet luglio julho июля июль julio",
    " augustus août aout agosto августа augusti",
    " september septembre settembre setembro сентября сентябрь septiembre",
    " october oktober octobre ottobre outubro октября октябрь octubre",
    " november novembre novembro ноября ноябрь noviembre",
    " december décembre decembre dezember dicembre dezembro декабря декабрь desember diciembre",
};

/* Those that RFC 822 defines, then those with one meaning. IST, BST and AST have several. */
static const struct {
    const char *name;
    int minutes;
} zones[] = {
    { "Z", 0 },       { "UT", 0 },      { "UTC", 0 },    { "GMT", 0 },    { "EST", -300 },
    { "EDT", -240 },  { "CST", -360 },  { "CDT", -300 }, { "MST", -420 }, { "MDT", -360 },
    { "PST", -480 },  { "PDT", -420 },  { "WET", 0 },    { "WEST", 60 },  { "CET", 60 },
    { "CEST", 120 },  { "MEZ", 60 },    { "MESZ", 120 }, { "EET", 120 },  { "EEST", 180 },
    { "MSK", 180 },   { "SAST", 120 },  { "HKT", 480 },  { "SGT", 480 },  { "JST", 540 },
    { "KST", 540 },   { "AWST", 480 },  { "ACST", 570 }, { "ACDT", 630 }, { "AEST", 600 },
    { "AEDT", 660 },  { "NZST", 720 },  { "NZDT", 780 }, { "HST", -600 }, { "BRT", -180 },
    { "AKST", -540 }, { "AKDT", -480 },
};

static void compile_forms(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        forms[i] = g_regex_new(patterns[i], G_REGEX_CASELESS, 0, NULL);
}

/* The text of a named group, or "" if it took no part in the match. */
static char *part(const GMatchInfo *match, const char *name)
{
    return g_match_info_fetch_named(match, name) ?: g_strdup("");
}

static int number(const GMatchInfo *match, const char *name)
{
    g_autofree char *digits = part(match, name);
    return (int)strtol(digits, NULL, 10);
}

/* The one month that has a name starting with `word`, or 0. */
static int month_named(const char *word)
{
    g_autofree char *lower = g_utf8_casefold(word, -1);
    g_autofree char *start = g_strconcat(" ", lower, NULL);
    int month = 0;

    for (int i = 0; i < 12; i++) {
        if (!strstr(month_names[i], start))
            continue;
        if (month)
            return 0;
        month = i + 1;
    }
    return month;
}

static int read_year(const GMatchInfo *match)
{
    g_autofree char *digits = part(match, "year");
    int year = number(match, "year");

    /* RFC 2822, section 4.3. */
    if (strlen(digits) == 2)
        return year + (year < 50 ? 2000 : 1900);
    return year;
}

static bool read_day(const GMatchInfo *match, int64_t *seconds)
{
    g_autofree char *month_text = part(match, "month");
    int year = read_year(match);
    int month = g_ascii_isdigit(*month_text) ? number(match, "month") : month_named(month_text);
    int day = number(match, "day");
    int first = number(match, "either_order");

    /* 25/12/2024 and 12/25/2024 have one reading each; 01/02/2024 has two. */
    if (first) {
        if (first != month && MAX(first, month) <= 12)
            return false;
        day = MAX(first, month);
        month = MIN(first, month);
    }
    if (year < FIRST_YEAR || year > LAST_YEAR || !g_date_valid_dmy(day, month, year))
        return false;

    g_autoptr(GDateTime) midnight = g_date_time_new_utc(year, month, day, 0, 0, 0);
    *seconds = g_date_time_to_unix(midnight);
    return true;
}

static bool read_clock(const GMatchInfo *match, int *seconds)
{
    g_autofree char *half = part(match, "half");
    int hour = number(match, "hour");
    int minute = number(match, "minute");
    int second = number(match, "second");

    if (hour > 23 || minute > 59 || second > 60)
        return false;
    if (g_ascii_tolower(*half) == 'p')
        hour = hour % 12 + 12;
    else if (*half && hour > 12)
        return false;
    else if (*half)
        hour %= 12;
    *seconds = (hour * 60 + minute) * 60 + second;
    return true;
}

static bool zone_named(const char *name, int *minutes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        if (g_ascii_strcasecmp(name, zones[i].name) == 0) {
            *minutes = zones[i].minutes;
            return true;
        }
    }
    return false;
}

static bool read_zone(const GMatchInfo *match, int *minutes)
{
    g_autofree char *name = part(match, "zone");
    g_autofree char *sign = part(match, "sign");
    int hour = number(match, "zone_hour");
    int minute = number(match, "zone_minute");
    int offset = (hour * 60 + minute) * (*sign == '-' ? -1 : 1);

    if (!zone_named(*name ? name : "UTC", minutes) || hour > 14 || minute > 59)
        return false;
    if (!*sign)
        return true;
    /* "GMT+2" counts from GMT and "EST -0500" repeats itself, but "EST+2" could mean anything. */
    if (*minutes != 0 && *minutes != offset)
        return false;
    *minutes = offset;
    return true;
}

static bool read_instant(const GMatchInfo *match, int64_t *us)
{
    int64_t day = 0;
    int clock = 0;
    int zone_minutes = 0;
    if (!read_day(match, &day) || !read_clock(match, &clock) || !read_zone(match, &zone_minutes))
        return false;

    g_autofree char *fraction = part(match, "fraction");
    char micros[] = "000000";
    for (size_t i = 0; fraction[i]; i++)
        micros[i] = fraction[i];
    *us = (day + clock - zone_minutes * 60) * G_USEC_PER_SEC + strtol(micros, NULL, 10);
    return true;
}

bool feed_date_parse(const char *text, int64_t *us)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_forms);

    if (strlen(text) > MAX_DATE_BYTES)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(forms[i], text, 0, &match))
            return read_instant(match, us);
    }
    return false;
}
