/* firebreak store and import: the subcommands that work on a store without a server. */
#include "server/cli/cli.h"

#include <firebreak/import.h>
#include <firebreak/lifetime.h>
#include <firebreak/player.h>
#include <firebreak/store.h>
#include <firebreak/update.h>

#include "common/base/util.h"
#include "server/base/text.h"
#include "server/commands/login.h"
#include "server/commands/password.h"
#include "server/view/things.h"

#include <signal.h>
#include <string.h>

/* Each subcommand calls this first. */
static void prepare(const struct config *config)
{
    /* A write past the limit on a file's size then fails with an error, and kills nothing. */
    signal(SIGXFSZ, SIG_IGN);

    if (cli_may_mean_service(config))
        cli_print_safe(stderr, "firebreak: using %s; for the service, add --state " SERVICE_STATE,
                       config->state);
}

/* Prints the error after `outcome`. A bad store must not get the exit status of bad usage or a bad
 * config, as it could from cli_fail(). */
static enum exit_status refuse(const char *outcome, const struct fb_error *error)
{
    cli_print_safe(stderr, "firebreak: %s%s%s", outcome, error->message,
                   error->status == FB_BUSY ? "; stop it first" : "");
    return EXIT_FAILED;
}

/* firebreak store verify, backup and restore */

/* Like refuse(), for the subcommands that need no server to stop. */
static enum exit_status fail_on_store(const struct fb_error *error)
{
    cli_fail(error);
    return EXIT_FAILED;
}

static void print_damage(void *context UNUSED, const struct fb_warning *finding)
{
    cli_print_safe(stdout, "%s%s%s", finding->file, *finding->file ? ": " : "", finding->message);
}

struct census_text {
    char text[128];
};

static struct census_text describe_census(const struct fb_store_census *census)
{
    struct census_text result;
    snprintf(result.text, sizeof result.text, "%zu square%s of %zu map%s, and %zu player%s",
             census->squares, cli_plural(census->squares), census->maps, cli_plural(census->maps),
             census->players, cli_plural(census->players));
    return result;
}

static enum exit_status verify(struct invocation *invocation)
{
    prepare(&invocation->config);
    struct fb_error error;
    struct fb_folder *folder = config_open_folder(&invocation->config, NULL, &error);
    if (!folder)
        return cli_fail(&error);
    struct fb_store_census census;
    bool ok = fb_store_verify(invocation->config.state, folder,
                              &(struct fb_warning_sink){print_damage, NULL}, &census, &error);
    fb_folder_close(folder);
    if (!ok)
        return fail_on_store(&error);

    printf("%s: %zu damaged, %zu set aside earlier, %zu whose map is gone\n",
           describe_census(&census).text, census.damaged, census.set_aside, census.orphaned);
    return census.damaged > 0 ? EXIT_FAILED : EXIT_FINE;
}

static enum exit_status backup(struct invocation *invocation)
{
    prepare(&invocation->config);
    struct fb_error error;
    if (!fb_store_backup(invocation->config.state, invocation->operands[0], &error))
        return fail_on_store(&error);
    cli_print_safe(stdout, "backed up to %s", invocation->operands[0]);
    return EXIT_FINE;
}

static enum exit_status restore(struct invocation *invocation)
{
    prepare(&invocation->config);
    const char *state = invocation->config.state, *file = invocation->operands[0];
    struct fb_error error;
    struct fb_store_restoration result;
    if (!fb_store_restore(state, file, &(struct fb_warning_sink){print_damage, NULL}, &result,
                          &error))
        return refuse("nothing was restored: ", &error);
    cli_print_safe(stdout, "restored %s, to %s", describe_census(&result.census).text, state);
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

/* firebreak store recover */

static bool ask_for_password(char hash[PASSWORD_HASH_SIZE], struct fb_error *error)
{
    char password[PASSWORD_SIZE];
    bool ok = cli_read_new_password(password, error) &&
              (sodium_init() >= 0 || fb_fail(error, FB_IO, "libsodium cannot start")) &&
              (password_hash(password, hash) == PASSWORD_OK || fb_fail_memory(error));
    sodium_memzero(password, sizeof password);
    return ok;
}

static bool check_name(const char *name, struct fb_error *error)
{
    return login_is_character_name(name) || strcmp(name, OPERATOR_NAME) == 0 ||
           fb_fail(error, FB_INVALID, "nobody could log in as `%s`; give another name with --as",
                   name);
}

static void print_recovery(const struct fb_recovery *result, bool has_new_password)
{
    if (result->outcome == FB_RECOVERED_RECORD)
        cli_print_safe(stdout, "recovered %s with %zu object%s", result->name, result->objects,
                       cli_plural(result->objects));
    else if (result->outcome == FB_RECOVERED_NAME)
        cli_print_safe(stdout, "recovered %s with no objects, because no record was left",
                       result->name);
    else
        cli_print_safe(stdout, "%s is not damaged, so there is nothing to recover", result->name);
    if (result->unreadable_bytes > 0)
        printf("%zu byte%s cannot be read, and %s in the table `damaged`\n",
               result->unreadable_bytes, cli_plural(result->unreadable_bytes),
               result->unreadable_bytes == 1 ? "stays" : "stay");
    if (result->outcome == FB_RECOVERED_RECORD)
        puts("damage can remove or alter an object without a trace, so have its player check");
    if (has_new_password)
        puts("the new password is set");
    else if (result->outcome == FB_RECOVERED_RECORD)
        cli_print_safe(
            stdout,
            "if the old password no longer works, run `firebreak store recover --password '%s'`",
            result->name);
}

static enum exit_status recover(struct invocation *invocation)
{
    prepare(&invocation->config);
    char hash[PASSWORD_HASH_SIZE];
    struct fb_recovery_options options = {.state = invocation->config.state,
                                          .name = invocation->operands[0],
                                          .new_name = cli_text(invocation, "as"),
                                          .secret = cli_flag(invocation, "password") ? hash : NULL,
                                          .warnings = {cli_warn, NULL}};
    struct fb_error error;
    if (!check_name(options.new_name ? options.new_name : options.name, &error) ||
        (options.secret && !ask_for_password(hash, &error)))
        return cli_fail(&error);
    struct fb_folder *folder = config_open_folder(&invocation->config, NULL, &error);
    if (!folder)
        return cli_fail(&error);
    options.folder = folder;
    struct fb_recovery result;
    bool ok = fb_store_recover_player(&options, &result, &error);
    fb_folder_close(folder);
    if (!ok && error.status == FB_INVALID) {
        cli_print_safe(stderr,
                       "firebreak: nothing was recovered: %s; see --password and --as in --help",
                       error.message);
        return EXIT_FAILED;
    }
    if (!ok)
        return refuse("nothing was recovered: ", &error);
    print_recovery(&result, options.secret != NULL);
    return EXIT_FINE;
}

const struct subcommand store_recover_command = {
    .name = "store recover",
    .operands = "NAME",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "bring back a character whose record is damaged or lost",
    .description =
        "Brings back the character NAME with its private maps, and with every object that can\n"
        "still be read. Until then nobody can use the name. The server must be stopped.\n"
        "Nothing is ever recovered twice. If NAME is not damaged, only --password has any effect.",
    .options =
        (const struct cli_option[]){
            {"password", NULL, "set a new password, from the terminal or a line of standard input"},
            {"as", "NEW", "name it NEW, if NAME is garbled or another character has it now"},
            {0},
        },
    .run = recover,
};

/* firebreak store plan, aside, move and give */

/* Counts of what was listed, for the closing summary. */
struct tally {
    bool lists_aside; /* List what is set aside, and not what an update would change. */
    size_t things[FB_FATE_RETURNS + 1];
    size_t edited, gone, broken, guessed;
};

/* A private copy's path is followed by its owner's name. */
static void append_map(struct fb_buffer *out, const char *path)
{
    char owner[FB_MAX_PATH];
    fb_buffer_puts(out, path);
    if (fb_path_split_private(path, owner))
        fb_buffer_printf(out, " (%s's)", owner);
}

static void append_thing(struct fb_buffer *out, const struct fb_object *thing)
{
    thing_append_name(out, thing);
    if (!thing->inventory || !thing_is_container(thing))
        return;
    for (const struct fb_object *each = thing->inventory; each; each = each->below) {
        fb_buffer_puts(out, each == thing->inventory ? " (" : ", ");
        append_thing(out, each);
    }
    fb_buffer_puts(out, ")");
}

static void print_displaced(void *context, const struct fb_displaced *displaced)
{
    static const char *const verbs[] = {[FB_FATE_MOVES] = "would move to",
                                        [FB_FATE_SPILLS] = "would fall out of its container at",
                                        [FB_FATE_GOES_ASIDE] = "would be set aside",
                                        [FB_FATE_RETURNS] = "would return to"};
    struct tally *tally = context;
    bool has_place =
        displaced->fate != FB_FATE_GOES_ASIDE && displaced->fate != FB_FATE_STAYS_ASIDE;
    if (tally->lists_aside ? has_place : displaced->fate == FB_FATE_STAYS_ASIDE)
        return;
    struct fb_buffer line = {0};
    append_map(&line, displaced->map);
    fb_buffer_printf(&line, " %d,%d: ", displaced->x, displaced->y);
    append_thing(&line, displaced->thing);
    if (!tally->lists_aside)
        fb_buffer_printf(&line, ": %s", verbs[displaced->fate]);
    if (has_place)
        fb_buffer_printf(&line, " %d,%d", displaced->to_x, displaced->to_y);
    cli_print_safe(stdout, "%s", fb_buffer_text(&line));
    fb_buffer_free(&line);
    tally->things[displaced->fate]++;
}

static void print_map_finding(void *context, const struct fb_warning *finding)
{
    struct tally *tally = context;
    tally->edited += strcmp(finding->code, "map-edited") == 0;
    tally->gone += strcmp(finding->code, "map-gone") == 0;
    tally->broken += strcmp(finding->code, "map-broken") == 0;
    tally->guessed += strcmp(finding->code, "no-bases") == 0;
    if (tally->lists_aside && strcmp(finding->code, "map-broken") != 0 &&
        strcmp(finding->code, "damaged-row") != 0)
        return;
    struct fb_buffer subject = {0};
    append_map(&subject, finding->file);
    if (strcmp(finding->code, "map-renamed") == 0)
        cli_print_safe(stdout, "%s seems to be renamed; if so, run: firebreak store move %s %s",
                       finding->file, finding->file, finding->message);
    else
        cli_print_safe(stdout, "%s%s%s", fb_buffer_text(&subject), *finding->file ? ": " : "",
                       finding->message);
    fb_buffer_free(&subject);
}

/* The state of one `store plan`, `aside`, `move` or `give`. */
struct work {
    const struct invocation *invocation;
    const struct config *present; /* The config from before the update, or NULL. */
    long x, y;
    struct tally tally;
    struct fb_update_options options;
    struct fb_error error;
};

/* `act` prints its own success. `outcome` begins the message of a failure. */
static enum exit_status run(struct work *work, bool (*act)(struct work *work), const char *outcome)
{
    const struct config *config = &work->invocation->config;
    prepare(config);
    struct fb_folder *folder = config_open_folder(config, NULL, &work->error);
    if (!folder)
        return cli_fail(&work->error);
    struct fb_folder *before =
        work->present ? config_open_folder(work->present, NULL, &work->error) : NULL;
    work->options = (struct fb_update_options){.state = config->state,
                                               .folder = folder,
                                               .before = before,
                                               .visit = print_displaced,
                                               .context = &work->tally,
                                               .findings = {print_map_finding, &work->tally}};
    bool ok = act(work);
    fb_folder_close(folder);
    fb_folder_close(before);
    return ok ? EXIT_FINE : refuse(outcome, &work->error);
}

/* The config as it is without `--world` and `--archetypes`, which name the new world. */
static bool load_present_config(const struct invocation *invocation, struct config *present)
{
    struct config_source source = invocation->source;
    source.override_count = 0;
    for (size_t i = 0; i < invocation->source.override_count; i++) {
        const struct config_override *each = &invocation->source.overrides[i];
        if (!each->key || strncmp(each->key, "world.", strlen("world.")) != 0)
            source.overrides[source.override_count++] = *each;
    }
    return source.override_count < invocation->source.override_count &&
           config_load(present, &source, &(struct fb_error){0});
}

static bool print_plan(struct work *work)
{
    if (!fb_store_plan(&work->options, &work->error))
        return false;
    const struct tally *tally = &work->tally;
    if (tally->guessed > 0)
        puts("For an exact merge, first start the server once on the maps that were played on.");
    printf("played maps: %zu edited, %zu gone, %zu that do not load; things: %zu would move, "
           "%zu would be set aside, %zu would return\n",
           tally->edited, tally->gone, tally->broken,
           tally->things[FB_FATE_MOVES] + tally->things[FB_FATE_SPILLS],
           tally->things[FB_FATE_GOES_ASIDE], tally->things[FB_FATE_RETURNS]);
    return true;
}

static enum exit_status plan(struct invocation *invocation)
{
    /* The default state folder can depend on the world. The store is in the present world's. */
    struct config present;
    bool has_present = load_present_config(invocation, &present);
    if (has_present)
        memcpy(invocation->config.state, present.state, sizeof present.state);
    return run(&(struct work){.invocation = invocation, .present = has_present ? &present : NULL},
               print_plan, "");
}

static size_t count_aside(const struct tally *tally)
{
    return tally->things[FB_FATE_GOES_ASIDE] + tally->things[FB_FATE_STAYS_ASIDE];
}

static bool print_aside(struct work *work)
{
    return fb_store_plan(&work->options, &work->error) &&
           printf("things set aside: %zu\n", count_aside(&work->tally));
}

static enum exit_status list_aside(struct invocation *invocation)
{
    return run(&(struct work){.invocation = invocation, .tally.lists_aside = true}, print_aside,
               "");
}

static bool move_map(struct work *work)
{
    struct fb_move_census census;
    char **paths = work->invocation->operands;
    if (!fb_store_move(&work->options, paths[0], paths[1], &census, &work->error))
        return false;
    cli_print_safe(stdout, "moved from %s to %s: maps %zu, private copies %zu, characters %zu",
                   paths[0], paths[1], census.maps, census.private_maps, census.players);
    return true;
}

static enum exit_status move(struct invocation *invocation)
{
    return run(&(struct work){.invocation = invocation}, move_map, "nothing was moved: ");
}

static bool give_things(struct work *work)
{
    char **operands = work->invocation->operands;
    if (!fb_store_give(&work->options, operands[0], operands[1], (int)work->x, (int)work->y,
                       &work->error))
        return false;
    cli_print_safe(stdout, "things given to %s: %zu", operands[0], count_aside(&work->tally));
    return true;
}

static bool read_square(char *text, long *x, long *y)
{
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '\0';
    return comma && text_to_long(text, 0, INT16_MAX, x) && text_to_long(comma + 1, 0, INT16_MAX, y);
}

static enum exit_status give(struct invocation *invocation)
{
    struct work work = {.invocation = invocation, .x = -1, .tally.lists_aside = true};
    if (invocation->operand_count < 3 || read_square(invocation->operands[2], &work.x, &work.y))
        return run(&work, give_things, "nothing was given: ");
    fputs("firebreak: a square is two numbers with a comma, such as 3,4\n", stderr);
    return EXIT_USAGE;
}

const struct subcommand store_plan_command = {
    .name = "store plan",
    .operands = "",
    .summary = "say what an update of the maps would do to players' things",
    .description =
        "Name the new world with --world. For each map that has been played on, this says whether\n"
        "it is edited or gone there, and which things would move, be set aside or return. For a\n"
        "map that is gone it suggests a new name. It changes nothing, and is safe while a server\n"
        "runs.",
    .run = plan,
};

const struct subcommand store_aside_command = {
    .name = "store aside",
    .operands = "",
    .summary = "list the things that an edit has left without a place",
    .description =
        "Lists each thing that has no place that lasts on its map, or whose map is gone, with the\n"
        "map, its owner and the square. It changes nothing, and is safe while a server runs.",
    .run = list_aside,
};

const struct subcommand store_move_command = {
    .name = "store move",
    .operands = "OLD NEW",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "follow a map or a folder of maps that has been renamed",
    .description =
        "Gives all that is stored for the map path OLD, such as /houses/home, to the map NEW. Its\n"
        "private copies, and the characters on them, follow. The server must be stopped.",
    .run = move,
};

const struct subcommand store_give_command = {
    .name = "store give",
    .operands = "NAME MAP [X,Y]",
    .least_operands = 2,
    .most_operands = 3,
    .summary = "hand things that are set aside to a character",
    .description =
        "Puts the items that `store aside` lists for MAP, or for one square of it, in the pack of\n"
        "the character NAME. The server must be stopped.",
    .run = give,
};

/* firebreak import */

static bool admit(void *context UNUSED, const struct fb_old_character *character,
                  struct fb_buffer *secret, struct fb_error *error)
{
    if (!login_is_character_name(character->name))
        return fb_fail(error, FB_INVALID,
                       "a name is a letter or a digit, then up to %d printable ASCII characters "
                       "other than : ; / ' and [, with no space at the end, and is not `guest` or "
                       "`The operator`; rename the folder and the file",
                       MAX_NAME - 1);

    /* If the account has a password, an empty one on the character must not let anyone in. */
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

static void print_import_finding(void *context, const struct fb_warning *finding)
{
    if (strcmp(finding->code, "not-taken") == 0)
        cli_print_safe(stdout, "%s: not taken: %s", finding->file, finding->message);
    else if (strcmp(finding->code, "bad-file") == 0)
        cli_print_safe(stderr, "%s", finding->message);
    else
        cli_warn(context, finding);
}

static void print_census(const struct fb_import_census *census, const char *state)
{
    if (census->characters > 0)
        puts("characters' statistics and experience: not taken: Firebreak has none");
    cli_print_safe(stdout,
                   "imported %zu character%s, %zu private map%s, the unique items of %zu map%s and "
                   "%zu overlay%s into %s",
                   census->characters, cli_plural(census->characters), census->private_maps,
                   cli_plural(census->private_maps), census->unique_items,
                   cli_plural(census->unique_items), census->overlays, cli_plural(census->overlays),
                   state);
    if (census->taken_before > 0)
        printf("skipped %zu file%s already imported\n", census->taken_before,
               cli_plural(census->taken_before));
}

static enum exit_status import(struct invocation *invocation)
{
    const struct config *config = &invocation->config;
    prepare(config);
    struct fb_error error;
    struct fb_folder *folder = config_open_folder(config, NULL, &error);
    if (!folder)
        return cli_fail(&error);
    struct fb_import_options options = {.from = invocation->operands[0],
                                        .folder = folder,
                                        .state = config->state,
                                        .admit = admit,
                                        .findings = {print_import_finding, NULL}};
    struct fb_import_census census;
    bool ok = fb_import(&options, &census, &error);
    fb_folder_close(folder);
    if (!ok)
        return refuse("nothing was imported: ", &error);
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
