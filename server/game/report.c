/* The operator's commands that tell how the server is doing: maps, lag and status. */
#include "server/game/internal.h"

#include "server/base/system.h"
#include "server/base/text.h"
#include "server/game/status.h"

#include <stdlib.h>
#include <string.h>

enum column { BY_MAP, BY_STATE, BY_OBJECTS, BY_BYTES, BY_LOAD, BY_SWAP, COLUMNS };

static const char *const column_names[COLUMNS] = {"map",   "state", "objects",
                                                  "bytes", "load",  "swap"};

struct row {
    const struct fb_map *map;
    struct fb_site_info info;
    int64_t key; /* To sort by, before the path. */
};

static const char *state_name(const struct row *row)
{
    if (fb_site_state(fb_map_site(row->map)) == FB_SITE_LEAVING)
        return "leaving";
    return row->info.holds > 0 ? "in use" : "idle";
}

/* Whatever an operator is looking for comes first: the largest, the slowest, the next to go. */
static int64_t key_of(const struct row *row, enum column column)
{
    const int64_t keys[COLUMNS] = {
        [BY_STATE] = row->info.holds > 0 ? 0 : state_name(row)[0],
        [BY_OBJECTS] = -(int64_t)row->map->objects,
        [BY_BYTES] = -(int64_t)fb_map_bytes(row->map),
        [BY_LOAD] = -row->info.load_ns,
        [BY_SWAP] = row->info.leaves_in,
    };
    return keys[column];
}

static int by_key(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : strcmp(a->map->path, b->map->path);
}

/* The last word names it, so `maps bytes` and `maps sort by bytes` are the same. */
static enum column choose_column(char *arguments)
{
    const char *word = column_names[BY_MAP];
    while (*arguments)
        word = text_take_word(&arguments);
    enum column column = BY_MAP;
    while (column < COLUMNS && strcasecmp(word, column_names[column]) != 0)
        column++;
    return column;
}

void do_maps(struct player *player, char *arguments)
{
    enum column column = choose_column(arguments);
    if (column == COLUMNS) {
        player_say(player, TONE_REFUSAL, "Sort by map, state, objects, bytes, load or swap.");
        return;
    }

    struct fb_buffer list = {0};
    int width = 3;
    size_t away = 0;
    for (struct fb_site *site = NULL; (site = fb_world_next_site(player->game->world, site));) {
        struct row row = {fb_site_map(site), fb_site_describe(site), 0};
        away += !row.map && row.info.changed;
        if (row.map) {
            row.key = key_of(&row, column);
            fb_buffer_append(&list, &row, sizeof row);
            width = MAX(width, (int)strnlen(row.map->path, 48));
        }
    }
    struct row *rows = (void *)list.data;
    size_t count = list.length / sizeof *rows;
    if (count > 0)
        qsort(rows, count, sizeof *rows, by_key);

    player_say(player, TONE_TITLE, "%-*s %-7s %7s %9s %8s %8s", width, "map", "state", "objects",
               "bytes", "load", "swap in");
    for (size_t i = 0; i < count; i++)
        player_say(player, TONE_PLAIN, "%-*s %-7s %7zu %9s %8s %8s", width, rows[i].map->path,
                   state_name(&rows[i]), rows[i].map->objects,
                   text_bytes(fb_map_bytes(rows[i].map)).text,
                   text_nanoseconds((double)rows[i].info.load_ns).text,
                   text_duration(rows[i].info.leaves_in).text);
    player_say(player, TONE_PLAIN, "%zu in memory; %zu more with changes in the store.", count,
               away);
    fb_buffer_free(&list);
}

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
                   text_duration(MAX(0, player->game->now.wall - slow->ended_at)).text,
                   text_nanoseconds((double)slow->cost_ns).text, lag_phase_name(slow->phase),
                   text_nanoseconds((double)slow->phase_ns).text, *slow->map ? slow->map : "-");
    }
}

void do_status(struct player *player, char *arguments)
{
    if (*arguments && strcasecmp(arguments, "json") != 0) {
        player_say(player, TONE_REFUSAL, "Usage: status [json]");
        return;
    }
    struct game_status status;
    game_status(player->game, &status);
    json_t *json = game_status_json(&status, system_resident_bytes()), *value;
    const char *name;
    if (*arguments) {
        char *line = json_dumps(json, 0);
        player_say(player, TONE_PLAIN, "%s", line ? line : "{}");
        free(line);
    } else {
        json_object_foreach (json, name, value) {
            if (json_is_string(value))
                player_say(player, TONE_PLAIN, "%-19s %s", name, json_string_value(value));
            else
                player_say(player, TONE_PLAIN, "%-19s %lld", name, json_integer_value(value));
        }
    }
    json_decref(json);
}
