#include "server/rules/gate.h"

#include "server/rules/stacks.h"

static bool open_gate(struct player *player, struct fb_object *gate)
{
    struct fb_world *world = player->game->world;
    if (player->game->gates_need_signals)
        return false;

    /* Tails are not stored, so a gate that has them could not stay open. It goes as a door does. */
    if (fb_object_is(gate, FB_TRAIT_HAS_PARTS | FB_TRAIT_ALIVE)) {
        spill_and_destroy(world, gate);
        return true;
    }
    return (!fb_object_is(gate, FB_TRAIT_BLOCKS_VIEW) ||
            fb_object_set(world, gate, FB_KEY_BLOCKSVIEW, "0")) &&
           fb_object_set(world, gate, FB_KEY_MOVE_BLOCK, "0");
}

const struct behaviour gate_behaviour = {
    .open = open_gate,
};
