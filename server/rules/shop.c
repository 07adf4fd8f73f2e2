#include "server/rules/shop.h"

#include "server/view/things.h"

void shop_settle(struct player *player)
{
    struct fb_object *body = player_body(player);
    size_t settled = 0;

    /* A hoard is mostly runs of one kind, and reading an attribute is slow. */
    const struct fb_kind *paid = NULL;
    for (struct fb_object *each = body; (each = fb_object_walk(body, each));) {
        if (each->kind != paid && thing_is_unpaid(each))
            settled += fb_object_set(player->game->world, each, FB_KEY_UNPAID, "0");
        else
            paid = each->kind;
    }
    if (settled == 0)
        return;
    character_changed(&player->game->characters, player->character);
    player_say(player, TONE_PLAIN, "The shop asks no price. The goods are yours.");
}
