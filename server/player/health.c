#include "server/player/health.h"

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
