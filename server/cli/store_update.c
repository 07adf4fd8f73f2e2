/* firebreak store plan, aside, move and give */
#include "server/cli/cli.h"

#include <firebreak/lifetime.h>
#include <firebreak/update.h>

#include "common/base/util.h"
#include "server/base/text.h"
#include "server/view/things.h"

#include <string.h>

/* What has been printed, for the last line. */
struct tally {
    bool lists_aside; /* All that is aside, and not what an update changes. */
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

static void print_finding(void *context, const struct fb_warning *finding)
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

/* One run of one of the commands. */
struct work {
    const struct invocation *invocation;
    const struct config *present; /* The config until the update, or NULL. */
    long x, y;
    struct tally tally;
    struct fb_update_options options;
    struct fb_error error;
};

/* `act` prints its own success. `outcome` begins the message of a failure. */
static enum exit_status run(struct work *work, bool (*act)(struct work *work), const char *outcome)
{
    const struct config *config = &work->invocation->config;
    cli_prepare_for_store(config);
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
                                               .findings = {print_finding, &work->tally}};
    bool ok = act(work);
    fb_folder_close(folder);
    fb_folder_close(before);
    if (!ok)
        cli_print_safe(stderr, "firebreak: %s%s%s", outcome, work->error.message,
                       work->error.status == FB_BUSY ? "; stop it first" : "");
    return ok ? EXIT_FINE : EXIT_FAILED;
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
    /* The default state folder can depend on the world, and it is the present one's that counts. */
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
