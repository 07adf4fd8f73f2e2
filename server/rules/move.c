#include "server/rules/move.h"

#include "server/player/holds.h"
#include "server/rules/effects.h"
#include "server/rules/prefetch.h"
#include "server/view/layers.h"

void move_to(struct player *player, struct fb_object *body, struct fb_place place)
{
    struct game *game = player->game;
    effect_leaving(game, body);
    glow_remember(game->world, body);
    fb_object_put(game->world, body, fb_site_map(place.site), place.x, place.y);
    character_set_place(player->character, place);
    player->owed_view = player->sees_moves;
    player->has_acted = true;
    player_expect_view(player);
    player->teleporter_tried = false;
    if (body->inventory || !character_is_guest(player->character))
        character_moved(&game->characters, player->character);
    player->view_is_loaded = player_hold_view(player);
    prefetch_around(player);
}
