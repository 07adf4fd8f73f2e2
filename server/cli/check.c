/* firebreak check: loads maps, and reports what is wrong with them and with what they refer to.
 *
 * A report needs line numbers, and a load that observes lines is several times as slow. So all maps
 * are first surveyed, on all cores and without that. Only those that may have something to report
 * are then loaded again, in order and on one thread. */
#include "server/cli/check.h"

#include "server/base/text.h"
#include "server/lab/harness/harness.h"

#include <stdlib.h>

/* What the first load of a map has shown. */
struct survey {
    bool has_loaded, has_warnings;
    union {
        struct outline *found;
        const struct outline *kept;
    } outline;
    int width, height;
    size_t top_level, all; /* The objects that the file lists, which leaves out tails. */
};

struct surveyor {
    struct fb_loader *loader;
    bool has_warnings;
};

struct check {
    struct offline_loader offline;
    bool is_census; /* Then there are no references. */
    struct references *references;
    struct fb_line_observer observer;
    struct asset_operands assets;
    struct findings findings;
    struct fb_map_list maps;
    struct survey *surveys; /* One for each map. */
    struct surveyor surveyors[PARALLEL_MAX_THREADS];
};

static void count_objects(const struct fb_map *map, struct survey *survey)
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
    *survey = (struct survey){
        .width = map->width, .height = map->height, .top_level = top_level, .all = all};
}

static void survey_map(void *context, size_t index, unsigned thread)
{
    struct check *check = context;
    struct surveyor *surveyor = &check->surveyors[thread];
    struct survey *survey = &check->surveys[index];
    surveyor->has_warnings = false;
    struct fb_map *map =
        fb_loader_load(surveyor->loader, check->maps.paths[index], &(struct fb_error){0});
    if (!map)
        return;
    if (check->is_census)
        count_objects(map, survey);
    else
        survey->outline.found = references_survey(check->references, map);
    survey->has_loaded = true;
    survey->has_warnings = surveyor->has_warnings;
    fb_map_free(map);
}

static bool show_progress(void *context, size_t index)
{
    const struct check *check = context;
    if (!check->is_census && index % 16 == 0)
        progress_show("checking map %zu of %zu", index + 1, check->maps.count);
    return true;
}

static bool survey_maps(struct check *check, struct fb_error *error)
{
    struct parallel_work work = {check->maps.count, parallel_threads(check->maps.count), survey_map,
                                 show_progress, check};
    bool ok = true;
    for (unsigned i = 0; ok && i < work.threads; i++) {
        struct surveyor *each = &check->surveyors[i];
        each->loader = offline_loader_add(
            &check->offline, (struct fb_warning_sink){cli_note_warning, &each->has_warnings},
            error);
        ok = each->loader != NULL;
    }
    ok = ok && parallel_run(&work, error);
    for (unsigned i = 0; i < work.threads; i++)
        fb_loader_close(check->surveyors[i].loader);
    for (struct survey *each = check->surveys; ok && each < check->surveys + work.count; each++)
        each->outline.kept = references_keep(check->references, each->outline.found);
    return ok;
}

/* Returns NULL if the map cannot be loaded, which it reports. */
static struct fb_map *load_and_report(struct check *check, const char *path)
{
    struct fb_error error;
    struct fb_map *map = offline_loader_load(&check->offline, path, &error);
    if (!map)
        findings_fail(&check->findings, &error);
    return map;
}

static void print_census(struct check *check, const char *path, struct survey *survey)
{
    if (!survey->has_loaded) {
        struct fb_map *map = load_and_report(check, path);
        if (!map)
            return;
        count_objects(map, survey);
        fb_map_free(map);
    }
    char resolved[FB_MAX_PATH];
    struct fb_buffer safe = {0};
    text_append_safe(&safe, fb_path_resolve("/", path, resolved) ? resolved : path, " ");
    printf("%s\t%d\t%d\t%zu\t%zu\n", fb_buffer_text(&safe), survey->width, survey->height,
           survey->top_level, survey->all);
    fb_buffer_free(&safe);
}

static void report_problems(struct check *check, const char *path, const struct survey *survey)
{
    if (survey->outline.kept && !survey->has_warnings &&
        references_are_sound(check->references, survey->outline.kept))
        return;
    references_begin(check->references, path);
    struct fb_map *map = load_and_report(check, path);
    references_end(check->references, map);
    fb_map_free(map);
}

static bool check_maps(struct check *check, struct fb_error *error)
{
    const struct fb_map_list *maps = &check->maps;
    check->surveys = calloc(maps->count + 1, sizeof *check->surveys);
    bool ok = check->surveys ? survey_maps(check, error) : fb_fail_memory(error);
    if (ok && check->is_census)
        puts("map\twidth\theight\ttop_level_objects\tall_objects");
    for (size_t i = 0; ok && check->surveys && i < maps->count; i++) {
        check->findings.map = maps->paths[i];
        check->findings.maps++;
        if (check->is_census)
            print_census(check, maps->paths[i], &check->surveys[i]);
        else
            report_problems(check, maps->paths[i], &check->surveys[i]);
    }
    free(check->surveys);
    return ok;
}

static bool prepare_checks(struct check *check, struct fb_error *error)
{
    check->references = references_open(&check->offline, &check->findings, error);
    check->observer = (struct fb_line_observer){references_observe_header,
                                                references_observe_object, check->references};
    return check->references != NULL;
}

static bool check_world(struct check *check, struct invocation *invocation, struct fb_error *error)
{
    bool is_census = check->is_census;
    bool is_whole = invocation->operand_count == 0;
    check->assets = asset_operands_take(invocation);
    check->findings.assets = is_whole ? NULL : &check->assets;

    struct fb_loader_options options = {.warnings = {findings_warn, &check->findings},
                                        .observer = is_census ? NULL : &check->observer};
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
         (is_census || prepare_checks(check, error));
    check->findings.excluded = named - chosen.maps.count;
    check->maps = chosen.maps;
    ok = ok && check_maps(check, error);
    fb_map_list_free(&check->maps);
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

    struct check check = {.is_census = is_census,
                          .findings = {.stream = is_census ? stderr
                                                 : as_json ? NULL
                                                           : stdout,
                                       .quiet = is_census}};
    bool ran = check_world(&check, invocation, &error);
    if (ran)
        findings_finish(&check.findings);
    else
        json_decref(check.findings.problems);
    references_close(check.references);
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
