/* firebreak: finds the subcommand and runs it. */
#include "server/cli/cli.h"

#include "common/base/util.h"
#include "server/base/text.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const struct subcommand *const subcommands[] = {
    &play_command,          &serve_command,         &check_command,
    &cat_command,           &compile_command,       &store_plan_command,
    &store_move_command,    &store_aside_command,   &store_give_command,
    &store_verify_command,  &store_backup_command,  &store_restore_command,
    &store_recover_command, &import_command,        &bench_load_command,
    &bench_storm_command,   &bench_walk_command,    &bench_bystander_command,
    &bench_rss_command,     &bench_levels_command,  &bench_alloc_command,
    &bench_host_command,    &bench_compare_command, &bench_report_command,
};

/* Lists the subcommands whose names begin with `prefix`. */
static void print_usage(FILE *stream, const char *prefix)
{
    fputs("Usage: firebreak COMMAND [OPTION]...\n\n", stream);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (strncmp(subcommands[i]->name, prefix, strlen(prefix)) == 0)
            fprintf(stream, "  %-14s %s\n", subcommands[i]->name, subcommands[i]->summary);
    fputs("\n`firebreak COMMAND --help` tells more.\n", stream);
}

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

/* Whether `word` only begins the names of subcommands, as `bench` does. */
static bool is_group(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (strncmp(subcommands[i]->name, word, strlen(word)) == 0 &&
            subcommands[i]->name[strlen(word)] == ' ')
            return true;
    return false;
}

static enum exit_status dispatch(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--version") == 0) {
        puts("firebreak " PACKAGE_VERSION);
        return EXIT_FINE;
    }
    const char *group = argc > 1 && is_group(argv[1]) ? argv[1] : "";
    int last = *group ? 2 : 1;
    if (argc <= last || is_help(argv[last])) {
        print_usage(argc <= last ? stderr : stdout, group);
        return argc <= last ? EXIT_USAGE : EXIT_FINE;
    }

    char name[128];
    snprintf(name, sizeof name, "%s%s%s", group, *group ? " " : "", argv[last]);
    struct suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        if (strcmp(subcommands[i]->name, name) == 0)
            return cli_run(subcommands[i], argc - last - 1, argv + last + 1);
        fbi_suggestion_consider(&suggestion, subcommands[i]->name);
    }
    if (name[0] == '-')
        cli_print_safe(stderr, "firebreak: the command comes before `%s`; see --help", name);
    else
        cli_print_safe(stderr, "firebreak: unknown command `%s`; did you mean `%s`?", name,
                       suggestion.best);
    return EXIT_USAGE;
}

/* A closed standard descriptor would go to the next file that is opened: libuv aborts on closing
 * one, and the log would be written into it. Writes to the stand-in fail, as they would have. */
static bool fill_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != descriptor)
            return false;
    return true;
}

int main(int argc, char **argv)
{
    if (!fill_standard_descriptors()) {
        perror("firebreak: /dev/null");
        return EXIT_FAILED;
    }
    enum exit_status status = dispatch(argc, argv);

    /* Output that was lost, to a full disk say, must not pass for success. */
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("firebreak: standard output");
        return EXIT_FAILED;
    }
    return (int)status;
}
