/* The commands that concern the whole server: `announce`, `reload`, and `shutdown` with its
 * countdown. */
#include "common/base/config_table.h"
#include "server/base/text.h"
#include "server/commands/handlers.h"

#include <string.h>

void do_announce(struct player *player, char *arguments)
{
    struct game *game = player->game;
    if (!*arguments) {
        player_say(player, TONE_REFUSAL, "Usage: announce TEXT");
        return;
    }
    log_write(game->log, LOG_INFO, "%s announces: %s", player_name(player), arguments);
    struct player *each;
    DL_FOREACH (game->players, each)
        player_say(each, TONE_NOTICE, "Announcement: %s", arguments);
    player_say(player, TONE_PLAIN, "Announced to %zu player%s.", game->stats.players,
               game->stats.players == 1 ? "" : "s");
}

void do_reload(struct player *player, char *arguments UNUSED)
{
    struct fb_buffer report = {0};
    bool ok = player->game->host.reload(player->game->host.context, &report);
    player_say(player, ok ? TONE_PLAIN : TONE_REFUSAL, "%s", fb_buffer_text(&report));
    fb_buffer_free(&report);
}

/* -------------------------------------------------------------------------------------------------
 * `shutdown`. */

enum { SECOND_MS = 1000, MINUTE_S = 60, HOUR_S = 3600 };

/* The players are warned as a countdown begins, and when this many seconds are left. */
static const int64_t warnings[] = {HOUR_S, 1800, 900, 600, 300, 120, MINUTE_S, 30, 10, 5, 0};

/* Rounded up, so that a tick which comes just after a warning is due names the round figure. */
static int64_t seconds_left(const struct game *game)
{
    return MAX(1, (game->countdown.ends_at - game->now.monotonic + SECOND_MS - 1) / SECOND_MS);
}

void countdown_warn(struct player *player)
{
    if (!player->game->countdown.is_running)
        return;
    static const struct {
        int64_t seconds;
        const char *name;
    } units[] = {{HOUR_S, "hour"}, {MINUTE_S, "minute"}, {1, "second"}};
    struct fb_buffer text = {0};
    int64_t left = seconds_left(player->game);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        long long count = left / units[i].seconds;
        left %= units[i].seconds;
        if (count > 0)
            fb_buffer_printf(&text, "%s%lld %s%s",
                             !text.length ? ""
                             : left       ? ", "
                                          : " and ",
                             count, units[i].name, count == 1 ? "" : "s");
    }
    player_say(player, TONE_NOTICE, "The server shuts down in %s.", fb_buffer_text(&text));
    fb_buffer_free(&text);
}

static void warn_everybody(struct game *game)
{
    struct player *player;
    DL_FOREACH (game->players, player)
        countdown_warn(player);
    const int64_t *next = warnings;
    while (*next >= seconds_left(game))
        next++;
    game->countdown.next_warning = game->countdown.ends_at - *next * SECOND_MS;
}

void countdown_tick(struct game *game)
{
    if (!game->countdown.is_running || game->now.monotonic < game->countdown.next_warning)
        return;
    if (game->now.monotonic < game->countdown.ends_at) {
        warn_everybody(game);
        return;
    }
    game->countdown.is_running = false;
    log_write(game->log, LOG_INFO, "the countdown is over, so the server shuts down");
    game->host.shut_down(game->host.context);
}

static void cancel_countdown(struct player *player)
{
    static const char news[] = "The shutdown is cancelled.";
    struct game *game = player->game;
    if (!game->countdown.is_running) {
        player_say(player, TONE_REFUSAL, "No shutdown is being counted down.");
        return;
    }
    game->countdown.is_running = false;
    log_write(game->log, LOG_INFO, "%s cancels the shutdown", player_name(player));
    struct player *each;
    DL_FOREACH (game->players, each)
        player_say(each, TONE_NOTICE, news);
    if (player->is_shell)
        player_say(player, TONE_PLAIN, news);
}

void do_shutdown(struct player *player, char *arguments)
{
    static const struct config_rule rule = {CONFIG_DURATION, false, 0, 7 * DAY};
    struct game *game = player->game;
    struct fb_error error;
    int64_t delay = 0;
    if (strcasecmp(arguments, "cancel") == 0) {
        cancel_countdown(player);
    } else if (*arguments && !fbi_config_parse_number(&rule, arguments, &delay, &error)) {
        player_say(player, TONE_REFUSAL, "Usage: shutdown [DELAY|cancel]; %s", error.message);
    } else if (delay == 0) {
        log_write(game->log, LOG_INFO, "%s shuts the server down", player_name(player));
        player->has_stopped_server = true;
        game->host.shut_down(game->host.context);
    } else {
        log_write(game->log, LOG_INFO, "%s shuts the server down in %s", player_name(player),
                  fbi_text_duration(delay).text);
        game->countdown.is_running = true;
        game->countdown.ends_at = game->now.monotonic + delay;
        warn_everybody(game);
        if (player->is_shell)
            countdown_warn(player);
    }
}
