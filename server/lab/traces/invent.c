/* Making up a trace, for a world that has no recording yet.
 *
 * Town dwellers go in and out of the buildings at home. Travellers cross the tiles, and explore
 * what they find there. Both hold and prefetch maps about when a real player's steps would. */
#include "server/lab/traces/traces.h"

#include "common/base/dice.h"
#include "common/base/util.h"

enum {
    STEP_MS = 120,
    TRAVELLERS_IN_FIVE = 2,
    DEEPEST = 4,

    /* A tile is prefetched this many steps before it comes into view, and both tiles are then in
     * view for twice the range of sight. An exit's map is prefetched from two steps away. */
    TILE_LEAD = 6,
    TILE_OVERLAP = 24,
    EXIT_LEAD = 2,
};

struct walker {
    struct trace *trace;
    struct dice dice;
    int64_t now, end;
    struct trace_map *here;
    struct fb_error *error;
    bool has_failed;
};

static void linger(struct walker *walker, int least_seconds, int most_seconds)
{
    walker->now += dice_between(&walker->dice, 1000 * least_seconds, 1000 * most_seconds);
}

/* Returns NULL if the path is NULL, or its map does not load. */
static struct trace_map *find(struct walker *walker, const char *path)
{
    struct trace_map *map = path ? trace_map(walker->trace, path, walker->error) : NULL;
    walker->has_failed |= path && !map;
    return map && !map->failure ? map : NULL;
}

static void move(struct walker *walker, struct trace_map *to, int64_t lead, int64_t overlap)
{
    if (walker->now + (lead + overlap) * STEP_MS >= walker->end) {
        walker->now = MAX(walker->now, walker->end);
        return;
    }
    if (lead > 0)
        trace_add(walker->trace, walker->now, FB_REQUEST_PREFETCH, to);
    trace_add(walker->trace, walker->now += lead * STEP_MS, FB_REQUEST_HOLD, to);
    trace_add(walker->trace, walker->now += overlap * STEP_MS, FB_REQUEST_RELEASE, walker->here);
    walker->here = to;
}

/* The lesser of two throws, so that some exits are far more popular than others. */
static struct trace_map *choose_exit(struct walker *walker)
{
    uint32_t count = (uint32_t)walker->here->exits.count;
    uint32_t first = dice_below(&walker->dice, count), second = dice_below(&walker->dice, count);
    return count > 0 ? find(walker, walker->here->exits.items[MIN(first, second)]) : NULL;
}

/* Goes through some exits, one after another, and comes back the same way. */
static void explore(struct walker *walker)
{
    struct trace_map *way_back[DEEPEST], *next;
    size_t depth = 0;
    while (depth < DEEPEST && (depth == 0 || dice_below(&walker->dice, 2)) &&
           (next = choose_exit(walker))) {
        way_back[depth++] = walker->here;
        move(walker, next, EXIT_LEAD, 0);
        linger(walker, 15, 180);
    }
    while (depth > 0) {
        move(walker, way_back[--depth], EXIT_LEAD, 0);
        linger(walker, 2, 15);
    }
}

static void journey(struct walker *walker)
{
    int heading = dice_choose(&walker->dice, FB_EDGES);
    for (int tiles = dice_between(&walker->dice, 3, 15); tiles > 0; tiles--) {
        struct trace_map *next = find(walker, walker->here->tiles[heading]);
        if (next) {
            move(walker, next, TILE_LEAD, TILE_OVERLAP);
            walker->now += (int64_t)MAX(0, next->width - TILE_LEAD - TILE_OVERLAP) * STEP_MS;
        }
        if (!next || dice_below(&walker->dice, 4) == 0)
            heading = (heading + (dice_below(&walker->dice, 2) ? 1 : FB_EDGES - 1)) % FB_EDGES;
    }
}

static void live(struct walker *walker, struct trace_map *home, bool is_traveller)
{
    trace_add(walker->trace, walker->now, FB_REQUEST_HOLD, home);
    while (walker->now < walker->end && !walker->has_failed) {
        if (is_traveller)
            journey(walker);
        linger(walker, 5, 60);
        explore(walker);
        if (walker->here != home && dice_below(&walker->dice, 4) == 0)
            move(walker, home, 0, 0);
    }
    trace_add(walker->trace, walker->end, FB_REQUEST_RELEASE, walker->here);
}

bool trace_invent(struct trace *trace, const char *home_path, struct crowd_plan plan,
                  struct fb_error *error)
{
    struct trace_map *home = trace_map(trace, home_path, error);
    if (!home)
        return false;
    if (home->failure)
        return fb_fail(error, FB_INVALID, "the start map does not load: %s", home->failure);
    for (long player = 0; player < plan.players; player++) {
        struct walker walker = {.trace = trace,
                                .dice = dice_for((uint64_t)plan.seed, (uint64_t)player),
                                .end = plan.seconds * 1000,
                                .here = home,
                                .error = error};
        live(&walker, home, player % 5 < TRAVELLERS_IN_FIVE);
        if (walker.has_failed)
            return false;
    }
    return true;
}
