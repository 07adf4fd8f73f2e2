#include "server/commands/lag.h"

#include "server/base/text.h"

void do_lag(struct player *player, char *arguments UNUSED)
{
    const struct lag *lag = player->game->host.lag;
    struct lag_summary summary = lag_summary(lag);
    player_say(player, TONE_PLAIN,
               "The last %zu ticks cost: p50 %.2f ms, p90 %.2f ms, p99 %.2f ms, max %.2f ms.",
               summary.ticks, summary.median_ms, summary.p90_ms, summary.p99_ms, summary.max_ms);
    player_say(player, TONE_PLAIN, "Of all %llu ticks, %llu were slow and %llu overran.",
               (unsigned long long)lag->ticks, (unsigned long long)lag->slow_count,
               (unsigned long long)lag->overruns);

    const struct slow_tick *slow;
    for (size_t i = 0; (slow = lag_slow_tick(lag, i)); i++) {
        if (i == 0)
            player_say(player, TONE_TITLE, "%9s %7s %9s  %-10s %9s  %s", "slow tick", "ago", "cost",
                       "phase", "its cost", "map");
        player_say(player, TONE_PLAIN, "%9llu %7s %9s  %-10s %9s  %s",
                   (unsigned long long)slow->number,
                   fbi_text_duration(MAX(0, player->game->now.wall - slow->ended_at)).text,
                   text_nanoseconds((double)slow->cost_ns).text, lag_phase_name(slow->phase),
                   text_nanoseconds((double)slow->phase_ns).text, *slow->map ? slow->map : "-");
    }
}
