/* firebreak: finds the subcommand, parses its options, and runs it. */
#include "server/cli/cli.h"

#include "common/base/store_files.h"
#include "common/base/util.h"
#include "server/base/text.h"

#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum common_option { CONFIG, SET, WORLD, ARCHETYPES, STATE, HELP, COMMON_OPTIONS };

static const struct cli_option common_options[COMMON_OPTIONS + 1] = {
    [CONFIG] = {"config", "FILE",
                "read this config file (default: " DEFAULT_CONFIG_FILE ", if there is one)"},
    [SET] = {"set", "KEY=VALUE", "override one key, as in --set swap.timeout=10s"},
    [WORLD] = {"world", "DIR", "the same as --set world.path=DIR"},
    [ARCHETYPES] = {"archetypes", "PATH", "the same as --set world.archetypes=PATH"},
    [STATE] = {"state", "DIR", "the same as --set state=DIR"},
    [HELP] = {"help", NULL, "show this help"},
};

/* The options that can also be given as a dash and their first letter. */
static const char *const abbreviated[] = {"config", "output"};

/* The name that `word` spells or abbreviates, with any `=value` still on it. */
static const char *option_name(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(abbreviated); i++)
        if (word[1] == abbreviated[i][0] && word[2] == '\0')
            return abbreviated[i];
    return word + 1 + (word[1] == '-');
}

static void print_options(const struct cli_option *options)
{
    for (const struct cli_option *option = options; option && option->name; option++) {
        char usage[64];
        const char letter[] = {'-', option->name[0], '\0'};
        bool has_letter = strcmp(option_name(letter), option->name) == 0;
        snprintf(usage, sizeof usage, "%s%s--%s %s", has_letter ? letter : "",
                 has_letter ? ", " : "", option->name, option->argument ? option->argument : "");
        if (option->help)
            printf("  %-20s %s\n", usage, option->help);
    }
}

static void print_help(const struct subcommand *subcommand)
{
    printf("Usage: firebreak %s [OPTION]...%s%s\n\n%s\n\nOptions:\n", subcommand->name,
           *subcommand->operands ? " " : "", subcommand->operands, subcommand->description);
    print_options(subcommand->options);
    print_options(common_options);
    puts("\nExit status: 0 fine, 1 failed or errors found, 2 bad usage or config.");
}

static const struct cli_option *find_option(const struct cli_option *options, const char *name,
                                            struct suggestion *suggestion)
{
    for (const struct cli_option *option = options; option && option->name; option++) {
        if (strcmp(option->name, name) == 0)
            return option;
        if (suggestion && option->help)
            fbi_suggestion_consider(suggestion, option->name);
    }
    return NULL;
}

static bool take_common(struct invocation *invocation, enum common_option option, const char *value,
                        struct fb_error *error)
{
    static const struct config_override overrides[] = {
        [SET] = {"--set", NULL, NULL},
        [WORLD] = {"--world", "world.path", NULL},
        [ARCHETYPES] = {"--archetypes", "world.archetypes", NULL},
        [STATE] = {"--state", "state", NULL}};
    struct config_source *source = &invocation->source;
    if (option == CONFIG) {
        source->file = value;
        return true;
    }
    if (source->override_count == COUNT_OF(source->overrides))
        return fb_fail(error, FB_INVALID, "too many overrides; put them in a config file");
    source->overrides[source->override_count] = overrides[option];
    source->overrides[source->override_count++].text = value;
    return true;
}

/* Takes the option at `argv[*at]`, and its value: `--name value`, `--name=value` or `-c value`. */
static bool take_option(struct invocation *invocation, char **argv, int *at, struct fb_error *error)
{
    const char *word = argv[*at], *equals = strchr(word, '=');
    char name[64];
    snprintf(name, sizeof name, "%s", option_name(word));
    name[strcspn(name, "=")] = '\0';

    struct suggestion suggestion = {.wanted = name};
    const struct cli_option *own = find_option(invocation->subcommand->options, name, &suggestion);
    const struct cli_option *option = own ? own : find_option(common_options, name, &suggestion);
    bool lacks_a_dash = option_name(word) == word + 1;
    if (!option || lacks_a_dash)
        return fb_fail(error, FB_INVALID, "unknown option `%s`; did you mean `--%s`?", word,
                       option ? option->name : suggestion.best);
    const char *value = equals ? equals + 1 : option->argument ? argv[++*at] : "";
    if (!value || (equals && !option->argument))
        return fb_fail(error, FB_INVALID, "`--%s` takes %s", name,
                       option->argument ? option->argument : "no value");
    if (!own)
        return take_common(invocation, (enum common_option)(option - common_options), value, error);

    size_t index = (size_t)(own - invocation->subcommand->options);
    if (invocation->given[index].count == CLI_MAX_REPEATS)
        return fb_fail(error, FB_INVALID, "`--%s` is given too many times", name);
    invocation->given[index].values[invocation->given[index].count++] = value;
    return true;
}

static bool is_option(const struct subcommand *subcommand, const char *word, bool follows_operand)
{
    bool may_be_text = subcommand->is_for_server && follows_operand;
    return word[0] == '-' && word[1] && (!may_be_text || word[1] == '-' || strcmp(word, "-c") == 0);
}

static bool parse(struct invocation *invocation, int argc, char **argv, struct fb_error *error)
{
    const struct subcommand *subcommand = invocation->subcommand;
    bool options_ended = false;
    for (int at = 0; at < argc; at++) {
        if (!options_ended && strcmp(argv[at], "--") == 0)
            options_ended = true;
        else if (options_ended || !is_option(subcommand, argv[at], invocation->operand_count > 0))
            invocation->operands[invocation->operand_count++] = argv[at];
        else if (!take_option(invocation, argv, &at, error))
            return false;
    }
    if (invocation->operand_count < subcommand->least_operands)
        return fb_fail(error, FB_INVALID, "`%s` needs %s; see --help", subcommand->name,
                       subcommand->operands);
    if (invocation->operand_count > subcommand->most_operands)
        return fb_fail(error, FB_INVALID, "unexpected argument `%s`; see --help",
                       invocation->operands[subcommand->most_operands]);
    return true;
}

/* The option's value, or NULL if it was not given or the subcommand has no such option. */
static const char *text_if_any(const struct invocation *invocation, const char *option)
{
    return find_option(invocation->subcommand->options, option, NULL) ? cli_text(invocation, option)
                                                                      : NULL;
}

static bool check_outputs(const struct invocation *invocation, struct fb_error *error)
{
    static const char *const outputs[] = {"record", "trace", "csv", "output"};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        const char *path = text_if_any(invocation, outputs[i]);
        struct stat file;
        if (!path || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
            continue;
        bool is_input = leads_to_file(invocation->source.file, &file) ||
                        leads_to_file(text_if_any(invocation, "against"), &file) ||
                        leads_to_file(text_if_any(invocation, "baseline"), &file) ||
                        leads_to_file(text_if_any(invocation, "replay"), &file);
        for (size_t n = 0; n < invocation->operand_count; n++)
            is_input |= leads_to_file(invocation->operands[n], &file);
        if (is_input)
            return fb_fail(error, FB_INVALID,
                           "--%s %s: this command reads that file, so it is left alone", outputs[i],
                           path);
    }
    return true;
}

/* A mistake in the config file must not cut an operator off from a server that is running. */
static bool load_config(struct invocation *invocation, struct fb_error *error)
{
    struct config_source *source = &invocation->source;
    for (size_t i = 0; invocation->subcommand->is_for_server && i < source->override_count; i++)
        if (source->overrides[i].key && strcmp(source->overrides[i].key, "state") == 0)
            source->file = "/dev/null";
    source->recalls_world =
        invocation->subcommand != &serve_command && invocation->subcommand != &play_command;
    return config_load(&invocation->config, source, error);
}

/* Parses the arguments that follow the subcommand's name, loads the config, and runs it. */
static enum exit_status run_subcommand(const struct subcommand *subcommand, int argc, char **argv)
{
    for (int at = 0; at < argc && strcmp(argv[at], "--") != 0; at++) {
        if (strcmp(argv[at], "--help") == 0 ||
            (strcmp(argv[at], "-h") == 0 && is_option(subcommand, "-h", at > 0))) {
            print_help(subcommand);
            return EXIT_FINE;
        }
    }

    struct fb_error error;
    struct invocation invocation = {.subcommand = subcommand};
    invocation.operands = calloc((size_t)argc + 1, sizeof(char *));
    bool ready = invocation.operands
                     ? parse(&invocation, argc, argv, &error) && load_config(&invocation, &error) &&
                           check_outputs(&invocation, &error)
                     : fb_fail_memory(&error);
    enum exit_status status = ready ? subcommand->run(&invocation) : cli_fail(&error);
    free(invocation.operands);
    return status;
}

size_t cli_values(const struct invocation *invocation, const char *option,
                  const char *const **values)
{
    const struct cli_option *options = invocation->subcommand->options;
    const struct cli_option *found = find_option(options, option, NULL);
    assert(found);
    *values = invocation->given[found - options].values;
    return invocation->given[found - options].count;
}

bool cli_flag(const struct invocation *invocation, const char *option)
{
    const char *const *values;
    return cli_values(invocation, option, &values) > 0;
}

const char *cli_text(const struct invocation *invocation, const char *option)
{
    const char *const *values;
    size_t count = cli_values(invocation, option, &values);
    return count > 0 ? values[count - 1] : NULL;
}

bool cli_number(const struct invocation *invocation, const char *option, long least, long most,
                long *number, struct fb_error *error)
{
    const char *text = cli_text(invocation, option);
    return !text || text_to_long(text, least, most, number) ||
           fb_fail(error, FB_INVALID, "--%s %s: expected a whole number from %ld to %ld", option,
                   text, least, most);
}

void cli_print_safe(FILE *stream, const char *format, ...)
{
    struct fb_buffer raw = {0}, safe = {0};
    va_list arguments;
    va_start(arguments, format);
    fb_buffer_vprintf(&raw, format, arguments);
    va_end(arguments);
    text_append_safe(&safe, fb_buffer_text(&raw), " ");
    fprintf(stream, "%s\n", fb_buffer_text(&safe));
    fb_buffer_free(&raw);
    fb_buffer_free(&safe);
}

enum exit_status cli_fail(const struct fb_error *error)
{
    cli_print_safe(stderr, "firebreak: %s", error->message);
    return error->status == FB_INVALID ? EXIT_USAGE : EXIT_FAILED;
}

void cli_warn(void *context UNUSED, const struct fb_warning *warning)
{
    if (warning->line > 0)
        cli_print_safe(stderr, "%s:%u: warning: %s", warning->file, warning->line,
                       warning->message);
    else
        cli_print_safe(stderr, "%s: warning: %s", warning->file, warning->message);
}

void cli_note_warning(void *has_warnings, const struct fb_warning *warning UNUSED)
{
    *(bool *)has_warnings = true;
}

const char *cli_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static const struct subcommand *const subcommands[] = {
    &play_command,
    &serve_command,
    &ctl_command,
    &check_command,
    &cat_command,
    &compile_command,
    &store_plan_command,
    &store_move_command,
    &store_aside_command,
    &store_give_command,
    &store_verify_command,
    &store_backup_command,
    &store_restore_command,
    &store_recover_command,
    &import_command,
    &bench_load_command,
    &bench_storm_command,
    &bench_walk_command,
    &bench_bystander_command,
    &bench_rss_command,
    &bench_levels_command,
    &bench_alloc_command,
    &bench_host_command,
    &bench_replay_command,
    &bench_compare_command,
    &bench_report_command,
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
            return run_subcommand(subcommands[i], argc - last - 1, argv + last + 1);
        fbi_suggestion_consider(&suggestion, subcommands[i]->name);
    }
    if (name[0] == '-')
        cli_print_safe(stderr, "firebreak: the command comes before `%s`; see --help", name);
    else
        cli_print_safe(stderr, "firebreak: unknown command `%s`; did you mean `%s`?", name,
                       suggestion.best);
    return EXIT_USAGE;
}

/* If a standard descriptor is closed, the next file that is opened gets its number. The log would
 * then be written into that file, and libuv would abort on closing it. So /dev/null takes the
 * number, read-only so that writes still fail. */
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
