#include "server/commands/social.h"

void do_say(struct player *player, char *arguments)
{
    if (!*arguments) {
        player_say(player, TONE_REFUSAL, "Say what?");
        return;
    }
    player_say(player, TONE_SPEECH, "You say: %s", arguments);

    /* Whoever is not keeping up misses the remark. Otherwise talk could get them disconnected. */
    struct player *other;
    DL_FOREACH (player->game->players, other)
        if (other != player && other->front && !other->front->is_congested(other->context) &&
            site_set_has(&other->in_view, player->character->place.site))
            player_say(other, TONE_SPEECH, "%s says: %s", player->character->name, arguments);
}

void do_who(struct player *player, char *arguments UNUSED)
{
    size_t count = player->game->stats.players;
    player_say(player, TONE_TITLE, "%zu player%s:", count, count == 1 ? "" : "s");
    const struct player *other;
    DL_FOREACH (player->game->players, other) {
        const struct character *character = other->character;
        player_say(player, TONE_PLAIN, "  %-*s %s%s", MAX_NAME, character->name,
                   character->place.site ? fb_site_path(character->place.site) : "arriving",
                   other->is_operator ? " (operator)" : "");
    }
}

void do_quit(struct player *player, char *arguments UNUSED)
{
    bool drops = character_is_guest(player->character) && player_body(player)->inventory;
    player_say(player, TONE_PLAIN, "%sGoodbye.",
               drops ? "What you carried falls to the ground. " : "");
    player->leaving = true;
}
