#include "server/commands/maps.h"

#include <firebreak/lifetime.h>

#include "server/base/text.h"

#include <stdio.h>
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

struct kind_text {
    char text[96];
};

/* With the space before it. An ordinary map that resets alone has none. */
static struct kind_text kind_text(const struct fb_site *site)
{
    static const char *const names[] = {[FB_LIFETIME_RESETS] = "",
                                        [FB_LIFETIME_UNIQUE] = " unique",
                                        [FB_LIFETIME_PRIVATE] = " private",
                                        [FB_LIFETIME_LEVEL] = " level",
                                        [FB_LIFETIME_GONE] = ""};
    const char *name = names[fb_site_lifetime(site)], *group = fb_site_reset_group(site);
    struct kind_text kind;
    snprintf(kind.text, sizeof kind.text, "%s%s%s", name, group ? " in group " : "",
             group ? group : "");
    return kind;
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

    ARRAY(struct row) list = {0};
    int width = 3;
    size_t away = 0;
    for (struct fb_site *site = NULL; (site = fb_world_next_site(player->game->world, site));) {
        struct row row = {fb_site_map(site), fb_site_describe(site), 0};
        away += !row.map && row.info.changed;
        if (row.map) {
            row.key = key_of(&row, column);
            array_push(&list, row);
            width = MAX(width, (int)strnlen(row.map->path, 48));
        }
    }
    array_sort(&list, by_key);
    const struct row *rows = list.items;

    player_say(player, TONE_TITLE, "%-*s %-7s %7s %9s %8s %8s kind", width, "map", "state",
               "objects", "bytes", "load", "swap in");
    for (size_t i = 0; i < list.count; i++)
        player_say(player, TONE_PLAIN, "%-*s %-7s %7zu %9s %8s %8s%s", width, rows[i].map->path,
                   state_name(&rows[i]), rows[i].map->objects,
                   fbi_text_bytes(fb_map_bytes(rows[i].map)).text,
                   text_nanoseconds((double)rows[i].info.load_ns).text,
                   fbi_text_duration(rows[i].info.leaves_in).text,
                   kind_text(fb_map_site(rows[i].map)).text);
    player_say(player, TONE_PLAIN, "%zu in memory; %zu more with changes in the store.", list.count,
               away);
    array_free(&list);
}
