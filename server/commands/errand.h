/* errand.h - the rest of a command that waits for the helper thread or for the disk. Loop thread
 * only.
 *
 * An errand is the first member of a struct that holds what the command needs. It goes in steps,
 * and a step that starts no other ends it. The player's later commands wait until then. Unlike an
 * activity, it outlasts being summoned, defeated or lifted off a map. If the player leaves, no
 * further step is taken. */
#ifndef SERVER_COMMANDS_ERRAND_H
#define SERVER_COMMANDS_ERRAND_H

#include "common/base/workers.h"
#include "server/player/player.h"

typedef void errand_step(struct player *player, struct errand *errand);

struct errand {
    struct job job;
    struct player *player; /* NULL if the player left while the work was running. */
    void (*work)(struct errand *errand);
    bool is_working;
    uint64_t checkpoint; /* The one that `next` waits for, or 0. */
    errand_step *next;
    size_t size;
    struct fb_buffer findings; /* For a step or the work to fill. It is freed with the errand. */
};

/* Returns `size` bytes that begin with an errand and are otherwise zero. They are wiped and freed
 * when it ends. Start its first step at once. Returns NULL, having told the player, if memory ran
 * out. */
void *errand_begin(struct player *player, size_t size);

/* Has the helper thread call `work`, which may touch nothing of the game's, and then takes `next`.
 */
void errand_work(struct errand *errand, void (*work)(struct errand *errand), errand_step *next);

/* Takes `next` once every change so far is on disk, or the store is failing. errand_is_saved()
 * tells which. */
void errand_save(struct errand *errand, errand_step *next);
bool errand_is_saved(const struct errand *errand);

/* For a player who has an errand: errand_resume() makes it the activity again after another has
 * taken its place, and errand_end() ends it. */
void errand_resume(struct player *player);
void errand_end(struct player *player);

#endif
