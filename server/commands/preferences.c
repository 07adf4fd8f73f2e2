#include "server/commands/preferences.h"

#include <string.h>

/* With no argument it turns the setting over. */
static void parse_switch(struct player *player, const char *argument, const char *what,
                         bool *setting)
{
    if (*argument && strcasecmp(argument, "on") != 0 && strcasecmp(argument, "off") != 0) {
        player_say(player, TONE_REFUSAL, "Say `on` or `off`.");
        return;
    }
    *setting = *argument ? strcasecmp(argument, "on") == 0 : !*setting;
    player_say(player, TONE_PLAIN, "%s: %s.", what, *setting ? "on" : "off");
}

void do_view(struct player *player, char *arguments)
{
    parse_switch(player, arguments, "The view after each move", &player->sees_moves);
    player->owed_view &= player->sees_moves;
}

void do_colour(struct player *player, char *arguments)
{
    parse_switch(player, arguments, "Colour", &player->sees_colour);
}

void do_watch(struct player *player, char *arguments)
{
    player->game->swap_watchers -= player->sees_swaps;
    parse_switch(player, arguments, "Notices of loads and swaps", &player->sees_swaps);
    player->game->swap_watchers += player->sees_swaps;
}

void do_ghost(struct player *player, char *arguments)
{
    parse_switch(player, arguments, "Passing walls unharmed", &player->is_ghost);
}
