/* walk WORLD STATE MAP: walks east from MAP to the edge of the world, a square a tick.
 *
 * The host owns the loop and the clock. It holds the map that it stands on, and the world swaps out
 * the ones that it has left behind. */
#include <firebreak/backend.h>
#include <firebreak/site.h>

#include <stdio.h>
#include <stdlib.h>

enum { TICK_MS = 120, TIMEOUT_MS = 1000 };

static void report(void *context, const struct fb_event *event)
{
    (void)context;
    if (event->type == FB_EVENT_LOADED)
        printf("loaded %s\n", fb_site_path(event->site));
    else if (event->type == FB_EVENT_SWAPPED)
        printf("swapped %s\n", fb_site_path(event->site));
}

/* A real host would sleep until the tick is due, and call fb_world_poll() whenever its `wake` hook
 * has run. This one has nobody to keep waiting, so it lets the workers finish and skips ahead. */
static void end_tick(struct fb_world *world, struct fb_time *now)
{
    fb_world_settle(world);
    now->monotonic += TICK_MS;
    now->wall += TICK_MS;
    fb_world_tick(world, *now);
}

/* Moves the hold along with the walker. Returns false if the world goes no further. */
static bool step_east(struct fb_place *place)
{
    struct fb_place next = {place->site, place->x + 1, place->y};
    enum fb_reach reach = fb_place_resolve(&next);
    if (reach == FB_NOWHERE)
        return false;

    /* A map that is still loading holds up the walker, but never the loop. */
    if (reach == FB_NOT_READY) {
        fb_site_prefetch(next.site);
        return fb_site_state(next.site) != FB_SITE_FAILED;
    }
    if (next.site != place->site) {
        fb_site_hold(next.site);
        fb_site_release(place->site);
    }
    *place = next;
    return true;
}

static bool walk(struct fb_world *world, struct fb_time *now, const char *path,
                 struct fb_error *error)
{
    struct fb_place place = {.site = fb_world_site(world, NULL, path)};
    if (!place.site)
        return fb_fail(error, FB_INVALID, "cannot look up %s", path);
    fb_site_hold(place.site);

    do {
        end_tick(world, now);
        if (fb_site_state(place.site) == FB_SITE_FAILED)
            return fb_fail(error, FB_IO, "%s", fb_site_describe(place.site).failure);
    } while (!fb_site_map(place.site) || step_east(&place));

    printf("stopped at %s %d,%d with %zu map in memory\n", fb_site_path(place.site), place.x,
           place.y, fb_world_stats(world)->maps_resident);
    fb_site_release(place.site);
    return true;
}

static bool run(const struct fb_folder *folder, const char *state, const char *path,
                struct fb_error *error)
{
    struct fb_world_options options = {
        .folder = folder,
        .state = state,
        .backend = fb_backend_find("pool"),
        .heap = fb_heap_defaults(),
        .policy = fb_policy_defaults(),
        .hooks = {.event = report},
    };
    options.policy.timeout = TIMEOUT_MS;

    struct fb_time now = fb_time_now();
    struct fb_world *world = fb_world_open(&options, now, error);
    if (!world)
        return false;
    bool walked = walk(world, &now, path, error);
    return fb_world_close(world, error) && walked;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: walk WORLD STATE MAP\n", stderr);
        return EXIT_FAILURE;
    }
    struct fb_error error;
    struct fb_folder *folder = fb_folder_open(argv[1], NULL, &error);
    bool ok = folder && run(folder, argv[2], argv[3], &error);
    fb_folder_close(folder);
    if (!ok)
        fprintf(stderr, "walk: %s\n", error.message);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
