/* A player: joining and leaving, output, activities, the maps that the player keeps in memory,
 * health, and finding things within reach. */
#include "server/player/player.h"

#include <firebreak/lifetime.h>

#include "server/base/text.h"
#include "server/view/things.h"
#include "server/view/view.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Joining and leaving. */

struct player *player_add(struct game *game, const struct front *front, void *context,
                          const char *address)
{
    struct player *player = calloc(1, sizeof *player);
    if (!player)
        return NULL;
    *player = (struct player){
        .game = game, .front = front, .context = context, .sees_moves = true, .sees_colour = true};
    snprintf(player->address, sizeof player->address, "%s", address);
    player->last_heard = game->now.monotonic;
    DL_APPEND(game->logging_in, player);
    return player;
}

struct player *player_add_shell(struct game *game, const struct front *front, void *context,
                                const char *address)
{
    struct player *player = player_add(game, front, context, address);
    if (player) {
        DL_DELETE(game->logging_in, player);
        DL_APPEND(game->shells, player);
        player->is_shell = player->is_operator = true;
    }
    return player;
}

const char *player_name(const struct player *player)
{
    return player->character ? player->character->name : player->address;
}

void player_admit(struct player *player, struct character *character)
{
    struct game *game = player->game;
    DL_DELETE(game->logging_in, player);
    DL_APPEND(game->players, player);
    game->stats.players++;
    player->character = character;
    character->player = player;
    character_return(&game->characters, character);
    character_set_last_visit(&game->characters, character, game->now.wall);
    log_write(game->log, LOG_INFO, "%s joined from %s", character->name, player->address);
}

void player_remove(struct player *player)
{
    struct game *game = player->game;
    player_queue(player, NULL);
    player_release_text(player);
    if (player->character) {
        log_write(game->log, LOG_INFO, "%s left", player->character->name);
        game->guest_left_bodiless |= player->front && character_is_guest(player->character) &&
                                     player->character->packed.length > 0;
        character_set_last_visit(&game->characters, player->character, game->now.wall);
        character_leave(&game->characters, player->character);
        DL_DELETE(game->players, player);
        game->stats.players--;
    } else if (player->is_shell) {
        DL_DELETE(game->shells, player);
    } else {
        DL_DELETE(game->logging_in, player);
    }
    game->swap_watchers -= player->sees_swaps;
    site_set_release(&player->needed);
    site_set_release(&player->in_view);
    player_set_subject(player, NULL);
    if (player->front)
        player->front->close(player->context);

    /* A password may have been typed ahead. */
    if (player->input.data)
        sodium_memzero(player->input.data, player->input.capacity);
    fb_buffer_free(&player->input);
    free(player->arrival_message);
    free(player);
}

/* -------------------------------------------------------------------------------------------------
 * Output. */

/* More text than this would not fit on a screen anyway. */
enum { MOST_HELD_TEXT = 4096 };

void player_say(struct player *player, enum tone tone, const char *format, ...)
{
    if (!player->front)
        return;
    struct fb_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    fb_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    player_send_text(player, tone, &text);
    fb_buffer_free(&text);
}

void player_say_out_of_memory(struct player *player)
{
    player_say(player, TONE_REFUSAL, "The server is out of memory.");
}

void player_show_message(struct player *player, const struct fb_object *object)
{
    const char *words = fb_object_text(object, FB_KEY_MSG);
    if (thing_has_dialogue(object))
        player_say(player, TONE_NOTICE, "You may get an answer if you `say hello`.");
    else if (words)
        player_say(player, TONE_READING, "%s", words);
}

void player_send_text(struct player *player, enum tone tone, struct fb_buffer *text)
{
    size_t length = text->length;
    while (length > 0 && text->data[length - 1] == '\n')
        length--;
    fb_buffer_truncate(text, length);
    if (tone != TONE_NOTICE && player->holds_text && player->held_text.length < MOST_HELD_TEXT) {
        fb_buffer_printf(&player->held_text, "%c%s%c", '0' + tone, fb_buffer_text(text), '\0');
        return;
    }
    if (tone != TONE_NOTICE && player->held_text.length > 0)
        player_release_text(player);
    player->front->text(player->context, tone, fb_buffer_text(text));
}

void player_expect_view(struct player *player)
{
    player->holds_text = player->sees_moves;
}

void player_release_text(struct player *player)
{
    const struct fb_buffer *held = &player->held_text;
    for (size_t at = 0; at < held->length; at += strlen(held->data + at) + 1)
        player->front->text(player->context, (enum tone)(held->data[at] - '0'),
                            held->data + at + 1);
    fb_buffer_free(&player->held_text);
    player->holds_text = false;
}

void announce_on_map(struct game *game, const struct fb_object *object, const char *text)
{
    /* A player whose client is not keeping up misses the text, so that it cannot overflow their
     * connection. */
    const struct fb_site *site = fb_map_site(object->map);
    struct player *player;
    DL_FOREACH (game->players, player)
        if (player->character->place.site == site && player->front &&
            !player->front->is_congested(player->context))
            player_say(player, TONE_READING, "%s", text);
}

/* -------------------------------------------------------------------------------------------------
 * Queues and activities. */

bool player_is_idle(const struct player *player)
{
    return !player->activity && !player->errand && player_bytes_queued(player) == 0;
}

bool player_drop_input(struct player *player)
{
    size_t size = player_bytes_queued(player);
    if (size > 0) /* A line may hold a password. */
        explicit_bzero(player->input.data + player->input_taken, size);
    fb_buffer_truncate(&player->input, player->input_taken);
    player->has_backlog = false;
    return size > 0;
}

void player_queue(struct player *player, struct player **queue)
{
    if (player->queue)
        DL_DELETE2(*player->queue, player, prev_queued, next_queued);
    if (queue)
        DL_APPEND2(*queue, player, prev_queued, next_queued);
    player->queue = queue;
}

void player_set_subject(struct player *player, struct fb_site *site)
{
    fb_site_ref(site);
    fb_site_unref(player->subject);
    player->subject = site;
}

enum progress player_run_activity(struct player *player)
{
    while (player->activity && !player->leaving) {
        activity *current = player->activity;
        enum progress progress = current(player);
        if (progress != DONE)
            return progress;
        if (player->activity == current)
            player->activity = NULL;
        site_set_release(&player->needed);
    }
    return DONE;
}

void player_interrupt(struct player *player)
{
    player->activity = NULL;
    site_set_release(&player->needed);
    player_queue(player, &player->game->for_poll);
}

/* -------------------------------------------------------------------------------------------------
 * The maps that a player keeps in memory: those in view, and those that an activity waits for. */

bool site_set_has(const struct site_set *set, const struct fb_site *site)
{
    for (size_t i = 0; i < set->sites.count; i++)
        if (set->sites.items[i] == site)
            return true;
    return false;
}

void site_set_hold(struct site_set *set, struct fb_site *site)
{
    if (!site_set_has(set, site) && array_push(&set->sites, site))
        fb_site_hold(site);
}

void site_set_release(struct site_set *set)
{
    for (size_t i = 0; i < set->sites.count; i++)
        fb_site_release(set->sites.items[i]);
    array_free(&set->sites);
}

void player_cover(const struct player *player, int radius,
                  void (*visit)(void *, const struct fb_patch *), void *context)
{
    struct fb_place corner = player->character->place;
    corner.x -= radius;
    corner.y -= radius;
    fb_place_cover(corner, 2 * radius + 1, 2 * radius + 1, visit, context);
}

struct holding {
    struct site_set held;
    bool complete;
};

static void hold_patch(void *context, const struct fb_patch *patch)
{
    struct holding *holding = context;
    site_set_hold(&holding->held, patch->site);
    if (!patch->map && fb_site_state(patch->site) != FB_SITE_FAILED)
        holding->complete = false;
}

struct comparison {
    const struct site_set *held;
    size_t matched;
    bool differs;
};

static void compare_patch(void *context, const struct fb_patch *patch)
{
    struct comparison *comparison = context;
    size_t next = comparison->matched++;
    comparison->differs |= !patch->map || next >= comparison->held->sites.count ||
                           comparison->held->sites.items[next] != patch->site;
}

/* Whether the maps in view are exactly those that are held, and all are in memory. That is so after
 * most steps. */
static bool view_is_held(const struct player *player)
{
    struct comparison comparison = {.held = &player->in_view};
    player_cover(player, SIGHT_RADIUS, compare_patch, &comparison);
    return !comparison.differs && comparison.matched == player->in_view.sites.count;
}

bool player_hold_view(struct player *player)
{
    if (view_is_held(player))
        return true;

    /* The new holds come first, so that a map which stays in view is never idle in between. */
    struct holding holding = {.complete = true};
    player_cover(player, SIGHT_RADIUS, hold_patch, &holding);
    if (holding.held.sites.failed) {
        /* Without a hold, the map underfoot could be swapped out with the player on it. */
        player->leaving = true;
        site_set_release(&holding.held);
        return true;
    }
    site_set_release(&player->in_view);
    player->in_view = holding.held;
    return holding.complete;
}

enum progress player_resolve(struct player *player, struct fb_place *place, enum fb_reach *reach)
{
    *reach = fb_place_resolve(place);
    if (*reach != FB_NOT_READY)
        return DONE;
    site_set_hold(&player->needed, place->site);
    return fb_site_state(place->site) == FB_SITE_FAILED || player->needed.sites.failed ? DONE
                                                                                       : WHEN_READY;
}

/* -------------------------------------------------------------------------------------------------
 * Bodies and their health. */

struct fb_object *player_body(const struct player *player)
{
    return player->character ? fb_object_resolve(player->game->world, player->character->body)
                             : NULL;
}

struct player *player_of(struct game *game, const struct fb_object *object)
{
    const struct character *character =
        object->flags & FB_OBJECT_TRANSIENT
            ? character_find(&game->characters, fb_object_name(object))
            : NULL;
    return character && character->player && !character->player->leaving ? character->player : NULL;
}

bool object_is_ghost(struct game *game, const struct fb_object *object)
{
    const struct player *player = player_of(game, object);
    return player && player->is_ghost;
}

struct player *player_on(struct game *game, const struct fb_object *object)
{
    const struct fb_object *body = fb_map_top(object->map, object->x, object->y);
    while (body && !(body->flags & FB_OBJECT_TRANSIENT))
        body = fb_map_skip_items(body);
    return body ? player_of(game, body) : NULL;
}

enum {
    FULL_HEALTH = 100,
    TICKS_PER_HEALING = 8, /* A point a second. */
};

/* Healing is worked out when somebody asks, so that it costs a tick nothing. */
struct health player_health(const struct player *player)
{
    uint64_t healed = (player->game->stats.ticks - player->wounded_at) / TICKS_PER_HEALING;
    return (struct health){
        FULL_HEALTH - player->wounds + (int)MIN(healed, (uint64_t)player->wounds), FULL_HEALTH};
}

int player_wound(struct player *player, int damage)
{
    uint64_t now = player->game->stats.ticks;
    int health = player_health(player).now - (player->is_ghost ? 0 : damage);
    player->wounds = health > 0 ? FULL_HEALTH - health : 0;

    /* The ticks that have gone toward the next point still count, or steady blows would stop all
     * healing. */
    player->wounded_at = now - (now - player->wounded_at) % TICKS_PER_HEALING;
    return health;
}

/* -------------------------------------------------------------------------------------------------
 * Finding the things within reach. */

/* A tag is a handle squeezed into 31 bits. A stale tag could match only if its slot had been used
 * again a multiple of 512 times, and for something that is within the same player's reach. */
enum { SLOT_BITS = 22 };

uint32_t player_tag(const struct player *player, struct fb_object *object)
{
    struct fb_handle handle = fb_object_handle(player->game->world, object);
    if (handle.generation == 0 || handle.slot + 1 >= 1U << SLOT_BITS)
        return 0;
    return (handle.generation << SLOT_BITS | (handle.slot + 1)) & INT32_MAX;
}

struct fb_object *player_underfoot(const struct player *player)
{
    const struct fb_object *body = player_body(player);
    return fb_map_top(body->map, body->x, body->y);
}

bool player_stands_on(const struct player *player, const struct fb_object *head)
{
    const struct fb_object *body = player_body(player);
    if (head->map == body->map && head->x == body->x && head->y == body->y)
        return true;
    struct fb_object *object =
        fb_object_is(head, FB_TRAIT_HAS_PARTS) ? player_underfoot(player) : NULL;
    while (object && fb_object_head(object) != head)
        object = fb_map_skip_items(object);
    return object != NULL;
}

struct fb_object *player_open_container(const struct player *player)
{
    const struct fb_object *body = player_body(player);
    struct fb_object *container = fb_object_resolve(player->game->world, player->open_container);
    if (!body || !container)
        return NULL;

    /* A container stays open only while it is in the player's pack, or underfoot and not in another
     * player's pack. */
    const struct fb_object *root = fb_object_root(container);
    if (root->flags & FB_OBJECT_TRANSIENT)
        return root == body ? container : NULL;
    return player_stands_on(player, root) ? container : NULL;
}

struct fb_object *player_find(const struct player *player, struct fb_object *top, const char *name,
                              bool (*test)(const struct fb_object *))
{
    long tag;
    if (name[0] != '#' || !text_to_long(name + 1, 1, INT32_MAX, &tag))
        return search_list(top, name, FIT_PART, test);
    for (struct fb_object *object = thing_first(top); object; object = thing_next(object))
        if (object->flags & FB_OBJECT_HAS_HANDLE && player_tag(player, object) == tag)
            return !test || test(object) ? object : NULL;
    return search_list(top, name, FIT_WHOLE, test);
}

struct fb_object *player_find_at_hand(const struct player *player, const char *name,
                                      bool (*test)(const struct fb_object *))
{
    const struct fb_object *open = player_open_container(player);
    struct fb_object *object = player_find(player, player_underfoot(player), name, test);
    if (!object && *name)
        object = player_find(player, player_body(player)->inventory, name, test);
    if (!object && *name && open)
        object = player_find(player, open->inventory, name, test);
    return object;
}
