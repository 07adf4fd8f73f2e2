/* internal.h - the game's own state, shared by the files of this folder. */
#ifndef SERVER_GAME_INTERNAL_H
#define SERVER_GAME_INTERNAL_H

#include <firebreak/edit.h>

#include "common/base/containers.h"
#include "common/base/util.h"
#include "server/game/game.h"

enum { MAX_NAME = 24 };

/* Somebody who lives in the world, playing now or not. A guest is one too, for as long as the guest
 * is connected or has anything left to drop. */
struct character {
    char name[MAX_NAME + 1];
    char *secret;          /* The password's hash. Empty for a guest. */
    struct fb_place place; /* The site is NULL before the first arrival. */

    /* What the character carries is in the body while there is one, and else in the text. */
    struct fb_handle body;
    struct fb_buffer packed;

    struct player *player;
    int64_t next_attempt; /* At its password, unless the last one was right. */
    bool stored;          /* The store has a record of it. */
    bool unsaved;
    struct character *next_unsaved;
    char key[MAX_NAME + 1]; /* The name in lower case. */
    UT_hash_handle hh;
};

/* Sites that are held. All zeroes is an empty set. */
struct site_set {
    struct fb_buffer sites;
};

enum progress {
    DONE,
    NEXT_TICK,
    WHEN_READY, /* Of something that a worker is doing. It is looked at every tick as well. */
};

/* Something that a player is in the middle of. No later command runs until it returns DONE. */
typedef enum progress activity(struct player *player);

struct arrival {
    struct fb_place target;
    bool at_entrance;          /* Of the target's map, whatever the coordinates say. */
    bool defaults_to_entrance; /* For a coordinate that is negative. */
    bool exact;                /* Even if the square is blocked. */
    bool any_square;           /* Will do, if the entrance is off the map too. */
    char *message;             /* To show on arriving, or NULL. */
};

struct login;

struct player {
    struct game *game;
    const struct front *front; /* NULL for a guest who is only there to drop things. */
    void *context;
    char address[64];

    struct login *login; /* Until it is over, and then there is a character. */
    struct character *character;
    bool is_operator;
    bool sees_moves, sees_colour, sees_swaps;

    struct fb_buffer input; /* Lines, each ending in a NUL. */
    size_t input_taken;
    bool input_paused, input_ended;
    int credit; /* What commands cost, refilled each tick. */
    uint64_t credited_tick;
    bool view_is_loaded; /* All of it was, after the last move. */
    bool owed_view, owed_prompt, leaving;

    activity *activity;
    struct site_set needed;  /* By the activity. */
    struct site_set watched; /* In view. */
    union {
        struct {
            int dx, dy;
            long steps;
            bool waited;
        } walk;
        struct arrival arrival;
        struct {
            struct fb_site *site;
            enum fb_site_state state; /* That it is to leave. */
        } awaited;
        int64_t paused_until;
    };
    uint64_t next_step_tick;
    unsigned wrong_tokens;

    struct fb_handle open_container;
    bool teleporter_tried; /* The one underfoot, since the last move. */
    int wounds;            /* As of the tick `wounded_at`. */
    uint64_t wounded_at;

    struct player *prev, *next; /* In the game's `strangers` or `players`. */
    struct player **queue;      /* The game's `for_tick`, `for_poll` or `running`, or NULL. */
    struct player *prev_queued, *next_queued;
};

struct game {
    struct fb_world *world;
    struct game_host host;
    struct log *log;
    struct game_stats stats;
    struct fb_time now;
    int64_t started;

    struct fb_place start;
    char token[128];
    int64_t login_timeout;

    struct player *strangers; /* Not logged in yet, the oldest first. */
    struct player *players;
    struct player *for_tick, *for_poll, *running;
    size_t swap_watchers;
    bool maps_arrived;

    struct character *characters;
    struct character *unsaved;
    unsigned guests_so_far;
    bool monsters;
    uint64_t random;
    struct stage *stages;
    struct workers *hashers;
    struct summaries *summaries;
};

/* player.c */
void player_say(struct player *player, enum tone tone, const char *format, ...) FB_PRINTF(3, 4);
void player_begin(struct player *player, activity *what);
void player_queue(struct player *player, struct player **queue);

/* Breaks off what the player is doing, from outside their own turn. They go on later in the tick.
 */
void player_interrupt(struct player *player);

/* login.c */
bool login_begin(struct player *player);
void login_answer(struct player *player, char *line);
void login_prompt(struct player *player);
void login_end(struct player *player);
void login_expire(struct game *game);
void login_as(struct player *player, struct character *character);

/* character.c */
struct character *character_find(struct game *game, const char *name);
struct character *character_add(struct game *game, const char *name, const char *secret);
struct character *character_add_guest(struct game *game);
bool character_is_guest(const struct character *character);
void character_changed(struct game *game, struct character *character);
struct fb_object *character_embody(struct game *game, struct character *character);
void character_leave(struct game *game, struct character *character);
bool characters_read(struct game *game, struct fb_error *error);
void characters_free(struct game *game);

/* watch.c */
void site_set_hold(struct site_set *set, struct fb_site *site);
bool site_set_has(const struct site_set *set, const struct fb_site *site);
struct fb_site **site_set_members(const struct site_set *set, size_t *count);
void watch_cover(const struct player *player, int radius,
                 void (*visit)(void *, const struct fb_patch *), void *context);
void site_set_release(struct site_set *set);
bool watch_update(struct player *player); /* Returns whether all that is in view has loaded. */
void watch_prefetch(struct player *player);

/* Resolves `place`, holding each map on the way for the present activity. Returns WHEN_READY while
 * one is loading, and otherwise DONE with the outcome in `*reach`. */
enum progress watch_reach(struct player *player, struct fb_place *place, enum fb_reach *reach);

/* move.c */
void move_walk(struct player *player, int dx, int dy, long steps);
void move_to(struct player *player, struct fb_object *body, struct fb_place place);

/* travel.c */
void travel_begin(struct player *player, struct arrival arrival); /* Takes the message. */
void travel_enter_world(struct player *player);
void travel_to_start(struct player *player);
void travel_by_exit(struct player *player, struct fb_object *exit);
void travel_cancel(struct player *player);
struct fb_site *travel_destination(struct game *game, const struct fb_object *exit); /* Or NULL. */

/* door.c */
void doors_open(struct player *player, struct fb_map *map, int x, int y);
struct fb_object *key_for(const struct player *player, const struct fb_object *lock); /* Or NULL. */

/* reach.c. A name may be a tag, and `test` may be NULL. */
struct fb_object *player_underfoot(const struct player *player);
bool player_stands_on(const struct player *player, const struct fb_object *head); /* Or a tail. */
struct fb_object *player_find(const struct player *player, struct fb_object *top, const char *name,
                              bool (*test)(const struct fb_object *));
struct fb_object *player_find_at_hand(const struct player *player, const char *name,
                                      bool (*test)(const struct fb_object *));

/* container.c. Those that return false have told the player why. */
struct fb_object *container_find(const struct player *player, const char *name);
void container_open(struct player *player, struct fb_object *container);
bool container_unlocks(struct player *player, const struct fb_object *container);

/* `*room` starts as the kilograms that the first gives, and each thing takes from it. So the
 * contents are weighed once, however many things follow. */
double container_room(const struct fb_object *container);
bool container_admits(struct player *player, const struct fb_object *container,
                      const struct fb_object *object, int64_t count, double *room);

/* life.c */
void life_tick(struct game *game);
void life_forget(struct game *game, const struct fb_site *site); /* Its map is not the same one. */
void life_free(struct game *game);
int game_random(struct game *game, int limit);

/* monster.c */
bool creature_is_hostile(const struct fb_object *creature);
bool creature_step_aside(struct game *game, struct fb_object *creature,
                         const struct fb_object *passer, int dx, int dy);

/* combat.c */
void combat_strike_player(struct player *player, const struct fb_object *monster);
bool combat_strike_monster(struct player *player,
                           struct fb_object *monster); /* Whether it lives. */

/* teleport.c */
bool teleport_player(struct player *player,
                     struct fb_object *device); /* Whether it leads anywhere. */

/* command.c */
void command_run(struct player *player, char *line);

/* The commands. `arguments` is the rest of the line, trimmed, and may be written to. */
typedef void command_function(struct player *player, char *arguments);

command_function do_look, do_lookat, do_where, do_examine;     /* look.c */
command_function do_get, do_drop, do_put, do_inventory;        /* items.c */
command_function do_open, do_close;                            /* container.c */
command_function do_apply;                                     /* apply.c */
command_function do_say, do_who, do_quit, do_view, do_colour;  /* social.c */
command_function do_dm, do_goto, do_create, do_swap, do_reset; /* operator.c */
command_function do_watch, do_reload, do_shutdown;             /* operator.c */
command_function do_maps, do_lag, do_status;                   /* report.c */
command_function do_memory;                                    /* memory.c */

/* look.c */
void look_around(struct player *player);

/* social.c */
void parse_switch(struct player *player, const char *argument, const char *what, bool *setting);

#endif
