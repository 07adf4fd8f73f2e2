#include "test/unit/support_world.h"

#include <firebreak/loader.h>

#include <sqlite3.h>
#include <stdio.h>

/* The longest chain takes four: begin to leave, commit, free the map, destroy its heap. */
enum { TICKS_TO_SETTLE = 4 };

struct rig rig;

/* What stored_map() returned last, and what that needs. */
static struct {
    struct fb_heap *heap;
    struct fb_loader *loader;
    struct fb_map *map;
    int64_t reset_before;
} view;

/* It allocates nothing, so that it works while allocations fail. */
static void note_event(void *context UNUSED, const struct fb_event *event)
{
    rig.events[event->type]++;
    snprintf(rig.messages[event->type], sizeof rig.messages[0], "%s", event->message);
}

void rig_setup(void)
{
    write_archetypes();
    rig_setup_on_own_archetypes();
}

void rig_setup_on_own_archetypes(void)
{
    struct fb_error error;
    struct fb_folder *folder = fb_folder_open("world", NULL, &error);
    EXPECT_MSG(folder, "%s", error.message);

    /* The two clocks are far apart, so that using the wrong one shows. */
    rig = (struct rig){
        .folder = folder,
        .options = {.folder = folder,
                    .state = "state",
                    .backend = fb_backend_find("pool"),
                    .heap = fb_heap_defaults(),
                    .policy = fb_policy_defaults(),
                    .hooks.event = note_event},
        .now = {.monotonic = 5000 * SECOND, .wall = 1700000000 * SECOND},
    };
    rig.options.heap.reserve = 0;
    rig.options.policy.timeout = TIMEOUT;
    rig.options.policy.checkpoint = SECOND;
}

void rig_setup_and_open(void)
{
    rig_setup();
    open_world();
}

static void close_view(void)
{
    fb_map_free(view.map);
    fb_loader_close(view.loader);
    fb_heap_destroy(view.heap);
    memset(&view, 0, sizeof view);
}

void rig_teardown(void)
{
    close_view();
    if (rig.world)
        close_world();
    fb_folder_close(rig.folder);
}

void write_map(const char *path, int width, int height, const char *header, const char *objects)
{
    struct fb_buffer text = {0};
    fb_buffer_printf(&text, "arch map\nwidth %d\nheight %d\n%s\nend\n", width, height, header);
    for (int x = 0; x < width; x++)
        for (int y = 0; y < height; y++)
            fb_buffer_printf(&text, "arch grass\nx %d\ny %d\nend\n", x, y);
    fb_buffer_puts(&text, objects);
    write_file(format("world%s", path), keep(&text));
}

void open_world(void)
{
    struct fb_error error;
    rig.world = fb_world_open(&rig.options, rig.now, &error);
    EXPECT_MSG(rig.world, "%s", error.message);
}

void close_world(void)
{
    struct fb_error error;
    EXPECT_MSG(fb_world_close(rig.world, &error), "%s", error.message);
    rig.world = NULL;
}

void restart_after(int64_t milliseconds)
{
    close_world();
    rig.now.wall += milliseconds;
    rig.now.monotonic = 7 * SECOND; /* As after a reboot. */
    open_world();
}

void apply_policy(void)
{
    fb_world_set_policy(rig.world, &rig.options.policy);
}

void switch_heap(const struct fb_backend *backend)
{
    struct fb_error error;
    EXPECT_MSG(fb_world_switch_heap(rig.world, backend, &rig.options.heap, &error), "%s",
               error.message);
}

void tick(int64_t milliseconds)
{
    rig.now.monotonic += milliseconds;
    rig.now.wall += milliseconds;
    fb_world_tick(rig.world, rig.now);
}

void run(int64_t milliseconds)
{
    for (int i = 0; i < TICKS_TO_SETTLE; i++) {
        fb_world_settle(rig.world);
        tick(i == 0 ? milliseconds : 0);
    }
    fb_world_settle(rig.world);
}

struct fb_site *site(const char *path)
{
    struct fb_site *found = fb_world_site(rig.world, NULL, path);
    EXPECT(found);
    return found;
}

enum fb_site_state state_of(const char *path)
{
    return fb_site_state(site(path));
}

const struct fb_world_stats *stats(void)
{
    return fb_world_stats(rig.world);
}

struct fb_map *hold(const char *path)
{
    fb_site_hold(site(path));
    if (state_of(path) == FB_SITE_RESETTING)
        run(0);
    fb_world_settle(rig.world);
    struct fb_map *map = fb_site_map(site(path));
    EXPECT_MSG(map, "%s did not load: %s", path, rig.messages[FB_EVENT_LOAD_FAILED]);
    expect_sound(map);
    return map;
}

void release(const char *path)
{
    fb_site_release(site(path));
}

void visit(const char *path)
{
    hold(path);
    release(path);
    run(1);
}

static void release_if_held(const char *path)
{
    while (fb_site_describe(site(path)).holds > 0)
        release(path);
}

void swap_out(const char *path)
{
    release_if_held(path);
    EXPECT(fb_site_swap(site(path)));
    run(0);
    EXPECT(state_of(path) == FB_SITE_ABSENT);
}

void reset(const char *path)
{
    release_if_held(path);
    fb_site_reset(site(path));
    run(0);
    EXPECT(state_of(path) == FB_SITE_ABSENT);
}

static struct fb_object *create_with(const char *name, unsigned flags)
{
    const struct fb_archetype *archetype = fb_archetype_find(fb_world_archetypes(rig.world), name);
    EXPECT_MSG(archetype, "there is no archetype `%s`", name);
    struct fb_object *object = fb_object_create(rig.world, archetype, flags);
    EXPECT(object);
    return object;
}

struct fb_object *create(const char *archetype)
{
    return create_with(archetype, 0);
}

struct fb_object *put_new(const char *archetype, struct fb_map *map, int x, int y)
{
    struct fb_object *object = create(archetype);
    EXPECT(fb_object_put(rig.world, object, map, x, y));
    return object;
}

struct fb_object *drop_new(const char *archetype, struct fb_map *map, int x, int y)
{
    struct fb_object *object = create(archetype);
    fb_object_drop(rig.world, object, map, x, y);
    return object;
}

struct fb_object *put_hero(struct fb_map *map, int x, int y)
{
    struct fb_object *hero = create_with("hero", FB_OBJECT_TRANSIENT);
    EXPECT(fb_object_put(rig.world, hero, map, x, y));
    return hero;
}

const struct fb_map *stored_map(const char *path)
{
    return stored_map_at(path, 0);
}

const struct fb_map *stored_map_at(const char *path, int64_t wall)
{
    struct fb_error error;
    if (!view.loader || view.reset_before != wall) {
        close_view();
        view.reset_before = wall;
        view.heap = fb_heap_create(fb_backend_find("calloc"), &rig.options.heap, &error);
        view.loader = fb_loader_open(
            &(struct fb_loader_options){
                .folder = rig.folder, .heap = view.heap, .state = "state", .reset_before = wall},
            &error);
        EXPECT_MSG(view.heap && view.loader, "%s", error.message);
    }
    fb_map_free(view.map);
    view.map = fb_loader_load(view.loader, path, &error);
    EXPECT_MSG(view.map, "%s", error.message);
    return view.map;
}

int64_t query(const char *sql)
{
    sqlite3 *db;
    sqlite3_stmt *statement = NULL;
    int result = sqlite3_open(STORE_FILE, &db);
    if (result == SQLITE_OK)
        result = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    if (result == SQLITE_OK)
        result = sqlite3_step(statement);
    EXPECT_MSG(result == SQLITE_ROW || result == SQLITE_DONE, "%s: %s", sql, sqlite3_errmsg(db));
    int64_t value = result == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    sqlite3_close(db);
    return value;
}
