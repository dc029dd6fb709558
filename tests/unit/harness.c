#include "tests/unit/harness.h"

#include <stdlib.h>

void assert_error(GError **error, ErrorCode code, const char *text)
{
    const char *message = *error ? (*error)->message : "no error";

    ck_assert_msg(error_is(*error, code), "expected code %d and \"%s\", got %d: %s", code, text,
                  *error ? (*error)->code : -1, message);
    ck_assert_msg(strstr(message, text), "expected \"%s\" in: %s", text, message);
    g_clear_error(error);
}

int main(void)
{
    Suite *suite = suite_create("kochab");
    TCase *tests = tcase_create("unit");

    tcase_set_timeout(tests, 120);
    add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_set_tap(runner, "-");
    srunner_run_all(runner, CK_SILENT);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
