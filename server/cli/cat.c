/* firebreak cat */
#include "server/cli/cli.h"

#include <firebreak/treasure.h>

#include "server/cli/map_operands.h"
#include "server/cli/offline_loader.h"

static struct fb_map *load_operand(const struct offline_loader *offline, char *operand,
                                   struct fb_error *error)
{
    struct map_operands chosen;
    bool ok = map_operands_read(&chosen, offline->folder, &operand, 1, error) &&
              (!chosen.has_folder || fb_fail(error, FB_IO, "%s is a folder, not a map", operand));
    struct fb_map *map = ok ? offline_loader_load(offline, chosen.maps.paths[0], error) : NULL;
    fb_map_list_free(&chosen.maps);
    return map;
}

/* A map stands with its treasure, but is published without. */
static bool open_loader(struct offline_loader *offline, const struct config *config,
                        struct fb_loader_options options, struct fb_error *error)
{
    if (!offline_loader_open(offline, config, options, false, error))
        return false;
    if (!options.state || !config->treasure)
        return true;
    if (!fb_folder_read_treasures(offline->folder, NULL, error))
        return false;
    fb_loader_roll_treasure(offline->loader);
    return true;
}

static enum exit_status cat(struct invocation *invocation)
{
    const struct config *config = &invocation->config;
    struct fb_loader_options options = {
        .state = config_is_overridden(config, "state") ? config->state : NULL,
        .reset_before = config->policy.reset ? fb_time_now().wall : 0,
        .warnings = {cli_warn, NULL},
    };
    struct offline_loader offline;
    struct fb_error error;
    struct fb_buffer text = {0};
    struct fb_map *map = open_loader(&offline, config, options, &error)
                             ? load_operand(&offline, invocation->operands[0], &error)
                             : NULL;
    if (map)
        fb_map_write(map, &text);
    bool ok = map && (!text.failed || fb_fail_memory(&error));
    if (ok)
        fwrite(text.data, 1, text.length, stdout);

    fb_buffer_free(&text);
    fb_map_free(map);
    offline_loader_close(&offline);
    return ok ? EXIT_FINE : cli_fail(&error);
}

const struct subcommand cat_command = {
    .name = "cat",
    .operands = "MAP",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "load a map, and write it back to standard output",
    .description =
        "Loads a map, such as /town, into objects and writes it back as a map file. With\n"
        "--state DIR it is written as it now stands, with its random treasure and what players\n"
        "have changed. That is safe while a server runs.",
    .run = cat,
};
