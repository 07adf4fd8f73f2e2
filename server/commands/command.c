#include "server/commands/command.h"

#include "server/base/text.h"
#include "server/commands/apply.h"
#include "server/commands/inspect.h"
#include "server/commands/items.h"
#include "server/commands/lag.h"
#include "server/commands/look.h"
#include "server/commands/maps.h"
#include "server/commands/memory.h"
#include "server/commands/operator.h"
#include "server/commands/preferences.h"
#include "server/commands/recall.h"
#include "server/commands/reset.h"
#include "server/commands/social.h"
#include "server/commands/status.h"
#include "server/rules/walk.h"

#include <string.h>

enum { LONGEST_WALK = 1000 };

static command_handler do_help;

struct command {
    const char *name, *alias, *arguments;
    command_handler *run;
    enum { ANYONE, OPERATOR } rights;
    int cost; /* Beyond the 1 that every line costs; see queue.c. */
    const char *summary, *detail;
};

static const struct command commands[] = {
    {"look", "l", "", do_look, ANYONE, 7, "Draw the view, and list what is underfoot.", NULL},
    {"get", "take", "NAME|all", do_get, ANYONE, 0, "Pick up something underfoot.",
     "Part of a name will do. `get 3 NAME` takes part of a stack, `get all NAME` everything of\n"
     "that name, and `get NAME from CONTAINER` reaches into something."},
    {"drop", NULL, "NAME|all", do_drop, ANYONE, 0, "Put down something that you carry.",
     "It stays there while the map is swapped out, and across restarts. But a map that nobody\n"
     "has seen for its reset time, two hours at most, resets to its published state, and what\n"
     "was dropped there is gone. Only unique things, and what lies on a unique floor, outlast\n"
     "a reset. A named character keeps whatever it carries."},
    {"put", NULL, "NAME in CONTAINER", do_put, ANYONE, 3, "Put something away.", NULL},
    {"lock", NULL, "NAME", do_lock, ANYONE, 0, "Keep something from being dropped or put away.",
     NULL},
    {"unlock", NULL, "NAME", do_unlock, ANYONE, 0, "Let it be dropped again.", NULL},
    {"open", NULL, "[CONTAINER]", do_open, ANYONE, 3, "Look inside, so that `get` takes from it.",
     NULL},
    {"close", NULL, "", do_close, ANYONE, 0, "Close it again.", NULL},
    {"inventory", "i", "", do_inventory, ANYONE, 3, "List what you carry.", NULL},
    {"apply", "a", "[NAME]", do_apply, ANYONE, 0, "Take the exit underfoot, or read something.",
     NULL},
    {"examine", "x", "[NAME]", do_examine, ANYONE, 3, "Look closely at something near you.", NULL},
    {"lookat", NULL, "DX DY", do_lookat, ANYONE, 7, "List what is on a square in sight.",
     "It lies DX squares east of you and DY south. Either may be negative."},
    {"say", NULL, "TEXT", do_say, ANYONE, 15, "Speak to everyone on or near your map.", NULL},
    {"where", NULL, "", do_where, ANYONE, 0, "Tell your map and your square.", NULL},
    {"recall", NULL, "", do_recall, ANYONE, 7, "Go back to the start, from anywhere.",
     "You keep what you carry. It is the way out when you are shut in."},
    {"who", NULL, "", do_who, ANYONE, 31, "List the players.", NULL},
    {"view", NULL, "[on|off]", do_view, ANYONE, 0, "Whether each move is followed by the view.",
     NULL},
    {"colour", "color", "[on|off]", do_colour, ANYONE, 0, "Whether you are sent colours.", NULL},
    {"dm", NULL, "TOKEN", do_dm, ANYONE, 15, "Become an operator.",
     "The token is in the file operator.token, in the server's state folder."},
    {"help", "?", "[COMMAND]", do_help, ANYONE, 7, "List the commands, or explain one.", NULL},
    {"quit", "exit", "", do_quit, ANYONE, 0, "Leave.",
     "What a guest carries falls to the ground. A named character keeps it."},

    {"goto", NULL, "MAP [X Y]", do_goto, OPERATOR, 0, "Jump to a map, or to a square of it.", NULL},
    {"summon", NULL, "NAME", do_summon, OPERATOR, 0, "Bring a player to your side.", NULL},
    {"ghost", NULL, "[on|off]", do_ghost, OPERATOR, 0, "Whether you pass walls and go unharmed.",
     NULL},
    {"create", NULL, "ARCHETYPE [COUNT]", do_create, OPERATOR, 0, "Make something.",
     "It goes in your pack if it can be carried, and else underfoot."},
    {"dump", NULL, "[NAME]", do_dump, OPERATOR, 7, "Show all that is underfoot, as map text.",
     "With a name, it shows one thing underfoot or in your pack, and then its archetype."},
    {"mapinfo", NULL, "[MAP]", do_mapinfo, OPERATOR, 7, "Describe this map, or another.", NULL},
    {"maps", NULL, "[COLUMN]", do_maps, OPERATOR, 7, "List the maps in memory.",
     "They can be sorted by map, state, objects, bytes, load or swap."},
    {"memory", NULL, "", do_memory, OPERATOR, 7, "Show where the memory is.", NULL},
    {"lag", NULL, "", do_lag, OPERATOR, 7, "Show what ticks cost, and why some were slow.", NULL},
    {"status", NULL, "[json]", do_status, OPERATOR, 0, "Show the server's counters.", NULL},
    {"watch", NULL, "[on|off]", do_watch, OPERATOR, 0, "Whether you hear of loads and swaps.",
     NULL},
    {"swap", NULL, "MAP", do_swap, OPERATOR, 0, "Swap an idle map out now.", NULL},
    {"reset", NULL, "[MAP]", do_reset, OPERATOR, 0, "Reset this map or another, from its file.",
     "Players on it keep their places and what they carry. If the file is broken, a map that\n"
     "players are on stays as it is."},
    {"reload", NULL, "", do_reload, OPERATOR, 0, "Read the config file again.", NULL},
    {"shutdown", NULL, "", do_shutdown, OPERATOR, 0, "Save everything and stop the server.", NULL},
};

static const struct direction {
    const char *name, *alias;
    int dx, dy;
} directions[] = {
    {"north", "n", 0, -1},     {"northeast", "ne", 1, -1},  {"east", "e", 1, 0},
    {"southeast", "se", 1, 1}, {"south", "s", 0, 1},        {"southwest", "sw", -1, 1},
    {"west", "w", -1, 0},      {"northwest", "nw", -1, -1},
};

/* `name` is in lower case. Its first letter rules out most words without a call. */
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
    return command->rights == ANYONE || player->is_operator;
}

static void refuse_unknown(struct player *player, const char *word)
{
    struct suggestion suggestion = {.wanted = word};
    for (size_t i = 0; i < COUNT_OF(directions); i++)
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

static void summarise(struct player *player, const struct command *command)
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
        summarise(player, command);
        if (command->detail)
            player_say(player, TONE_PLAIN, "%s", command->detail);
        return;
    }
    if (*arguments && !find_direction(arguments)) {
        refuse_unknown(player, arguments);
        return;
    }
    explain_walking(player);
    for (size_t i = 0; i < COUNT_OF(commands) && !*arguments && may_use(player, &commands[i]);
         i++) {
        if (i > 0 && commands[i].rights != commands[i - 1].rights)
            player_say(player, TONE_TITLE, "For operators");
        summarise(player, &commands[i]);
    }
}

void command_run(struct player *player, char *line)
{
    line = text_trim(line);
    const char *word = text_take_word(&line);
    if (!*word)
        return;

    const struct direction *direction = find_direction(word);
    const struct command *command = direction ? NULL : find_command(word);
    long steps = 1;
    if (direction && *line && !text_to_long(line, 1, LONGEST_WALK, &steps)) {
        player_say(player, TONE_REFUSAL, "How many steps? Give a number from 1 to %d.",
                   LONGEST_WALK);
    } else if (direction) {
        walk_begin(player, direction->dx, direction->dy, steps);
    } else if (!command) {
        refuse_unknown(player, word);
    } else if (!may_use(player, command)) {
        player_say(player, TONE_REFUSAL, "Only an operator may do that; see `help dm`.");
    } else {
        player->credit -= command->cost;
        command->run(player, line);
    }
}
