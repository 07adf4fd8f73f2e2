#include "server/rules/timed_gate.h"

#include "server/rules/gate.h"
#include "server/rules/slide.h"

/* Its archetype gives it a speed, which counts only once a signal has come. */
static double pace(const struct game *game, const struct fb_object *gate)
{
    return slide_keeping(gate) == STORED ? mechanism_speed(game, gate) : 0;
}

static void open_for_a_while(const struct signal *signal)
{
    struct fb_object *gate = signal->head;
    double speed =
        mechanism_speed(signal->game, &(struct fb_object){.kind = gate->kind->archetype->kind});
    slide_begin(signal->game, gate, true, speed > 0 ? speed : SLIDE_SPEED);
    mechanism_set(signal->game, gate, FB_KEY_HP, fb_object_int(gate, FB_KEY_MAXHP));
}

static bool heeds(const struct signal *signal)
{
    return pace(signal->game, signal->head) > 0 || !gate_stands_open(signal->game, signal->head);
}

/* `hp` counts the turns for which it has still to stand open. */
static void run(struct game *game, struct fb_object *gate)
{
    int64_t turns = fb_object_int(gate, FB_KEY_HP);
    if (!mechanism_is_on(gate)) {
        if (gate_move(game, gate))
            slide_stop(game, gate, STORED);
    } else if (!gate_stands_open(game, gate)) {
        gate_move(game, gate);
    } else if (turns > 1) {
        mechanism_set(game, gate, FB_KEY_HP, turns - 1);
    } else {
        mechanism_set(game, gate, FB_KEY_VALUE, false);
    }
}

const struct behaviour timed_gate_behaviour = {
    .open = gate_open_by_hand,
    .wake = gate_match_tails,
    .signal = open_for_a_while,
    .heeds = heeds,
    .pace = pace,
    .run = run,
};
