#include "server/lab/harness/fixtures.h"

#include <firebreak/edit.h>

#include "common/base/util.h"
#include "server/player/player.h"
#include "server/view/things.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A world by itself. */

static struct fb_world *open_world(const struct config *config, const struct fb_folder *folder,
                                   struct fb_world_hooks hooks, struct fb_error *error)
{
    struct fb_world_options options = config_world_options(config, folder);
    options.hooks = hooks;
    return fb_world_open(&options, fb_time_now(), error);
}

struct fb_world *setup_open_world(const struct config *config, const struct fb_folder *folder,
                                  struct fb_error *error)
{
    return open_world(config, folder, (struct fb_world_hooks){0}, error);
}

bool bare_world_open_hooked(struct bare_world *bare, const struct config *config, bool with_cache,
                            struct fb_world_hooks hooks, struct fb_error *error)
{
    *bare = (struct bare_world){.folder = config_open_folder_to_play(config, NULL, error)};
    if (bare->folder && (!with_cache || config_use_cache(config, bare->folder, error)))
        bare->world = open_world(config, bare->folder, hooks, error);
    bare->now = fb_time_now();
    return bare->world != NULL;
}

bool bare_world_open(struct bare_world *bare, const struct config *config, bool with_cache,
                     struct fb_error *error)
{
    return bare_world_open_hooked(bare, config, with_cache, (struct fb_world_hooks){0}, error);
}

void bare_world_close(struct bare_world *bare)
{
    if (bare->world)
        fb_world_close(bare->world, &(struct fb_error){0});
    fb_folder_close(bare->folder);
}

void bare_world_tick(struct bare_world *bare, int64_t milliseconds)
{
    bare->now.monotonic += milliseconds;
    bare->now.wall += milliseconds;
    fb_world_tick(bare->world, bare->now);
    fb_world_settle(bare->world);
}

struct fb_site *setup_hold(struct fb_world *world, const char *path, struct fb_error *error)
{
    struct fb_site *site = fb_world_site(world, NULL, path);
    if (!site) {
        fb_fail(error, FB_INVALID, "the map path is too long");
        return NULL;
    }
    fb_site_hold(site);
    fb_world_settle(world);
    if (fb_site_map(site))
        return site;
    const char *failure = fb_site_describe(site).failure;
    fb_fail(error, FB_MALFORMED, "%s", failure ? failure : "the map is being reset");
    return NULL;
}

const struct fb_archetype *setup_item(const struct fb_world *world)
{
    const struct fb_archetypes *archetypes = fb_world_archetypes(world);
    const struct fb_archetype *item = fb_archetype_find(archetypes, "apple");
    for (size_t i = 1; !item && i < fb_archetypes_count(archetypes); i++)
        if (thing_can_be_taken(&(struct fb_object){.kind = fb_archetype_at(archetypes, i)->kind}))
            item = fb_archetype_at(archetypes, i);
    return item ? item : fb_archetype_at(archetypes, 1);
}

void setup_change_squares(struct fb_world *world, struct fb_map *map, int squares)
{
    int area = map->width * map->height, count = MIN(area, squares);
    for (int i = 0; i < count; i++) {
        int square = (int)((int64_t)i * area / count);
        struct fb_object *object = fb_object_create(world, setup_item(world), 0);
        if (object)
            fb_object_drop(world, object, map, square % map->width, square / map->width);
    }
}

/* Choosing maps. */

static const char *largest_loadable(const struct fb_folder *folder, const struct fb_map_list *maps,
                                    struct fb_loader *loader)
{
    const char *largest = NULL;
    off_t most = 0;
    for (size_t i = 0; i < maps->count; i++) {
        char file[PATH_MAX];
        struct stat status;
        snprintf(file, sizeof file, "%s%s", fb_folder_maps(folder), maps->paths[i]);
        if (stat(file, &status) != 0 || status.st_size <= most)
            continue;
        struct fb_error ignored;
        struct fb_map *map = fb_loader_load(loader, maps->paths[i], &ignored);
        if (map) {
            most = status.st_size;
            largest = maps->paths[i];
        }
        fb_map_free(map);
    }
    return largest;
}

bool choose_map(struct map_choice *choice, const struct config *config, const char *wanted,
                const char *too_few, struct fb_error *error)
{
    *choice = (struct map_choice){.target = wanted};
    const struct fb_map_list *all = &choice->all;
    struct fb_loader *loader = NULL;
    struct fb_folder *folder = config_open_folder(config, NULL, error);
    bool ok =
        folder && fb_folder_list(folder, &choice->all, error) &&
        (!too_few || all->count > 1 || fb_fail(error, FB_INVALID, "%s", too_few)) &&
        (wanted || (loader = fb_loader_open(&(struct fb_loader_options){.folder = folder}, error)));
    if (ok && !wanted && !(choice->target = largest_loadable(folder, all, loader)))
        fb_fail(error, FB_NOT_FOUND, "there is no map that loads in %s", fb_folder_maps(folder));
    fb_loader_close(loader);
    fb_folder_close(folder);
    if (!ok || !choice->target)
        return false;
    if (all->count > 1)
        choice->start = all->paths[strcmp(all->paths[0], choice->target) == 0];
    return true;
}

/* The metered server. */

/* A run goes on for this many ticks after its journey is over. In them the maps which the arrival
 * displaces are chosen, and those which have left are freed. */
enum { TICKS_AFTER_JOURNEY = 4 };

static struct cost read_meter(struct metered_server *metered)
{
    return (struct cost){clock_ns(CLOCK_THREAD_CPUTIME_ID), server_busy_ns(metered->server)};
}

static struct cost costlier(struct cost a, struct cost b)
{
    return (struct cost){MAX(a.cpu, b.cpu), MAX(a.wall, b.wall)};
}

static void end_pass(uv_prepare_t *meter)
{
    struct metered_server *metered = CONTAINER_OF(meter, struct metered_server, meter);
    struct cost now = read_meter(metered), began = metered->pass_began;
    struct cost cost = {now.cpu - began.cpu, now.wall - began.wall};
    metered->pass_began = now;
    metered->peak_map_bytes =
        MAX(metered->peak_map_bytes, fb_world_stats(metered->server->world)->bytes);
    metered->costliest_pass = costlier(metered->costliest_pass, cost);
    if (metered->ticks.count == 0)
        return;
    struct tick_cost *tick = &metered->ticks.items[metered->ticks.count - 1];
    tick->total = (struct cost){tick->total.cpu + cost.cpu, tick->total.wall + cost.wall};
    tick->costliest_pass = costlier(tick->costliest_pass, cost);
}

/* A map leaves only after a commit, which a slow disk can stretch over any number of ticks. */
static bool is_swapping(const struct fb_world *world)
{
    for (struct fb_site *site = NULL; (site = fb_world_next_site(world, site));)
        if (fb_site_state(site) == FB_SITE_LEAVING)
            return !fb_world_stats(world)->store_failing;
    return false;
}

static bool is_journey_over(const struct metered_server *metered)
{
    const struct player *player;
    DL_FOREACH (metered->server->game->players, player)
        if (player->is_operator && !player_is_idle(player))
            return false;
    return *metered->has_set_out && !is_swapping(metered->server->world);
}

static void before_tick(struct server *server, void *context)
{
    struct metered_server *metered = context;
    array_push(&metered->ticks, (struct tick_cost){0});
    if (metered->in_tick)
        metered->in_tick(metered->context);
    if (metered->has_set_out && metered->ticks_left <= TICKS_AFTER_JOURNEY &&
        !is_journey_over(metered))
        metered->ticks_left = TICKS_AFTER_JOURNEY;
    else if (metered->ticks_left-- == 0)
        server_stop(server);
}

bool metered_server_run(struct metered_server *metered, long ticks, struct fb_error *error)
{
    metered->ticks_left = ticks;
    metered->costliest_pass = (struct cost){0};
    array_truncate(&metered->ticks, 0);
    array_push(&metered->ticks, (struct tick_cost){0});
    metered->pass_began = read_meter(metered);
    server_run(metered->server);
    end_pass(&metered->meter);
    return metered->ticks_left < 0 || fb_fail(error, FB_IO, "interrupted");
}

bool metered_server_run_journey(struct metered_server *metered, long ticks,
                                const atomic_bool *has_set_out, struct fb_error *error)
{
    metered->has_set_out = has_set_out;
    bool ok = metered_server_run(metered, ticks, error);
    metered->has_set_out = NULL;
    return ok;
}

bool metered_server_warm_up(struct metered_server *metered, long ticks, struct fb_error *error)
{
    for (long tick = 0; tick <= ticks; tick++) {
        if (!metered_server_run(metered, 0, error))
            return false;
        fb_world_settle(metered->server->world);
    }
    return true;
}

bool metered_server_open(struct metered_server *metered, struct bench *bench,
                         const struct config *config, const char *first_map, struct fb_error *error)
{
    *metered = (struct metered_server){.log_file = -1};
    struct config own = *config;
    char log_path[PATH_MAX];
    if (!bench_scratch(bench, own.state, error) || !bench_scratch(bench, log_path, error))
        return false;
    snprintf(own.start_map, sizeof own.start_map, "%s", first_map);
    own.start_x = own.start_y = -1;
    uv_ip4_addr("127.0.0.1", 0, (struct sockaddr_in *)&own.telnet);
    own.crossfire = own.http = own.telnet;

    metered->log_file = open(log_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (metered->log_file < 0)
        return fb_fail_errno(error, log_path);
    metered->log = log_open(metered->log_file);
    if (!metered->log)
        return fb_fail_memory(error);
    metered->server = server_open(
        &own, bench->source, (struct tracer_files){.trace = bench->record}, metered->log, error);
    if (!metered->server)
        return false;

    metered->server->before_tick = before_tick;
    metered->server->context = metered;
    uv_prepare_init(&metered->server->loop, &metered->meter);
    uv_prepare_start(&metered->meter, end_pass);
    return true;
}

void metered_server_close(struct metered_server *metered)
{
    struct fb_error ignored;
    if (metered->server)
        server_close(metered->server, &ignored);
    log_close(metered->log);
    if (metered->log_file >= 0)
        close(metered->log_file);
    array_free(&metered->ticks);
}

int metered_server_connect(const listen_address *listener, struct fb_error *error)
{
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (client >= 0 &&
        connect(client, (const struct sockaddr *)listener, sizeof(struct sockaddr_in)) == 0) {
        setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        return client;
    }
    fb_fail_errno(error, "cannot connect a player");
    if (client >= 0)
        close(client);
    return -1;
}

/* The plan of the outdoors. */

#define CROSSFIRE_OUTDOORS "/world/"

static bool is_open(const struct fb_map *map, int x, int y)
{
    if (fb_map_has_mechanism(map, x, y))
        return false;
    for (const struct fb_object *object = fb_map_top(map, x, y); object; object = object->below)
        if (fb_object_traits(object)->type == FB_TYPE_EXIT)
            return false;
    return !fb_map_obstacle(map, x, y, FB_MOVE_WALK);
}

static int by_path(const void *key, const void *element)
{
    return strcmp(key, *(char *const *)element);
}

/* The tile's neighbours are indices into the list of all maps, until link_tiles() makes them
 * indices of tiles. */
static bool add_tile(struct outdoors *outdoors, const char *path, const struct fb_map *map)
{
    struct tile tile = {.path = path, .width = map->width, .height = map->height};
    bool is_tiled = false;
    for (int edge = 0; edge < FB_EDGES; edge++) {
        char **found = map->tiles[edge] ? bsearch(map->tiles[edge], outdoors->maps.paths,
                                                  outdoors->maps.count, sizeof(char *), by_path)
                                        : NULL;
        tile.neighbours[edge] = found ? (size_t)(found - outdoors->maps.paths) : NO_TILE;
        is_tiled |= found != NULL;
    }
    if (!is_tiled)
        return true;

    tile.open = calloc((size_t)map->width, (size_t)map->height);
    if (!tile.open)
        return false;
    for (int i = 0; i < map->width * map->height; i++)
        tile.open_squares += tile.open[i] = is_open(map, i / map->height, i % map->height);
    outdoors->tiles[outdoors->count++] = tile;
    return true;
}

static void link_tiles(struct outdoors *outdoors)
{
    for (size_t i = 0; i < outdoors->count * FB_EDGES; i++) {
        size_t *neighbour = &outdoors->tiles[i / FB_EDGES].neighbours[i % FB_EDGES];
        const struct tile *found = *neighbour == NO_TILE
                                       ? NULL
                                       : bsearch(outdoors->maps.paths[*neighbour], outdoors->tiles,
                                                 outdoors->count, sizeof(struct tile), by_path);
        *neighbour = found ? (size_t)(found - outdoors->tiles) : NO_TILE;
    }
}

static bool load_tiles(struct outdoors *outdoors, struct fb_loader *loader, const char *prefix)
{
    bool ok = true;
    for (size_t i = 0; ok && i < outdoors->maps.count; i++) {
        const char *path = outdoors->maps.paths[i];
        struct fb_error ignored;
        struct fb_map *map = strncmp(path, prefix, strlen(prefix)) == 0
                                 ? fb_loader_load(loader, path, &ignored)
                                 : NULL;
        ok = !map || add_tile(outdoors, path, map);
        fb_map_free(map);
    }
    return ok;
}

bool outdoors_load(struct outdoors *outdoors, const struct fb_folder *folder,
                   struct fb_error *error)
{
    *outdoors = (struct outdoors){0};
    if (!fb_folder_list(folder, &outdoors->maps, error))
        return false;
    struct fb_loader *loader = fb_loader_open(&(struct fb_loader_options){.folder = folder}, error);
    outdoors->tiles = calloc(outdoors->maps.count + 1, sizeof(struct tile));
    bool ok = loader && ((outdoors->tiles && load_tiles(outdoors, loader, CROSSFIRE_OUTDOORS) &&
                          (outdoors->count > 0 || load_tiles(outdoors, loader, "/"))) ||
                         fb_fail_memory(error));
    fb_loader_close(loader);
    if (ok && outdoors->tiles)
        link_tiles(outdoors);
    return ok &&
           (outdoors->count > 0 || fb_fail(error, FB_INVALID, "this world has no tiled maps"));
}

void outdoors_free(struct outdoors *outdoors)
{
    for (size_t i = 0; i < outdoors->count; i++)
        free(outdoors->tiles[i].open);
    free(outdoors->tiles);
    fb_map_list_free(&outdoors->maps);
}
