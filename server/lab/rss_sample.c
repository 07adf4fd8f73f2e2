/* One process of the memory benchmark. The world and its workers are real, but its clock is wound
 * on tick by tick, so that twenty tours need not take twenty timeouts. */
#include "server/lab/rss.h"

#include <firebreak/edit.h>

#include "common/base/util.h"
#include "server/base/system.h"
#include "server/game/things.h"

/* How long to go on watching after memory should have gone back. */
enum { AFTERMATH_MS = 2000, SAMPLE_EVERY_MS = 1000 };

struct lab {
    const struct config *config;
    struct fb_folder *folder;
    struct fb_world *world;
    struct fb_time now;
    int64_t began, sampled;
    json_t *timeline; /* Or NULL, not to keep one. */
};

static json_int_t resident(void)
{
    return (json_int_t)system_resident_bytes();
}

static void sample(struct lab *lab)
{
    lab->sampled = lab->now.monotonic;
    if (lab->timeline)
        json_array_append_new(
            lab->timeline,
            json_pack("[f, I]", (double)(lab->now.monotonic - lab->began) / 1e3, resident()));
}

static void pass_time(struct lab *lab, int64_t milliseconds)
{
    for (int64_t end = lab->now.monotonic + milliseconds; lab->now.monotonic < end;) {
        lab->now.monotonic += lab->config->tick;
        lab->now.wall += lab->config->tick;
        fb_world_tick(lab->world, lab->now);
        fb_world_settle(lab->world);
        if (lab->now.monotonic - lab->sampled >= SAMPLE_EVERY_MS)
            sample(lab);
    }
}

static void leave_and_wait(struct lab *lab, const struct fb_site *home)
{
    for (struct fb_site *site = NULL; (site = fb_world_next_site(lab->world, site));)
        while (fb_site_describe(site).holds > (site == home))
            fb_site_release(site);
    while (fb_world_stats(lab->world)->maps_resident > (home != NULL))
        pass_time(lab, 1);
    int64_t release_after = lab->config->policy.release_after;
    pass_time(lab, (release_after == FB_NEVER ? 0 : release_after) + AFTERMATH_MS);
}

/* Something to pick up if the map has any, and else whatever lies in its middle. */
static struct fb_object *find_souvenir(const struct fb_map *map)
{
    struct fb_object *fallback = NULL;
    for (int i = 0, area = map->width * map->height; i < area; i++) {
        int square = (i + area / 2) % area;
        struct fb_object *object = fb_map_top(map, square / map->height, square % map->height);
        if (!object || object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT) ||
            fb_object_is(object, FB_TRAIT_HAS_PARTS))
            continue;
        if (thing_can_be_taken(object))
            return object;
        fallback = fallback ? fallback : object;
    }
    return fallback;
}

/* Visits each map for a tick and drops something there, or with a `pack` takes something away. */
static bool tour(struct lab *lab, char *const *maps, size_t count, struct fb_handle pack,
                 struct fb_error *error)
{
    for (size_t i = 0; i < count; i++) {
        struct fb_site *site = bench_hold(lab->world, maps[i], error);
        if (!site)
            return false;
        struct fb_object *holder = fb_object_resolve(lab->world, pack);
        struct fb_object *souvenir = holder ? find_souvenir(fb_site_map(site)) : NULL;
        if (souvenir)
            fb_object_give(lab->world, souvenir, holder);
        else
            bench_change_squares(lab->world, fb_site_map(site), 1);
        pass_time(lab, 1);
    }
    return true;
}

static bool tour_and_carry(struct lab *lab, char *const *maps, size_t count, json_t *result,
                           struct fb_error *error)
{
    struct fb_site *home = bench_hold(lab->world, maps[0], error);
    if (!home)
        return false;
    struct fb_object *body = fb_object_create(
        lab->world, fb_archetype_at(fb_world_archetypes(lab->world), 0), FB_OBJECT_TRANSIENT);
    if (!body)
        return fb_fail_memory(error);
    fb_object_put(lab->world, body, fb_site_map(home), 0, 0);
    struct fb_handle pack = fb_object_handle(lab->world, body);
    leave_and_wait(lab, home);

    json_int_t before = resident();
    if (!tour(lab, maps, count, pack, error))
        return false;
    json_int_t peak = resident();
    leave_and_wait(lab, home);
    json_object_set_new(result, "carrying",
                        json_pack("{s:I, s:I, s:I}", "before_bytes", before, "peak_bytes", peak,
                                  "after_bytes", resident()));
    return true;
}

static bool open_lab(struct lab *lab, const struct config *config, struct fb_error *error)
{
    *lab = (struct lab){.config = config, .folder = config_open_folder(config, NULL, error)};
    lab->world = lab->folder ? bench_open_world(config, lab->folder, error) : NULL;
    lab->now = fb_time_now();
    lab->began = lab->now.monotonic;
    return lab->world != NULL;
}

static bool close_lab(struct lab *lab, json_t *result, bool ok)
{
    struct fb_error ignored;
    if (lab->world)
        fb_world_close(lab->world, &ignored);
    fb_folder_close(lab->folder);
    if (ok)
        bench_print_json(json_incref(result));
    json_decref(result);
    return ok;
}

bool bench_rss_tour(const struct config *config, char *const *maps, size_t count, long tours,
                    struct fb_error *error)
{
    struct lab lab;
    bool ok = open_lab(&lab, config, error);
    json_t *result = json_pack("{s:[], s:[]}", "timeline", "after_each_tour_bytes");
    lab.timeline = json_object_get(result, "timeline");
    sample(&lab);
    json_object_set_new(result, "start_bytes", json_integer(resident()));

    for (long i = 0;
         ok && i < tours && (ok = tour(&lab, maps, count, (struct fb_handle){0}, error)); i++) {
        if (i == 0)
            json_object_update_new(result,
                                   json_pack("{s:I, s:I}", "peak_bytes", resident(), "objects",
                                             (json_int_t)fb_world_stats(lab.world)->objects));
        leave_and_wait(&lab, NULL);
        json_array_append_new(json_object_get(result, "after_each_tour_bytes"),
                              json_integer(resident()));
        lab.timeline = NULL;
    }
    return close_lab(&lab, result, ok && tour_and_carry(&lab, maps, count, result, error));
}

bool bench_rss_everything(const struct config *config, struct fb_error *error)
{
    struct lab lab;
    struct fb_map_list maps = {0};
    bool ok = open_lab(&lab, config, error) && fb_folder_list(lab.folder, &maps, error);
    json_t *result = json_pack("{s:I}", "start_bytes", resident());
    for (size_t i = 0; ok && i < maps.count; i++)
        bench_hold(lab.world, maps.paths[i], error);
    if (ok) {
        const struct fb_world_stats *stats = fb_world_stats(lab.world);
        json_object_update_new(result, json_pack("{s:I, s:I, s:I}", "peak_bytes", resident(),
                                                 "maps", (json_int_t)stats->maps_resident,
                                                 "objects", (json_int_t)stats->objects));
        leave_and_wait(&lab, NULL);
        json_object_set_new(result, "after_bytes", json_integer(resident()));
    }
    fb_map_list_free(&maps);
    return close_lab(&lab, result, ok);
}
