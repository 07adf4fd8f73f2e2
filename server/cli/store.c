/* firebreak store verify, backup and restore */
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
    cli_prepare_for_store(&invocation->config);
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
    cli_prepare_for_store(&invocation->config);
    struct fb_error error;
    if (!fb_store_backup(invocation->config.state, invocation->operands[0], &error))
        return fail_on_store(&error);
    cli_print_safe(stdout, "backed up to %s", invocation->operands[0]);
    return EXIT_FINE;
}

static enum exit_status restore(struct invocation *invocation)
{
    cli_prepare_for_store(&invocation->config);
    const char *state = invocation->config.state, *file = invocation->operands[0];
    struct fb_error error;
    struct fb_store_restoration result;
    if (!fb_store_restore(state, file, &(struct fb_warning_sink){print_finding, NULL}, &result,
                          &error)) {
        cli_print_safe(stderr, "firebreak: nothing was restored: %s%s", error.message,
                       error.status == FB_BUSY ? "; stop it first" : "");
        return EXIT_FAILED;
    }
    cli_print_safe(stdout, "restored %zu squares of %zu maps, and %zu players, to %s",
                   result.census.squares, result.census.maps, result.census.players, state);
    if (*result.kept)
        cli_print_safe(stdout, "the store that was there is kept as %s", result.kept);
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
        "but no other file. A backup that fails or is interrupted leaves FILE as it was.",
    .run = backup,
};

const struct subcommand store_restore_command = {
    .name = "store restore",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "replace the store with a backup",
    .description =
        "Verifies the backup FILE, and makes a copy of it the store. The server must be stopped.\n"
        "The old store is kept beside it as firebreak.db.replaced-N. If root runs this, the new\n"
        "store belongs to the owner of the state folder.",
    .run = restore,
};
