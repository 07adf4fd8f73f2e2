/* Runs every suite. Check's own variables apply: CK_RUN_SUITE=model picks one suite, and CK_FORK=no
 * keeps it in this process for a debugger. */
#include "test/unit/support.h"

#include <stdio.h>
#include <stdlib.h>

const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
    return "halt_on_error=1";
}

/* test/e2e/support/tsan.supp says why. */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return "race:libjemalloc.so\nrace:libmimalloc.so\nrace:libtcmalloc_minimal.so\n";
}

int main(void)
{
    if (!scratch_create()) {
        perror("cannot make a temporary folder");
        return EXIT_FAILURE;
    }
    faulty_disk_install();

    SRunner *runner = srunner_create(NULL);
#define ADD_SUITE(name) srunner_add_suite(runner, name##_suite());
    SUITES(ADD_SUITE)

    /* jemalloc takes all its locks before a fork, and the child makes them afresh instead of
     * unlocking them. TSan then loses track of them, and sees races in memory that jemalloc has
     * passed between threads. So under TSan the tests share this process, and a race ends it. */
    if (is_under_tsan())
        srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_tagged(runner, NULL, NULL, NULL, is_under_tsan() ? SINGLE_THREADED : NULL, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    int passed = srunner_ntests_run(runner) - failed;
    srunner_free(runner);
    scratch_remove();

    printf("%d passed, %d failed\n", passed, failed);
    return passed > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
