/* firebreak bench walk */
#include "server/cli/bench.h"

#include "server/base/text.h"
#include "server/lab/walk.h"

#include <string.h>

enum { MOST_PLAYERS = 20000 };

static bool read_crowds(const struct invocation *invocation, struct walk_plan *plan,
                        struct fb_error *error)
{
    const char *const *values;
    size_t count = cli_values(invocation, "players", &values);
    for (size_t i = 0; i < count; i++)
        if (!text_to_long(values[i], 1, MOST_PLAYERS, &plan->players[i]))
            return fb_fail(error, FB_INVALID, "--players %s: expected a whole number from 1 to %d",
                           values[i], MOST_PLAYERS);
    if (count > 0)
        plan->player_counts = count;
    return true;
}

static bool read_protocol(const struct invocation *invocation, struct walk_plan *plan,
                          struct fb_error *error)
{
    const char *const *values;
    size_t count = cli_values(invocation, "protocol", &values);
    const char *name = count > 0 ? values[count - 1] : "telnet";
    plan->graphical = strcmp(name, "crossfire") == 0;
    return plan->graphical || strcmp(name, "telnet") == 0 ||
           fb_fail(error, FB_INVALID, "--protocol %s: expected telnet or crossfire", name);
}

static enum exit_status run(struct invocation *invocation)
{
    struct walk_plan plan = {.players = {50, 100, 500, 1000}, .player_counts = 4, .seconds = 15};
    struct bench bench;
    struct fb_error error;
    bool ok = bench_from_invocation(&bench, invocation, CONFIGURED_BACKEND, &error) &&
              read_crowds(invocation, &plan, &error) && read_protocol(invocation, &plan, &error) &&
              cli_number(invocation, "monsters", 0, 100, &plan.monsters, &error) &&
              cli_number(invocation, "seconds", 1, 3600, &plan.seconds, &error) &&
              bench_walk(&bench, &plan, &error);
    return bench_conclude(&bench, ok, &error);
}

const struct subcommand bench_walk_command = {
    .name = "bench walk",
    .operands = "",
    .summary = "time ticks and answers while a crowd walks the outdoors",
    .description =
        "Connects players over loopback and spreads them over the world's tiles. Each takes\n"
        "a step every tick, is sent the view, and drops something now and then. Reports the CPU\n"
        "time that the loop used per tick, the time from each command to its answer, and how\n"
        "many tile edges were crossed with no wait.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("the configured one"),
            {"players", "N", "walk with N players; may be repeated (default: 50, 100, 500, 1000)"},
            {"seconds", "N", "walk for N seconds with each crowd (default: 15)"},
            {"protocol", "NAME", "connect over telnet (the default) or crossfire"},
            {"monsters", "N", "set N monsters on each player (default: 0)"},
            {0},
        },
    .run = run,
};
