/* What every unit test includes first. Tests run in the project's root folder. */
#pragma once

#include <check.h>
#undef fail /* Check's deprecated macro; ours is in base/error.h */

#include "base/error.h"

/* Each test program defines this, and adds its tests with tcase_add_test(). */
void add_tests(TCase *tests);

/* Asserts that `call` succeeds, and shows the message in `error` if it does not. */
#define assert_ok(call, error)                                                                     \
    do {                                                                                           \
        bool succeeded_ = (call);                                                                  \
        ck_assert_msg(succeeded_, "%s: %s", #call, (error) ? (error)->message : "no error set");   \
    } while (0)

/* Asserts that `*error` has this code and that its message contains `text`; then clears it. */
void assert_error(GError **error, ErrorCode code, const char *text);
