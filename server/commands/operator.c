#include "server/commands/operator.h"

#include "server/base/name.h"
#include "server/base/text.h"
#include "server/commands/named_site.h"
#include "server/rules/actors.h"
#include "server/rules/stacks.h"
#include "server/rules/travel.h"
#include "server/view/things.h"

#include <sodium.h>
#include <string.h>

enum { MOST_CREATED = 100000, DELAY_PER_WRONG_TOKEN_MS = 1000, MOST_WRONG_TOKENS = 5 };

static enum progress refuse_token(struct player *player)
{
    if (player->game->now.monotonic < player->paused_until)
        return NEXT_TICK;
    player_say(player, TONE_REFUSAL, "Wrong token. It is in operator.token, in the state folder.");
    player->leaving = player->wrong_tokens >= MOST_WRONG_TOKENS;
    return DONE;
}

void do_dm(struct player *player, char *arguments)
{
    struct game *game = player->game;
    size_t length = strlen(game->token);
    bool right = strlen(arguments) == length && sodium_memcmp(arguments, game->token, length) == 0;
    log_write(game->log, right ? LOG_INFO : LOG_WARNING, "%s from %s %s", player->character->name,
              player->address, right ? "is now an operator" : "gave a wrong operator token");
    if (!right) {
        player->paused_until =
            game->now.monotonic + (int64_t)++player->wrong_tokens * DELAY_PER_WRONG_TOKEN_MS;
        player_begin(player, refuse_token);
        return;
    }
    player->is_operator = true;
    player_say(player, TONE_PLAIN, "You are now an operator. `help` lists what you can do.");
    if (fb_world_stats(game->world)->store_failing)
        player_say(player, TONE_NOTICE, "[the server cannot save; the log says why]");
}

/* Cuts a number off the end of `text`, if one stands there after a space or a comma. Names of maps
 * and archetypes may have spaces in them, so arguments are read from the right. */
static bool take_last_number(char *text, long *number)
{
    size_t start = strlen(text);
    while (start > 0 && !strchr(" ,", text[start - 1]))
        start--;
    if (start == 0 || !text_to_long(text + start, INT32_MIN, INT32_MAX, number))
        return false;
    while (start > 0 && strchr(" ,", text[start - 1]))
        start--;
    text[start] = '\0';
    return true;
}

void do_goto(struct player *player, char *arguments)
{
    long x = 0, y = 0;
    bool has_square = !shown_site(player, arguments) && take_last_number(arguments, &y);
    bool is_garbled =
        has_square && (!take_last_number(arguments, &x) || x != (int16_t)x || y != (int16_t)y);
    if (is_garbled || !*arguments) {
        player_say(player, TONE_REFUSAL, "Usage: goto MAP [X Y]");
        return;
    }
    struct fb_site *site = named_site(player, arguments);
    if (site)
        travel_begin(player, (struct arrival){.target = {site, (int)x, (int)y},
                                              .at_entrance = !has_square,
                                              .exact = has_square,
                                              .corner_as_last_resort = true});
}

/* A name may be typed as it is shown, which for a graphical client is with round brackets. */
static struct player *named_player(struct game *game, const char *name)
{
    const struct character *character = character_find(&game->characters, name);
    if (character)
        return character->player;
    struct player *each;
    DL_FOREACH (game->players, each)
        if (name_is_same(each->character->name, name))
            break;
    return each;
}

void do_summon(struct player *player, char *arguments)
{
    struct player *other = named_player(player->game, arguments);
    if (!*arguments) {
        player_say(player, TONE_REFUSAL, "Usage: summon NAME");
    } else if (!other) {
        player_say(player, TONE_REFUSAL,
                   "Nobody called `%.80s` is playing; `who` lists the players.", arguments);
    } else if (other == player) {
        player_say(player, TONE_REFUSAL, "You are here already.");
    } else {
        const struct character *character = other->character;
        log_write(player->game->log, LOG_INFO, "%s summons %s", player->character->name,
                  character->name);
        player_say(other, TONE_NOTICE, "%s summons you.", player->character->name);
        player_interrupt(other);

        /* This map is in memory, so the journey is over before the operator's next command. */
        travel_begin(other, (struct arrival){.target = player->character->place});
        player_run_activity(other);
        player_say(player, TONE_PLAIN, "You summon %s.", character->name);
    }
}

static const struct fb_archetype *named_archetype(const struct fb_archetypes *archetypes,
                                                  const char *name)
{
    const struct fb_archetype *archetype = fb_archetype_find(archetypes, name);
    for (size_t i = 1; !archetype && i < fb_archetypes_count(archetypes); i++)
        if (name_is_shown_as(fb_archetype_at(archetypes, i)->name, name))
            archetype = fb_archetype_at(archetypes, i);
    return archetype;
}

static void suggest_archetype(struct player *player, const char *name)
{
    const struct fb_archetypes *archetypes = fb_world_archetypes(player->game->world);
    struct suggestion suggestion = {.wanted = name};
    for (size_t i = 1; i < fb_archetypes_count(archetypes); i++)
        fbi_suggestion_consider(&suggestion, fb_archetype_at(archetypes, i)->name);
    if (fbi_suggestion_is_close(&suggestion))
        player_say(player, TONE_REFUSAL, "There is no archetype `%s`. Did you mean `%s`?", name,
                   suggestion.best);
    else
        player_say(player, TONE_REFUSAL, "There is no archetype `%s`.", name);
}

/* Makes one stack if the archetype stacks, and else one piece. Returns the number of pieces. */
static long create_some(struct player *player, const struct fb_archetype *archetype, long wanted)
{
    struct fb_world *world = player->game->world;
    struct fb_object *body = player_body(player), *object = fb_object_create(world, archetype, 0);
    if (!object)
        return 0;
    long count = fb_object_int(object, FB_KEY_NROF) > 0 ? wanted : 1;
    if (count != thing_count(object) && !stack_set_count(world, object, count)) {
        fb_object_destroy(world, object);
        return 0;
    }

    if (thing_can_be_taken(object)) {
        fb_object_give(world, object, body);
        stack_merge(world, object, MERGE_THOROUGHLY);
    } else {
        fb_object_drop(world, object, body->map, body->x, body->y);
        actors_add(player->game, object);
    }
    return count;
}

void do_create(struct player *player, char *arguments)
{
    const struct fb_archetypes *archetypes = fb_world_archetypes(player->game->world);
    long wanted = 1;
    if (!fb_archetype_find(archetypes, arguments))
        take_last_number(arguments, &wanted);
    const struct fb_archetype *archetype = named_archetype(archetypes, arguments);
    if (!*arguments || wanted < 1 || wanted > MOST_CREATED) {
        player_say(player, TONE_REFUSAL,
                   "Usage: create ARCHETYPE [COUNT], with a count from 1 to %d", MOST_CREATED);
        return;
    }
    if (!archetype) {
        suggest_archetype(player, arguments);
        return;
    }

    long made = 0;
    for (long count; made < wanted && (count = create_some(player, archetype, wanted - made)) > 0;)
        made += count;
    character_changed(&player->game->characters, player->character);
    bool carried = thing_can_be_taken(&(struct fb_object){.kind = archetype->kind});
    player_say(player, TONE_PLAIN, "Created %ld of %s, %s.%s", made, archetype->name,
               carried ? "in your pack" : "underfoot", made < wanted ? " Memory ran out." : "");
}

void do_reload(struct player *player, char *arguments UNUSED)
{
    struct fb_buffer report = {0};
    player->game->host.reload(player->game->host.context, &report);
    player_say(player, TONE_PLAIN, "%s", fb_buffer_text(&report));
    fb_buffer_free(&report);
}

void do_shutdown(struct player *player, char *arguments UNUSED)
{
    log_write(player->game->log, LOG_INFO, "%s shuts the server down", player->character->name);
    player->game->host.shut_down(player->game->host.context);
}
