/* The dates in feeds. */
#include "tests/fuzz/fuzz.h"
#include "writer/feed/date.h"

bool fuzz_input(GBytes *input)
{
    g_autofree char *bytes = input_text(input);
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    int64_t us = 0;

    return feed_date_parse(text, &us);
}

void fuzz_seeds(GPtrArray *seeds)
{
    seed_texts(seeds, (const char *[]){ "Tue, 05 Mar 2024 14:07:09 +0100", "5 Mar 24 14:07 EDT",
                                        "2024-03-05T14:07:09.25Z", "20240305T140709Z",
                                        "March 5th, 2024 at 2:07 PM", "5. M\u00e4rz 2024",
                                        "25/03/2024", "2024\u5e743\u67085\u65e5", NULL });
}
