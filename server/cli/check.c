/* firebreak check */
#include "server/cli/cli.h"

#include "server/base/text.h"
#include "server/cli/findings.h"
#include "server/cli/links.h"
#include "server/cli/map_operands.h"
#include "server/cli/offline_loader.h"

#include <stdlib.h>
#include <string.h>

struct check {
    struct offline_loader offline;
    struct links *links; /* NULL for a census. */
    struct findings findings;
};

/* Counts the objects that the file lists, which leaves out tails. */
static void print_census(const struct fb_map *map)
{
    size_t top_level = 0, all = 0;
    for (int x = 0; x < map->width; x++) {
        for (int y = 0; y < map->height; y++) {
            for (const struct fb_object *object = fb_map_top(map, x, y); object;
                 object = object->below) {
                if (object->flags & FB_OBJECT_TAIL)
                    continue;
                top_level++;
                for (const struct fb_object *each = object; each;
                     each = fb_object_walk(object, each))
                    all++;
            }
        }
    }
    struct fb_buffer path = {0};
    text_append_safe(&path, map->path, " ");
    printf("%s\t%d\t%d\t%zu\t%zu\n", fb_buffer_text(&path), map->width, map->height, top_level,
           all);
    fb_buffer_free(&path);
}

static void check_maps(struct check *check, char *const *paths, size_t count)
{
    struct findings *findings = &check->findings;
    if (!check->links)
        puts("map\twidth\theight\ttop_level_objects\tall_objects");
    for (size_t i = 0; i < count; i++) {
        if (check->links)
            findings_progress(findings, i, count);
        findings->map = paths[i];
        findings->maps++;

        struct fb_error error;
        struct fb_map *map = offline_loader_load(&check->offline, paths[i], &error);
        if (!map)
            findings_fail(findings, &error);
        if (check->links)
            links_check(check->links, map, &(struct fb_warning_sink){findings_warn, findings});
        else if (map)
            print_census(map);
        fb_map_free(map);
    }
}

/* Takes out any operand that is the file `archetypes`, and returns whether there was one. */
static bool take_archetypes(struct invocation *invocation)
{
    char name[PATH_MAX + sizeof "/archetypes"], archetypes[PATH_MAX], file[PATH_MAX];
    snprintf(name, sizeof name, "%s/archetypes", invocation->config.world_path);
    if (!realpath(name, archetypes))
        return false;
    size_t count = invocation->operand_count;
    invocation->operand_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!realpath(invocation->operands[i], file) || strcmp(file, archetypes) != 0)
            invocation->operands[invocation->operand_count++] = invocation->operands[i];
    return invocation->operand_count < count;
}

static bool check_world(struct check *check, struct invocation *invocation, struct fb_error *error)
{
    /* The loader keeps a pointer to the observer, which can only be made once the folder is
     * open. */
    struct fb_line_observer observer = {0};
    bool is_census = cli_flag(invocation, "census");
    bool is_whole = invocation->operand_count == 0;
    bool with_archetypes = is_whole || take_archetypes(invocation);
    struct fb_loader_options options = {.warnings = {findings_warn, &check->findings},
                                        .observer = is_census ? NULL : &observer};
    if (!offline_loader_open(&check->offline, &invocation->config, options, with_archetypes,
                             error)) {
        if (error->status == FB_MALFORMED)
            findings_fail(&check->findings, error);
        return error->status == FB_MALFORMED;
    }
    if (!is_census) {
        check->links = links_open(check->offline.folder, check->offline.heap, error);
        if (!check->links)
            return false;
        observer = *links_observer(check->links);
    }

    const struct fb_folder *folder = check->offline.folder;
    struct map_operands chosen = {0};
    bool ok = is_whole ? fb_folder_list(folder, &chosen.maps, error)
                       : map_operands_read(&chosen, folder, invocation->operands,
                                           invocation->operand_count, error);
    if (ok)
        check_maps(check, chosen.maps.paths, chosen.maps.count);
    fb_map_list_free(&chosen.maps);
    return ok;
}

static enum exit_status run(struct invocation *invocation)
{
    struct fb_error error;
    bool is_census = cli_flag(invocation, "census"), as_json = cli_flag(invocation, "json");
    if (is_census && as_json) {
        fb_fail(&error, FB_INVALID, "--census is a table, and cannot go with --json");
        return cli_fail(&error);
    }

    struct check check = {.findings = {.stream = is_census ? stderr
                                                 : as_json ? NULL
                                                           : stdout,
                                       .quiet = is_census}};
    bool ran = check_world(&check, invocation, &error);
    if (ran)
        findings_finish(&check.findings);
    else
        json_decref(check.findings.problems);
    links_close(check.links);
    offline_loader_close(&check.offline);
    if (!ran)
        return cli_fail(&error);
    return check.findings.errors > 0 ? EXIT_FAILED : EXIT_FINE;
}

const struct subcommand check_command = {
    .name = "check",
    .operands = "[MAP|FOLDER]...",
    .most_operands = SIZE_MAX,
    .summary = "load maps, and report what is wrong with them",
    .description =
        "Loads the maps, all of them by default, and reports `file:line: problem`. An error is a\n"
        "map that cannot be loaded. A warning is anything else that a player would run into:\n"
        "bad tile links, exits to nowhere, unknown archetypes, numbers that are not numbers.\n"
        "MAP is a map path, such as /houses/inn, or the map's file. The archetypes' own warnings\n"
        "are given for the whole world, or if their file is named.",
    .options =
        (const struct cli_option[]){
            {"census", NULL, "print each map's size and object counts instead, as TSV"},
            {"json", NULL, "print the problems and their counts as JSON"},
            {0},
        },
    .run = run,
};
