/* firebreak store verify, and firebreak store backup */
#include "server/cli/cli.h"

#include <firebreak/store.h>

#include "common/base/util.h"

/* A bad store must not get the exit status of bad usage or a bad config. */
static enum exit_status fail_on_store(const struct fb_error *error)
{
    cli_fail(error);
    return EXIT_FAILED;
}

static void print_finding(void *context UNUSED, const struct fb_warning *finding)
{
    cli_print_safe(stdout, "%s%s%s", finding->file, *finding->file ? ": " : "", finding->message);
}

static enum exit_status verify(struct invocation *invocation)
{
    struct fb_error error;
    struct fb_folder *folder = config_open_folder(&invocation->config, NULL, &error);
    if (!folder)
        return cli_fail(&error);
    struct fb_store_census census;
    bool ok = fb_store_verify(invocation->config.state, folder,
                              &(struct fb_warning_sink){print_finding, NULL}, &census, &error);
    fb_folder_close(folder);
    if (!ok)
        return fail_on_store(&error);

    printf("%zu squares of %zu maps, and %zu players: %zu damaged, %zu set aside earlier, %zu "
           "whose map is gone\n",
           census.squares, census.maps, census.players, census.damaged, census.set_aside,
           census.orphaned);
    return census.damaged > 0 ? EXIT_FAILED : EXIT_FINE;
}

static enum exit_status backup(struct invocation *invocation)
{
    struct fb_error error;
    if (!fb_store_backup(invocation->config.state, invocation->operands[0], &error))
        return fail_on_store(&error);
    cli_print_safe(stdout, "backed up to %s", invocation->operands[0]);
    return EXIT_FINE;
}

const struct subcommand store_verify_command = {
    .name = "store verify",
    .operands = "",
    .summary = "check the store, and list rows whose map is gone",
    .description =
        "Reads all of the store, and lists what is damaged, what has been set aside as damaged,\n"
        "and the squares whose map has no file any more. Only damage makes it exit with 1.\n"
        "It changes nothing, and is safe while a server runs.",
    .run = verify,
};

const struct subcommand store_backup_command = {
    .name = "store backup",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "copy the store, even while a server runs",
    .description =
        "Copies the store to FILE, as it stood at one checkpoint. It replaces an earlier backup,\n"
        "but no other file. To restore, copy FILE into an empty state folder as firebreak.db.",
    .run = backup,
};
