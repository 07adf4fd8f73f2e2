/* firebreak import */
#include "server/cli/cli.h"

#include <firebreak/import.h>

#include "common/base/util.h"
#include "server/commands/login.h"
#include "server/commands/old_password.h"

#include <string.h>

static bool admit(void *context UNUSED, const struct fb_old_character *character,
                  struct fb_buffer *secret, struct fb_error *error)
{
    if (!login_is_character_name(character->name))
        return fb_fail(error, FB_INVALID,
                       "a name is a letter or a digit, then up to %d printable ASCII characters "
                       "other than : ; / ' and [, with no space at the end, and is not `guest` or "
                       "`The operator`; rename the folder and the file",
                       MAX_NAME - 1);

    /* An empty field must not open a character that its account guards. */
    const char *own = character->password, *account = character->account_password;
    if (own && !*own && account)
        own = NULL;
    if (!own && !account)
        return fb_fail(error, FB_INVALID, "it has no `password`, and no account lists it");
    if ((own && !old_password_add(secret, own)) || (account && !old_password_add(secret, account)))
        return fb_fail(error, FB_IO, "%s: libcrypt cannot hash its password", character->file);
    if ((own && !*own) || (account && !*account))
        cli_print_safe(stderr, "%s: the password is empty, so anyone can log in as %s",
                       character->file, character->name);
    return true;
}

static void print_finding(void *context, const struct fb_warning *finding)
{
    if (strcmp(finding->code, "not-taken") == 0)
        cli_print_safe(stdout, "%s: not taken: %s", finding->file, finding->message);
    else if (strcmp(finding->code, "bad-file") == 0)
        cli_print_safe(stderr, "%s", finding->message);
    else
        cli_warn(context, finding);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void print_census(const struct fb_import_census *census, const char *state)
{
    if (census->characters > 0)
        puts("characters' statistics and experience: not taken: Firebreak has none");
    cli_print_safe(stdout,
                   "imported %zu character%s, %zu private map%s, the unique items of %zu map%s and "
                   "%zu overlay%s into %s",
                   census->characters, plural(census->characters), census->private_maps,
                   plural(census->private_maps), census->unique_items, plural(census->unique_items),
                   census->overlays, plural(census->overlays), state);
    if (census->taken_before > 0)
        printf("skipped %zu file%s already imported\n", census->taken_before,
               plural(census->taken_before));
}

static enum exit_status import(struct invocation *invocation)
{
    const struct config *config = &invocation->config;
    cli_prepare_for_store(config);
    struct fb_error error;
    struct fb_folder *folder = config_open_folder(config, NULL, &error);
    if (!folder)
        return cli_fail(&error);
    struct fb_import_options options = {.from = invocation->operands[0],
                                        .folder = folder,
                                        .state = config->state,
                                        .admit = admit,
                                        .findings = {print_finding, NULL}};
    struct fb_import_census census;
    bool ok = fb_import(&options, &census, &error);
    fb_folder_close(folder);
    if (!ok) {
        cli_print_safe(stderr, "firebreak: nothing was imported: %s%s", error.message,
                       error.status == FB_BUSY ? "; stop it first" : "");
        return EXIT_FAILED;
    }
    print_census(&census, config->state);
    return EXIT_FINE;
}

const struct subcommand import_command = {
    .name = "import",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "take over the players and hoards of a Crossfire server",
    .description =
        "Reads DIR, a Crossfire server's local data folder, into the store: characters with their\n"
        "belongings and passwords, apartments, unique items and overlays. Both servers must be\n"
        "stopped, and the world must be the one that Crossfire ran. DIR is only read. If any file\n"
        "is bad, nothing is imported. No file is ever taken twice, and what is left out is listed.",
    .run = import,
};
