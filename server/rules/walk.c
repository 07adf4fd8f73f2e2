/* Walking. The activity walk() takes one step a tick. It resolves the next square, waiting if that
 * is on a tile that is not in memory, and deals with whatever is in the way. Then it calls
 * move_to(), and sets off what is on the new square. walk_find_route() chooses the steps that lead
 * to a square that a player has pointed at. */
#include "server/rules/rules.h"

#include "server/rules/base/effects.h"
#include "server/rules/base/move.h"

#include <limits.h>
#include <stdlib.h>

static void open_what_is_shut(struct player *player, struct fb_map *map, int x, int y)
{
    /* Opening one thing changes the square, so the search then starts again from the top. */
    struct fb_object *object = fb_map_top(map, x, y);
    while (object) {
        struct fb_object *head = fb_object_head(object);
        bool shut = fb_object_is(object, FB_TRAIT_ALIVE) ||
                    fb_object_traits(object)->move_block & FB_MOVE_WALK;
        if (shut && type_open(player, head)) {
            player_say(player, TONE_PLAIN, "You open the %s.", fb_object_name(head));
            object = fb_map_top(map, x, y);
        } else {
            object = fb_map_skip_items(object);
        }
    }
}

static void report_obstacle(struct player *player, const struct fb_object *obstacle)
{
    if (fb_object_is(obstacle, FB_TRAIT_INVISIBLE))
        player_say(player, TONE_REFUSAL, "Your way is blocked.");
    else
        player_say(player, TONE_REFUSAL, "Your way is blocked: %s.", fb_object_name(obstacle));
    if (type_explains_itself(obstacle))
        player_show_message(player, obstacle);
}

static struct fb_object *obstacle_at(const struct player *player, struct fb_place place)
{
    return player->is_ghost ? NULL : type_obstacle(player, place);
}

/* Returns whether the walk may go on. */
static bool step_onto(struct player *player, struct fb_place place)
{
    struct fb_map *map = fb_site_map(place.site);
    struct fb_object *obstacle = obstacle_at(player, place);
    if (obstacle) {
        open_what_is_shut(player, map, place.x, place.y);
        obstacle = obstacle_at(player, place);
    }
    if (obstacle) {
        enum bump bump = type_bump(player, obstacle);
        if (bump != BUMP_LOOK_AGAIN)
            return bump == BUMP_WALK_ON;
        obstacle = obstacle_at(player, place);
    }
    if (obstacle) {
        report_obstacle(player, obstacle);
        return false;
    }

    struct game_stats *stats = &player->game->stats;
    stats->steps++;
    if (place.site != player->character->place.site) {
        stats->crossings++;
        stats->crossings_delayed += player->walk.waited;
    }
    player->walk.waited = false;
    player->walk.reached = place;
    struct fb_object *body = player_body(player);
    move_to(player, body, place);
    effect_arrival(player->game, body);
    return !type_step_on(player, fb_map_top(map, place.x, place.y));
}

/* A pit or a mover that takes the player elsewhere ends the walk. */
static bool was_moved(const struct player *player)
{
    struct fb_place place = player->character->place, reached = player->walk.reached;
    return place.site != reached.site || place.x != reached.x || place.y != reached.y;
}

static enum progress walk(struct player *player)
{
    uint64_t tick = player->game->stats.ticks;
    if (was_moved(player))
        return DONE;
    if (tick < player->next_step_tick)
        return NEXT_TICK;

    struct fb_place place = player->character->place;
    place.x += player->walk.dx;
    place.y += player->walk.dy;
    enum fb_reach reach;
    if (player_resolve(player, &place, &reach) != DONE) {
        player->walk.waited = true;
        return WHEN_READY;
    }
    if (reach != FB_REACHED) {
        player_say(player, TONE_REFUSAL, "%s",
                   reach == FB_NOWHERE ? "You cannot go that way: the map ends here."
                                       : "You stop: the way is closed.");
        return DONE;
    }

    /* The maps that this step waited for are in view now, and so are held anyway. A long walk must
     * not keep every map that it has waited for. */
    player->next_step_tick = tick + 1;
    bool goes_on = step_onto(player, place);
    site_set_release(&player->needed);
    dispatch_effects(player->game);
    return goes_on && player->activity == walk && --player->walk.steps > 0 ? NEXT_TICK : DONE;
}

void walk_begin(struct player *player, int dx, int dy, long steps)
{
    player->walk.dx = dx;
    player->walk.dy = dy;
    player->walk.steps = steps;
    player->walk.waited = false;
    player->walk.reached = player->character->place;
    player->activity = walk;
}

void walk_stop(struct player *player)
{
    if (player->activity != walk)
        return;
    bool had_commands = player_drop_input(player);
    player_interrupt(player);
    if (had_commands)
        player_say(player, TONE_NOTICE, "You stop, and what you typed after the walk is dropped.");
}

/* -------------------------------------------------------------------------------------------------
 * Finding a route, by an A* search of the squares around the goal.
 *
 * The search is made again for each step, because creatures move and a shop's mat picks its partner
 * at random. The area is centred on the goal so that each search sees the same squares. */

enum {
    ROUTE_SIDE = 2 * ROUTE_RADIUS + 1,

    STRAIGHT_COST = 2,
    DIAGONAL_COST = 3,
    /* More than any way round: for a mat, a creature, or what may not open. */
    LAST_RESORT_COST = DIAGONAL_COST * ROUTE_SIDE * ROUTE_SIDE,
};

struct node {
    struct fb_site *site; /* NULL where no map is in memory. */
    int x, y;             /* On that map. */
    int cost;             /* Of the best route to here so far. */
    int estimate;         /* The least that the rest of the route can cost. */
    int8_t east, south;   /* From the goal. */
    uint8_t direction;    /* Of that route's first step. */
    enum { UNSEEN, OPEN, CLOSED } state : 8;
};

struct route_search {
    const struct player *player;
    struct node nodes[ROUTE_SIDE][ROUTE_SIDE];
    struct node *start; /* NULL if the player is outside the area. */
    struct node *open[ROUTE_SIDE * ROUTE_SIDE];
    size_t open_count;
};

static int least_cost(int east, int south)
{
    int across = abs(east), down = abs(south);
    return STRAIGHT_COST * abs(across - down) + DIAGONAL_COST * MIN(across, down);
}

/* Returns NULL outside the area, and where there is no map. */
static struct node *node_at(struct route_search *search, int east, int south)
{
    if (abs(east) > ROUTE_RADIUS || abs(south) > ROUTE_RADIUS)
        return NULL;
    struct node *node = &search->nodes[east + ROUTE_RADIUS][south + ROUTE_RADIUS];
    return node->site ? node : NULL;
}

static void add_nodes(void *context, const struct fb_patch *patch)
{
    struct route_search *search = context;
    struct fb_place here = search->player->character->place;
    for (int x = 0; patch->map && x < patch->width; x++) {
        for (int y = 0; y < patch->height; y++) {
            struct node *node = &search->nodes[patch->left + x][patch->top + y];
            *node = (struct node){.site = patch->site,
                                  .x = patch->x + x,
                                  .y = patch->y + y,
                                  .east = (int8_t)(patch->left + x - ROUTE_RADIUS),
                                  .south = (int8_t)(patch->top + y - ROUTE_RADIUS)};
            node->estimate = least_cost(node->east, node->south);

            /* In a world that wraps round, the player may be in the area more than once. */
            if (node->site == here.site && node->x == here.x && node->y == here.y &&
                (!search->start || node->estimate < search->start->estimate))
                search->start = node;
        }
    }
}

/* Notes a route to `node`, which may be NULL, unless a cheaper one is known. */
static void offer_route(struct route_search *search, struct node *node, int cost, int direction)
{
    if (!node || (node->state != UNSEEN && node->cost <= cost))
        return;
    if (node->state != OPEN)
        search->open[search->open_count++] = node;
    node->state = OPEN;
    node->cost = cost;
    node->direction = (uint8_t)direction;
}

/* The head of what might take a player who stepped on the square elsewhere, or NULL. */
static const struct fb_object *find_diversion(const struct player *player, struct fb_place place)
{
    for (struct fb_object *part = fb_map_top(fb_site_map(place.site), place.x, place.y); part;
         part = fb_map_skip_items(part)) {
        const struct behaviour *row = type_row(fb_object_head(part));
        if (row->diverts && row->diverts(player, part))
            return fb_object_head(part);
    }
    return NULL;
}

/* Offers a route to wherever a step onto `node` would leave the player. No route pushes a boulder
 * or breaks a wall, which could spoil a puzzle. */
static void offer_step(struct route_search *search, struct node *node, int cost, int direction)
{
    const struct player *player = search->player;
    struct fb_place place = {node->site, node->x, node->y};
    if (node->estimate == 0) { /* Whatever is there, the player has asked for it. */
        offer_route(search, node, cost, direction);
        return;
    }
    const struct fb_object *obstacle = obstacle_at(player, place);
    if (obstacle && !type_row(obstacle)->opens_freely) {
        if (!type_row(obstacle)->open && is_walled(place))
            return;
        cost += LAST_RESORT_COST;
    }

    const struct fb_object *diversion = find_diversion(player, place);
    if (!diversion)
        offer_route(search, node, cost, direction);
    const struct behaviour *row = diversion ? type_row(diversion) : NULL;
    for (int cursor = 0; row && row->next_landing;) {
        struct fb_place to = row->next_landing(player, diversion, &cursor);
        if (to.site != node->site)
            break;
        offer_route(search,
                    node_at(search, node->east + to.x - node->x, node->south + to.y - node->y),
                    cost + LAST_RESORT_COST, direction);
    }
}

/* Takes the open node whose whole route may be the cheapest. Of equals it takes the nearest to the
 * goal, which keeps a search of open ground to one line of squares. */
static struct node *close_best(struct route_search *search)
{
    size_t best = 0;
    int least = INT_MAX;
    for (size_t i = 0; i < search->open_count; i++) {
        const struct node *node = search->open[i];
        int total = node->cost + node->estimate;
        if (total < least || (total == least && node->cost > search->open[best]->cost)) {
            best = i;
            least = total;
        }
    }
    struct node *node = search->open[best];
    search->open[best] = search->open[--search->open_count];
    node->state = CLOSED;
    return node;
}

struct route_step walk_find_route(const struct player *player, struct fb_place goal)
{
    struct route_search search = {.player = player};
    if (fb_site_map(goal.site))
        fb_place_cover((struct fb_place){goal.site, goal.x - ROUTE_RADIUS, goal.y - ROUTE_RADIUS},
                       ROUTE_SIDE, ROUTE_SIDE, add_nodes, &search);
    if (!search.start || search.start->estimate == 0)
        return (struct route_step){.kind = ROUTE_IS_OVER};

    const struct node *nearest = search.start;
    offer_route(&search, search.start, 0, 0);
    while (search.open_count > 0) {
        const struct node *node = close_best(&search);
        if (node->estimate == 0)
            return (struct route_step){
                node->cost <= DIAGONAL_COST ? ROUTE_LAST_STEP : ROUTE_GOES_ON, node->direction};
        if (node->cost < LAST_RESORT_COST && node->estimate < nearest->estimate)
            nearest = node;
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            struct fb_place step = one_step((struct fb_place){0}, direction);
            struct node *next = node_at(&search, node->east + step.x, node->south + step.y);
            int cost = node->cost + least_cost(step.x, step.y);

            /* A player who stands on a mat has to step off it and on again. */
            if (next && (next->state == UNSEEN || cost < next->cost || next == search.start))
                offer_step(&search, next, cost, node == search.start ? direction : node->direction);
        }
    }
    return (struct route_step){nearest == search.start ? ROUTE_NONE : ROUTE_GOES_ON,
                               nearest->direction};
}
