/* The table of commands, and the queue in which each player's commands wait for their turn.
 *
 * A front end calls player_input() for each line, and then player_advance(). A turn, in run_turn(),
 * repeats three things: it goes on with the player's activity, shows the view if the player has
 * moved, and runs the next line. When something must wait, take_turn() puts the player in the
 * game's queue for that kind of wait. */
#include "server/commands/command.h"

#include "server/base/text.h"
#include "server/commands/errand.h"
#include "server/commands/handlers.h"
#include "server/rules/base/move.h"
#include "server/rules/rules.h"
#include "server/view/things.h"
#include "server/view/view.h"

#include <sodium.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * The table of commands. */

enum { LONGEST_WALK = 1000 };

/* For arguments with a name or a text, which has any number of words. The handler uses them all. */
enum { PHRASE = MAX_COMMAND };

static command_handler do_help;

struct command {
    const char *name, *alias, *arguments;
    size_t most_words; /* Of the arguments. A line with more is refused. */
    command_handler *run;
    enum { ANYONE, OPERATOR } rights;
    enum { BODY, NO_BODY } needs; /* A shell can run those that need no body. */
    /* In credit, beyond the 1 that every line costs; see CREDIT_BURST. It grows with the work and
     * the output that a flood of this command would cause. */
    int cost;
    const char *summary, *detail;
};

static const struct command commands[] = {
    {"look", "l", "", PHRASE, do_look, ANYONE, BODY, 7,
     "Draw the view, and list what is underfoot.", NULL},
    {"get", "take", "NAME|all", PHRASE, do_get, ANYONE, BODY, 0, "Pick up something underfoot.",
     "Part of a name will do. `get 3 NAME` takes part of a stack, `get all NAME` everything of\n"
     "that name, and `get NAME from CONTAINER` reaches into something."},
    {"drop", NULL, "NAME|all", PHRASE, do_drop, ANYONE, BODY, 0,
     "Put down something that you carry.",
     "It stays there while the map is swapped out, and across restarts. But a map that nobody\n"
     "has seen for its reset time, two hours at most, resets to its published state, and what\n"
     "was dropped there is gone. Only unique things, and what lies on a unique floor, outlast\n"
     "a reset. A named character keeps whatever it carries."},
    {"put", NULL, "NAME in CONTAINER", PHRASE, do_put, ANYONE, BODY, 3, "Put something away.",
     NULL},
    {"lock", NULL, "NAME", PHRASE, do_lock, ANYONE, BODY, 0,
     "Keep something from being dropped or put away.", NULL},
    {"unlock", NULL, "NAME", PHRASE, do_unlock, ANYONE, BODY, 0, "Let it be dropped again.", NULL},
    {"open", NULL, "[CONTAINER]", PHRASE, do_open, ANYONE, BODY, 3,
     "Look inside, so that `get` takes from it.", NULL},
    {"close", NULL, "[CONTAINER]", PHRASE, do_close, ANYONE, BODY, 0, "Close it again.", NULL},
    {"inventory", "i", "", 0, do_inventory, ANYONE, BODY, 3, "List what you carry.", NULL},
    {"apply", "a", "[NAME]", PHRASE, do_apply, ANYONE, BODY, 0,
     "Take the exit underfoot, or read something.", NULL},
    {"examine", "x", "[NAME]", PHRASE, do_examine, ANYONE, BODY, 3,
     "Look closely at something near you.", NULL},
    {"lookat", NULL, "DX DY", 2, do_lookat, ANYONE, BODY, 7, "List what is on a square in sight.",
     "It lies DX squares east of you and DY south. Either may be negative."},
    {"say", NULL, "TEXT", PHRASE, do_say, ANYONE, BODY, 15,
     "Speak to everyone on or near your map.", NULL},
    {"where", NULL, "", 0, do_where, ANYONE, BODY, 0, "Tell your map and your square.", NULL},
    {"recall", NULL, "", 0, do_recall, ANYONE, BODY, 7, "Go back to the start, from anywhere.",
     "You keep what you carry. It is the way out when you are shut in."},
    {"who", NULL, "", 0, do_who, ANYONE, NO_BODY, 31, "List the players.", NULL},
    {"view", NULL, "[on|off]", 1, do_view, ANYONE, BODY, 0,
     "Whether each move is followed by the view.", NULL},
    {"colour", "color", "[on|off]", 1, do_colour, ANYONE, BODY, 0, "Whether you are sent colours.",
     NULL},
    {"password", NULL, "[NAME]", PHRASE, do_password, ANYONE, NO_BODY, 15, "Change a password.",
     "It asks for your old one and your new one. An operator can set that of any character NAME."},
    {"dm", NULL, "TOKEN", PHRASE, do_dm, ANYONE, BODY, 15, "Become an operator.",
     "The token is in the file operator.token, in the server's state folder."},
    {"help", "?", "[COMMAND]", 1, do_help, ANYONE, NO_BODY, 7, "List the commands, or explain one.",
     NULL},
    {"quit", "exit", "", 0, do_quit, ANYONE, BODY, 0, "Leave.",
     "What a guest carries falls to the ground. A named character keeps it."},

    {"goto", NULL, "MAP [X Y]", PHRASE, do_goto, OPERATOR, BODY, 0,
     "Jump to a map, or to a square of it.", NULL},
    {"summon", NULL, "NAME", PHRASE, do_summon, OPERATOR, BODY, 0, "Bring a player to your side.",
     NULL},
    {"ghost", NULL, "[on|off]", 1, do_ghost, OPERATOR, BODY, 0,
     "Whether you pass walls and go unharmed.", NULL},
    {"create", NULL, "ARCHETYPE [COUNT]", PHRASE, do_create, OPERATOR, BODY, 0, "Make something.",
     "It goes in your pack if it can be carried, and else underfoot."},
    {"dump", NULL, "[NAME]", PHRASE, do_dump, OPERATOR, BODY, 7,
     "Show all that is underfoot, as map text.",
     "With a name, it shows one thing underfoot or in your pack, and then its archetype."},
    {"mapinfo", NULL, "[MAP]", PHRASE, do_mapinfo, OPERATOR, NO_BODY, 7,
     "Describe this map, or another.", NULL},
    {"maps", NULL, "[COLUMN|stored]", 3, do_maps, OPERATOR, NO_BODY, 7, "List the maps in memory.",
     "They can be sorted by map, state, objects, bytes, load or swap. `maps stored` lists the\n"
     "others that have changes in the store."},
    {"memory", NULL, "", 0, do_memory, OPERATOR, NO_BODY, 7, "Show where the memory is.", NULL},
    {"lag", NULL, "", 0, do_lag, OPERATOR, NO_BODY, 7,
     "Show what ticks cost, and why some were slow.", NULL},
    {"status", NULL, "[json]", 1, do_status, OPERATOR, NO_BODY, 0, "Show the server's counters.",
     NULL},
    {"watch", NULL, "[on|off]", 1, do_watch, OPERATOR, BODY, 0,
     "Whether you hear of loads and swaps.", NULL},
    {"swap", NULL, "MAP", PHRASE, do_swap, OPERATOR, NO_BODY, 0, "Swap an idle map out now.", NULL},
    {"reset", NULL, "[MAP]", PHRASE, do_reset, OPERATOR, NO_BODY, 0,
     "Reset this map or another, from its file.",
     "Players on it keep their places and what they carry. If the file is broken, the map\n"
     "stays as it is."},
    {"reload", NULL, "", 0, do_reload, OPERATOR, NO_BODY, 0, "Read the config file again.", NULL},
    {"characters", NULL, "[COLUMN]", 3, do_characters, OPERATOR, NO_BODY, 31,
     "List the characters, playing or not.",
     "They can be sorted by name, visit, carries or stores. The last two count the objects in the\n"
     "pack, and those added to the character's own maps."},
    {"announce", NULL, "TEXT", PHRASE, do_announce, OPERATOR, NO_BODY, 15,
     "Tell every player something.", NULL},
    {"kick", NULL, "NAME", PHRASE, do_kick, OPERATOR, NO_BODY, 0,
     "Disconnect a player, who may come back.", NULL},
    {"ban", NULL, "NAME", PHRASE, do_ban, OPERATOR, NO_BODY, 0,
     "Disconnect a character, and keep it out.", "It keeps its name and all that it owns."},
    {"unban", NULL, "NAME", PHRASE, do_unban, OPERATOR, NO_BODY, 0, "Let it in again.", NULL},
    {"shutdown", NULL, "[DELAY|cancel]", 1, do_shutdown, OPERATOR, NO_BODY, 0,
     "Save everything and stop the server.",
     "With a delay, such as 30s or 5m, it first counts down aloud."},
};

static const struct direction {
    const char *name, *alias;
    int dx, dy;
} directions[] = {
    {"north", "n", 0, -1},     {"northeast", "ne", 1, -1},  {"east", "e", 1, 0},
    {"southeast", "se", 1, 1}, {"south", "s", 0, 1},        {"southwest", "sw", -1, 1},
    {"west", "w", -1, 0},      {"northwest", "nw", -1, -1},
};

/* `name` is in lower case. Comparing the first letter rules out most words without a call. */
static bool is_word(const char *word, const char *name)
{
    return (word[0] | ('a' - 'A')) == name[0] && strcasecmp(word, name) == 0;
}

static bool is_called(const char *word, const char *name, const char *alias)
{
    return is_word(word, name) || (alias && is_word(word, alias));
}

static const struct direction *find_direction(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        if (is_called(word, directions[i].name, directions[i].alias))
            return &directions[i];
    return NULL;
}

static const struct command *find_command(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (is_called(word, commands[i].name, commands[i].alias))
            return &commands[i];
    return NULL;
}

static bool may_use(const struct player *player, const struct command *command)
{
    return player->is_shell ? command->needs == NO_BODY
                            : command->rights == ANYONE || player->is_operator;
}

static void refuse_unknown(struct player *player, const char *word)
{
    struct suggestion suggestion = {.wanted = word};
    for (size_t i = 0; i < COUNT_OF(directions) && !player->is_shell; i++)
        fbi_suggestion_consider(&suggestion, directions[i].name);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (may_use(player, &commands[i]))
            fbi_suggestion_consider(&suggestion, commands[i].name);

    if (fbi_suggestion_is_close(&suggestion))
        player_say(player, TONE_REFUSAL, "Unknown command `%.40s`. Did you mean `%s`?", word,
                   suggestion.best);
    else
        player_say(player, TONE_REFUSAL, "Unknown command `%.40s`. Try `help`.", word);
}

static void explain_walking(struct player *player)
{
    player_say(player, TONE_PLAIN,
               "  north, south, east, west, northeast, southeast, southwest, northwest\n"
               "  n, s, e, w, ne, se, sw, nw  Take a step; `east 12` takes twelve.");
}

static void summarise_command(struct player *player, const struct command *command)
{
    int used = (int)(strlen(command->name) + strlen(command->arguments)) + 1;
    player_say(player, TONE_PLAIN, "  %s %s%*s%s%s%s", command->name, command->arguments, 28 - used,
               "", command->summary, command->alias ? " Also: " : "",
               command->alias ? command->alias : "");
}

static void do_help(struct player *player, char *arguments)
{
    const struct command *command = find_command(arguments);
    if (command) {
        summarise_command(player, command);
        if (command->detail)
            player_say(player, TONE_PLAIN, "%s", command->detail);
        return;
    }
    if (*arguments && !find_direction(arguments)) {
        refuse_unknown(player, arguments);
        return;
    }
    if (*arguments || !player->is_shell)
        explain_walking(player);
    for (size_t i = 0; i < COUNT_OF(commands) && !*arguments; i++) {
        if (player->is_operator && !player->is_shell && i > 0 &&
            commands[i].rights != commands[i - 1].rights)
            player_say(player, TONE_TITLE, "For operators");
        if (may_use(player, &commands[i]))
            summarise_command(player, &commands[i]);
    }
}

static size_t count_words(const char *text)
{
    size_t count = 0;
    for (; *(text += strspn(text, " \t")); text += strcspn(text, " \t"))
        count++;
    return count;
}

/* Runs one line for a player who has a body, or for a shell, and takes the command's cost from
 * the player's credit. `line` may be written to. */
static void run_command(struct player *player, char *line)
{
    line = text_trim(line);
    const char *word = text_take_word(&line);
    if (!*word)
        return;

    const struct direction *direction = find_direction(word);
    const struct command *command = direction ? NULL : find_command(word);
    long steps = 1;
    if (player->is_shell && (direction || (command && !may_use(player, command)))) {
        player_say(player, TONE_REFUSAL,
                   "`%s` needs a character in the world; `help` lists the commands that do not.",
                   direction ? direction->name : command->name);
    } else if (direction && *line && !text_to_long(line, 1, LONGEST_WALK, &steps)) {
        player_say(player, TONE_REFUSAL, "How many steps? Give a number from 1 to %d.",
                   LONGEST_WALK);
    } else if (direction) {
        walk_begin(player, direction->dx, direction->dy, steps);
    } else if (!command) {
        refuse_unknown(player, word);
    } else if (!may_use(player, command)) {
        player_say(player, TONE_REFUSAL, "Only an operator may do that; see `help dm`.");
    } else if (count_words(line) > command->most_words) {
        player_say(player, TONE_REFUSAL, "Too many words. Usage: %s%s%s", command->name,
                   *command->arguments ? " " : "", command->arguments);
    } else {
        player->credit -= command->cost;
        command->run(player, line);
    }
}

/* -------------------------------------------------------------------------------------------------
 * One turn of a player. */

enum {
    /* With this much typed ahead, the front end stops reading and TCP makes the client wait. */
    MAX_TYPED_AHEAD = 16 * 1024,
    /* A player runs commands only while they have credit, and most commands cost 1. The burst
     * covers any pasted script that a person would write, and the steady rate keeps a flood to a
     * fraction of a millisecond a tick. */
    CREDIT_BURST = 512,
    CREDIT_PER_TICK = 64,
    /* When mechanisms have begun this many activities in a row for a player, it is a loop. */
    MOST_TIMES_PASSED_ON = 16,
    /* A turn starts no line after this long. That is time for some dozens of plain commands. */
    TURN_NS = 100 * 1000,
    /* A command's credit does not reflect that a search of a huge pile takes milliseconds. So one
     * player's turns in a tick are limited by CPU time as well: to 1/PLAYER_SHARE of the tick,
     * which is 5 ms of the usual tick, or to LEAST_PLAYER_NS if that is more. */
    PLAYER_SHARE = 24,
    LEAST_PLAYER_NS = 5 * 1000 * 1000,
};

/* Stands in the queue for a line that was too long. No line holds a newline. */
static const char TOO_LONG[] = "\n";

static void refill_credit(struct player *player)
{
    uint64_t ticks = player->game->stats.ticks - player->credited_tick;
    if (ticks == 0)
        return;
    player->credited_tick = player->game->stats.ticks;
    player->credit =
        MIN(player->credit + (int)MIN(ticks, CREDIT_BURST) * CREDIT_PER_TICK, CREDIT_BURST);
    player->spent_ns = 0;
}

static bool may_run_command(const struct player *player)
{
    const struct budget *budget = &player->game->budget;
    return player->credit > 0 && !player->front->is_congested(player->context) &&
           (player->spent_ns < MAX(budget->length_ns / PLAYER_SHARE, LEAST_PLAYER_NS) ||
            !budget_is_limited(budget));
}

static void run_next_line(struct player *player)
{
    char line[MAX_COMMAND + 1];
    char *queued = player->input.data + player->input_taken;
    size_t size = strlen(queued) + 1;
    memcpy(line, queued, size);
    sodium_memzero(queued, size);
    player->input_taken += size;
    if (2 * player->input_taken >= player->input.length) {
        fb_buffer_consume(&player->input, player->input_taken);
        player->input_taken = 0;
    }

    player->has_backlog &= player_bytes_queued(player) > 0;
    player->credit--;
    player->owed_prompt = player->has_acted = true;
    if (strcmp(line, TOO_LONG) == 0) {
        player_say(player, TONE_REFUSAL, "That line is too long: the limit is %d bytes.",
                   MAX_COMMAND);

        /* It counts as an answer to `password`, or a command typed ahead would become that. */
        if (player->login && player->character)
            login_answer(player, (char[]){""});
    } else if (player->login) {
        login_answer(player, line);
    } else {
        run_command(player, line);
    }
    sodium_memzero(line, size);
}

static void prompt_if_owed(struct player *player)
{
    if (player->owed_prompt && player->front) {
        player->owed_prompt = false;
        player->front->prompt(player->context, NULL, false);
    }
}

/* With its title, what is underfoot and a prompt, a view of this height fits a terminal of 24
 * lines. */
enum { ROWS_EITHER_SIDE = 8 };

void look_around(struct player *player)
{
    struct fb_object *body = player_body(player);
    struct view view;
    view_make(&view, player->game->summaries, body, SIGHT_RADIUS, ROWS_EITHER_SIDE);
    player->owed_view = false;
    player->front->text(player->context, TONE_TITLE, body->map->name);
    player->front->view(player->context, &view);

    struct fb_buffer list = {0};
    fb_buffer_puts(&list, "Underfoot:");
    thing_append_list(&list, fb_map_top(body->map, body->x, body->y));
    if (thing_first(fb_map_top(body->map, body->x, body->y)))
        player->front->text(player->context, TONE_PLAIN, fb_buffer_text(&list));
    fb_buffer_free(&list);
}

static bool is_owed_view(const struct player *player)
{
    return player->owed_view && player->front && !player->leaving && player_body(player);
}

/* Shows the view after one step of a walk that goes on. It does not wait for a map at the edge of
 * the view, and it skips a client that has stopped reading, since the walk's last view makes up for
 * both. Text from a skipped step stays held back until the next view, or until something else is
 * said. */
static void show_step(struct player *player)
{
    if (!is_owed_view(player) || player->front->is_congested(player->context))
        return;
    look_around(player);
    player->holds_text = travel_is_under_way(player);
}

/* Shows the view that ends a command. This view waits for every map in it, and comes before the
 * next command runs. */
static enum progress show_move(struct player *player)
{
    if (is_owed_view(player)) {
        if (!player->view_is_loaded && !player_hold_view(player))
            return WHEN_READY;
        look_around(player);
    }
    player_release_text(player);
    return DONE;
}

static void finish_answer(struct player *player)
{
    if (player->input_ended || (player->is_shell && !player->login))
        player->leaving = true;
    else
        prompt_if_owed(player);
}

/* Runs the activity, and carries out the effects of the last command and of the activity. If
 * mechanisms give the player a new activity, that waits for the next tick: two teleporters could
 * otherwise pass a player to and fro for ever. No command runs meanwhile, not even `recall`, so
 * after MOST_TIMES_PASSED_ON the new activity is dropped. */
static enum progress run_activity(struct player *player)
{
    dispatch_effects(player->game);
    enum progress progress = player_run_activity(player);
    if (progress == DONE && player->errand) {
        errand_resume(player);
        progress = player_run_activity(player);
    }
    dispatch_effects(player->game);
    if (progress != DONE)
        return progress;
    if (player->activity && ++player->times_passed_on < MOST_TIMES_PASSED_ON)
        return NEXT_TICK;
    player->times_passed_on = 0;
    player->activity = NULL;
    site_set_release(&player->needed);
    return DONE;
}

static enum progress run_turn(struct player *player, int64_t ends_at)
{
    for (bool is_first = true;; is_first = false) {
        bool was_busy = player->activity || player->owed_view;
        enum progress progress = run_activity(player);
        if (progress == DONE)
            progress = show_move(player);
        else
            show_step(player);
        if (progress != DONE || player->leaving)
            return progress;

        /* Each question of the login is asked, even of a client that has already sent the answer.
         * Each finished step has its prompt too, because a player who always types one step ahead
         * would otherwise never see one. */
        player->has_acted |= was_busy;
        if (player->login && player->owed_prompt) {
            player->owed_prompt = false;
            login_prompt(player);
        } else if (was_busy) {
            prompt_if_owed(player);
        }
        if (player_bytes_queued(player) == 0) {
            finish_answer(player);
            return DONE;
        }
        bool must_wait = !may_run_command(player);
        if (must_wait || (!is_first && clock_ns(CLOCK_MONOTONIC) >= ends_at)) {
            player->has_backlog = true;
            return must_wait ? NEXT_TICK : NEXT_TURN;
        }
        run_next_line(player);
    }
}

/* -------------------------------------------------------------------------------------------------
 * Giving turns. */

static enum budget_kind kind_of_turn(const struct player *player)
{
    return player->has_backlog ? BUDGET_BACKLOG : BUDGET_COMMANDS;
}

static void line_up(struct player *player)
{
    player_queue(player, player->has_backlog ? &player->game->backlog : &player->game->ready);
    if (player->login)
        login_stop_clock(player);
}

static void tell_front_end_settled(struct player *player)
{
    if (player->has_acted && player->front && player->front->settled)
        player->front->settled(player->context);
    player->has_acted = false;
}

/* A player may need one map after another before they can go on, and that is one wait. */
static void time_wait(struct player *player, enum progress progress, int64_t turn_began)
{
    if (progress == WHEN_READY && !player->waiting_since) {
        player->waiting_since = clock_ns(CLOCK_MONOTONIC);
    } else if (progress != WHEN_READY && player->waiting_since) {
        histogram_add(&player->game->stats.waits, turn_began - player->waiting_since);
        player->waiting_since = 0;
    }
}

static enum progress run_and_charge(struct player *player)
{
    struct game *game = player->game;
    enum budget_kind kind = kind_of_turn(player);
    struct clocks began = budget_begin(&game->budget);
    enum progress progress =
        run_turn(player, budget_is_limited(&game->budget) ? began.wall + TURN_NS : INT64_MAX);
    time_wait(player, progress, began.wall);
    if (progress != NEXT_TURN)
        tell_front_end_settled(player);
    struct clocks took = budget_end(&game->budget, kind, began);
    player->spent_ns += took.cpu;
    const struct fb_site *site = player->character ? player->character->place.site : NULL;
    lag_note(game->host.lag, LAG_COMMANDS, site ? fb_site_path(site) : NULL, took.wall);
    return progress;
}

/* Returns whether the player has lined up for another turn. If not, the player may have been
 * freed. */
static bool take_turn(struct player *player)
{
    struct game *game = player->game;
    refill_credit(player);
    if (player->login)
        login_start_clock(player);
    enum progress progress = run_and_charge(player);
    if (player->leaving) {
        player_drop(player);
        return false;
    }
    if (progress == NEXT_TURN)
        line_up(player);
    else
        player_queue(player, progress == DONE        ? NULL
                             : progress == NEXT_TICK ? &game->for_tick
                                                     : &game->for_poll);
    if (player->input_paused && player_bytes_queued(player) < MAX_TYPED_AHEAD / 2) {
        player->input_paused = false;
        player->front->resume(player->context);
    }

    /* While input is paused the socket is not read, so only a write can show that the client has
     * hung up. A flood of blank lines gives no output, so this writes a prompt. */
    if (player->input_paused && !player->login)
        prompt_if_owed(player);
    return progress == NEXT_TURN;
}

void player_advance(struct player *player)
{
    struct game *game = player->game;
    if (player->queue != &game->ready && player->queue != &game->backlog)
        line_up(player);
    while (budget_allows(&game->budget, kind_of_turn(player)) && take_turn(player))
        continue;
}

void queue_run(struct game *game)
{
    for (;;) {
        if (game->ready && budget_allows(&game->budget, BUDGET_COMMANDS))
            take_turn(game->ready);
        else if (game->backlog && budget_allows(&game->budget, BUDGET_BACKLOG))
            take_turn(game->backlog);
        else
            return;
    }
}

void queue_wake(struct game *game, struct player **queue)
{
    while (*queue)
        line_up(*queue);
    queue_run(game);
}

/* -------------------------------------------------------------------------------------------------
 * What a front end calls. */

struct player *game_join(struct game *game, const struct front *front, void *context,
                         const char *address)
{
    struct player *player = login_begin(game, front, context, address);
    if (player)
        player->credit = CREDIT_BURST;
    return player;
}

struct player *game_join_shell(struct game *game, const struct front *front, void *context,
                               const char *address)
{
    struct player *player = player_add_shell(game, front, context, address);
    if (player)
        player->credit = CREDIT_BURST;
    return player;
}

void player_start(struct player *player, enum arrival_rights rights)
{
    player->owed_prompt = true;
    if (rights == LOCAL_OPERATOR)
        login_as_local_operator(player);
    else
        login_greet(player);
    player_advance(player);
}

bool player_input(struct player *player, const char *line)
{
    if (!line || strlen(line) > MAX_COMMAND)
        line = TOO_LONG;
    fb_buffer_append(&player->input, line, strlen(line) + 1);
    player->last_heard = player->game->now.monotonic;
    player->leaving |= player->input.failed;
    player->input_paused |= player_bytes_queued(player) >= MAX_TYPED_AHEAD;
    return !player->input_paused;
}

void player_end_input(struct player *player)
{
    player->input_ended = true;
    player_advance(player);
}
