/* firebreak check */
#include "server/cli/cli.h"

#include "server/base/text.h"
#include "server/cli/findings.h"
#include "server/cli/links.h"
#include "server/cli/map_operands.h"
#include "server/cli/names.h"
#include "server/cli/offline_loader.h"

#include <stdlib.h>
#include <string.h>

struct check {
    struct offline_loader offline;
    struct links *links; /* NULL for a census, as is `names`. */
    struct names *names;
    struct asset_operands assets;
    struct findings findings;
    char file[PATH_MAX]; /* Of the map being checked. */
};

static void observe_header(void *context, const char *text, unsigned line)
{
    struct check *check = context;
    links_observe_header(check->links, text, line);
}

static void observe_object(void *context, const struct fb_object *object, unsigned line)
{
    struct check *check = context;
    links_observe_object(check->links, object, line);
    names_check_object(check->names, object, (struct fb_file_line){check->file, line});
}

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
        char path[FB_MAX_PATH];
        snprintf(check->file, sizeof check->file, "%s%s", fb_folder_maps(check->offline.folder),
                 fb_path_resolve("/", paths[i], path) ? path : "");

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

static bool open_checkers(struct check *check, struct fb_error *error)
{
    check->names = names_open(check->offline.folder, &check->findings);
    if (!check->names)
        return fb_fail_memory(error);
    names_check_assets(check->names);
    check->links = links_open(check->offline.folder, check->offline.heap, error);
    return check->links != NULL;
}

static bool check_world(struct check *check, struct invocation *invocation, struct fb_error *error)
{
    bool is_census = cli_flag(invocation, "census");
    bool is_whole = invocation->operand_count == 0;
    check->assets = asset_operands_take(invocation);
    check->findings.assets = is_whole ? NULL : &check->assets;

    struct fb_line_observer observer = {observe_header, observe_object, check};
    struct fb_loader_options options = {.warnings = {findings_warn, &check->findings},
                                        .observer = is_census ? NULL : &observer};
    if (!offline_loader_open(&check->offline, &invocation->config, options, true, error)) {
        if (error->status == FB_MALFORMED)
            findings_fail(&check->findings, error);
        return error->status == FB_MALFORMED;
    }

    const char *const *excluded;
    size_t excluded_count = cli_values(invocation, "exclude", &excluded);
    const struct fb_folder *folder = check->offline.folder;
    struct map_operands chosen = {0};
    bool ok = is_whole ? fb_folder_list(folder, &chosen.maps, error)
                       : map_operands_read(&chosen, folder, invocation->operands,
                                           invocation->operand_count, error);
    size_t named = chosen.maps.count;
    ok = ok && map_operands_exclude(&chosen.maps, folder, excluded, excluded_count, error) &&
         (is_census || open_checkers(check, error));
    check->findings.excluded = named - chosen.maps.count;
    if (ok)
        check_maps(check, chosen.maps.paths, chosen.maps.count);
    fb_map_list_free(&chosen.maps);
    return ok;
}

static enum exit_status run(struct invocation *invocation)
{
    struct fb_error error;
    bool is_census = cli_flag(invocation, "census"), as_json = cli_flag(invocation, "json");
    bool is_strict = cli_flag(invocation, "strict");
    if (is_census && (as_json || is_strict)) {
        fb_fail(&error, FB_INVALID, "--census is a table, and cannot go with %s",
                as_json ? "--json" : "--strict");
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
    names_close(check.names);
    offline_loader_close(&check.offline);
    if (!ran)
        return cli_fail(&error);
    bool fails = check.findings.errors > 0 || (is_strict && check.findings.warnings > 0);
    return fails ? EXIT_FAILED : EXIT_FINE;
}

const struct subcommand check_command = {
    .name = "check",
    .operands = "[MAP|FOLDER]...",
    .most_operands = SIZE_MAX,
    .summary = "load maps, and report what is wrong with them",
    .description =
        "Loads the maps, all of them by default, and reports `file:line: problem`. An error is a\n"
        "file that cannot be loaded. A warning is anything else that a player would run into:\n"
        "bad tile links, exits to nowhere, bad dungeon parameters, numbers that are not numbers,\n"
        "and archetypes, faces, animations, treasure lists and styles that do not exist.\n"
        "MAP is a map path, such as /houses/inn, or the map's file. Warnings about the archetypes\n"
        "and the files that come with them are given for the whole world, or for a named file.",
    .options =
        (const struct cli_option[]){
            {"census", NULL, "print each map's size and object counts instead, as TSV"},
            {"exclude", "FOLDER", "leave out the maps in this folder; may be repeated"},
            {"json", NULL, "print the problems and their counts as JSON"},
            {"strict", NULL, "exit with 1 if there are warnings, too"},
            {0},
        },
    .run = run,
};
