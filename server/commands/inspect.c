/* The operator's commands that only show things. */
#include <firebreak/backend.h>
#include <firebreak/lifetime.h>
#include <firebreak/store.h>

#include "server/base/name.h"
#include "server/base/system.h"
#include "server/base/text.h"
#include "server/commands/errand.h"
#include "server/commands/handlers.h"
#include "server/commands/status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * `mapinfo`: one map's header, lifetime and state. */

#define INFO_ROW "%-12s "

static void show_header(struct player *player, const struct fb_map *map)
{
    static const char *const edges[FB_EDGES] = {"north", "east", "south", "west"};
    player_say(player, TONE_PLAIN, INFO_ROW "%s", "name", map->name);
    player_say(player, TONE_PLAIN, INFO_ROW "%d by %d", "size", map->width, map->height);
    player_say(player, TONE_PLAIN, INFO_ROW "%d,%d", "enter", map->enter_x, map->enter_y);
    player_say(player, TONE_PLAIN, INFO_ROW "%d", "darkness", map->darkness);
    for (int edge = 0; edge < FB_EDGES; edge++)
        if (map->tiles[edge])
            player_say(player, TONE_PLAIN, INFO_ROW "%s", edges[edge], map->tiles[edge]);
    player_say(player, TONE_PLAIN, INFO_ROW "%zu, in %s", "objects", map->objects,
               fbi_text_bytes(fb_map_bytes(map)).text);
}

static void show_lifetime(struct player *player, const struct fb_site *site)
{
    static const char *const lifetimes[] = {
        [FB_LIFETIME_RESETS] = "shared, and resets",
        [FB_LIFETIME_UNIQUE] = "unique, and never resets",
        [FB_LIFETIME_PRIVATE] = "private, and never resets",
        [FB_LIFETIME_LEVEL] = "a random level, which ends when it resets",
        [FB_LIFETIME_GONE] = "a random level that has ended",
    };
    enum fb_lifetime lifetime = fb_site_lifetime(site);
    const struct fb_map *map = fb_site_map(site);
    player_say(player, TONE_PLAIN, INFO_ROW "%s", "kind", lifetimes[lifetime]);
    if (fb_site_reset_group(site))
        player_say(player, TONE_PLAIN, INFO_ROW "%s", "reset group", fb_site_reset_group(site));
    if (map && (lifetime == FB_LIFETIME_RESETS || lifetime == FB_LIFETIME_LEVEL))
        player_say(player, TONE_PLAIN, INFO_ROW "%s after the %s visit", "reset time",
                   fbi_text_duration(map->reset_timeout * INT64_C(1000)).text,
                   map->fixed_reset ? "first" : "last");
}

static void show_state(struct player *player, const struct fb_site *site)
{
    struct fb_site_info info = fb_site_describe(site);
    size_t players = 0;
    const struct player *other;
    DL_FOREACH (player->game->players, other)
        players += other->character->place.site == site;

    player_say(player, TONE_PLAIN, INFO_ROW "%s", "state",
               !fb_site_map(site) ? "not in memory"
               : info.holds > 0   ? "in use"
                                  : "idle");
    player_say(player, TONE_PLAIN, INFO_ROW "%zu", "players", players);
    player_say(player, TONE_PLAIN, INFO_ROW "%s", "changed", info.changed ? "yes" : "no");
    if (info.failure)
        player_say(player, TONE_REFUSAL, INFO_ROW "%s", "failed", info.failure);
    else if (info.load_ns > 0)
        player_say(player, TONE_PLAIN, INFO_ROW "%s", "last load",
                   text_nanoseconds((double)info.load_ns).text);
    if (info.leaves_in != FB_NEVER)
        player_say(player, TONE_PLAIN, INFO_ROW "%s", "swap in",
                   fbi_text_duration(info.leaves_in).text);
    if (info.resets_in != FB_NEVER && info.holds == 0)
        player_say(player, TONE_PLAIN, INFO_ROW "%s", "reset in",
                   fbi_text_duration(info.resets_in).text);
}

/* This loads nothing, because a load would count as a visit and put off the map's reset. */
void do_mapinfo(struct player *player, char *arguments)
{
    const struct fb_site *site = named_site(player, arguments);
    if (!site)
        return;
    struct fb_site_info info = fb_site_describe(site);
    if (info.load_ns == 0 && !info.changed && !info.failure) {
        remark_if_map_exists(player, site, "has not been loaded, and has no changes.");
        return;
    }
    player_say(player, TONE_TITLE, "%s", fb_site_path(site));
    if (fb_site_map(site))
        show_header(player, fb_site_map(site));
    show_lifetime(player, site);
    show_state(player, site);
}

/* -------------------------------------------------------------------------------------------------
 * `dump`: objects as map text. */

/* A dump starts no object after this many bytes, so that a huge pile cannot overflow a client's
 * connection. */
enum { LONGEST_DUMP = 32 * 1024 };

struct dump {
    struct fb_buffer text;
    int indent;
    size_t left_out;
};

static void dump_attribute(void *context, const struct fb_attribute *attribute)
{
    struct dump *dump = context;
    if (attribute->type == FB_VALUE_TEXT)
        fb_buffer_printf(&dump->text, "%*s%s\n%s%*send%s\n", dump->indent, "", attribute->name,
                         attribute->text, dump->indent, "", attribute->name);
    else if (attribute->key != FB_KEY_ARCH)
        fb_buffer_printf(&dump->text, "%*s%s %s\n", dump->indent, "", attribute->name,
                         attribute->text);
}

static void dump_list(struct dump *dump, struct fb_object *top);

static void dump_object(struct dump *dump, struct fb_object *head)
{
    if (dump->text.length >= LONGEST_DUMP) {
        dump->left_out++;
        return;
    }
    fb_buffer_printf(&dump->text, "%*sarch %s\n", dump->indent, "", fb_object_archetype_name(head));
    dump->indent += 2;
    if (!(head->flags & FB_OBJECT_HELD))
        fb_buffer_printf(&dump->text, "  x %d\n  y %d\n", head->x, head->y);
    fb_object_each_difference(head, dump_attribute, dump);
    dump_list(dump, head->inventory);
    dump->indent -= 2;
    fb_buffer_printf(&dump->text, "%*send\n", dump->indent, "");
}

static void dump_list(struct dump *dump, struct fb_object *top)
{
    for (struct fb_object *object = fb_object_bottom(top); object; object = object->above)
        if (!(object->flags & FB_OBJECT_TRANSIENT))
            dump_object(dump, fb_object_head(object));
}

static void dump_archetype(struct dump *dump, const struct fb_object *head)
{
    if (fb_object_is(head, FB_TRAIT_PLACEHOLDER))
        return;
    fb_buffer_printf(&dump->text, "Object %s\n", head->kind->archetype->name);
    dump->indent = 2;
    fb_archetype_each_attribute(head->kind->archetype, dump_attribute, dump);
    fb_buffer_puts(&dump->text, "end\n");
}

/* An object that a player cannot see is found only by its whole name, or by its archetype's. */
static struct fb_object *find_to_dump(const struct player *player, const char *name)
{
    for (struct fb_object *part = player_underfoot(player); part; part = part->below) {
        struct fb_object *head = fb_object_head(part);
        if (!(head->flags & FB_OBJECT_TRANSIENT) &&
            (name_is_same(fb_object_name(head), name) ||
             name_is_same(fb_object_archetype_name(head), name)))
            return head;
    }
    struct fb_object *object = player_find_at_hand(player, name, NULL);
    return object ? fb_object_head(object) : NULL;
}

void do_dump(struct player *player, char *arguments)
{
    struct dump dump = {0};
    struct fb_object *named = *arguments ? find_to_dump(player, arguments) : NULL;
    if (named) {
        dump_object(&dump, named);
        dump_archetype(&dump, named);
    } else if (!*arguments) {
        dump_list(&dump, player_underfoot(player));
    }
    if (dump.left_out > 0)
        fb_buffer_printf(&dump.text, "%zu more left out; `firebreak cat` shows a whole map.",
                         dump.left_out);

    if (dump.text.failed)
        player_say_out_of_memory(player);
    else if (dump.text.length > 0)
        player_say(player, TONE_PLAIN, "%s", fb_buffer_text(&dump.text));
    else
        player_say(player, TONE_REFUSAL, "There is nothing %s.",
                   *arguments ? "like that underfoot or in your pack" : "underfoot");
    fb_buffer_free(&dump.text);
}

/* -------------------------------------------------------------------------------------------------
 * `maps`: a table of the maps in memory, or of those that are only in the store. */

enum column { BY_MAP, BY_STATE, BY_OBJECTS, BY_BYTES, BY_LOAD, BY_SWAP, COLUMNS };

static const char *const column_names[COLUMNS] = {"map",   "state", "objects",
                                                  "bytes", "load",  "swap"};

struct row {
    const struct fb_map *map;
    struct fb_site_info info;
    int64_t key; /* Rows are sorted by this, and then by path. */
};

static const char *state_name(const struct row *row)
{
    return site_state_name(fb_site_state(fb_map_site(row->map)), row->info.holds > 0,
                           row->info.changed);
}

struct kind_text {
    char text[96];
};

/* The `kind` column, with the space before it. It is empty for an ordinary map in no reset
 * group. */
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

/* Each column sorts so that what an operator looks for comes first: the largest map, the slowest
 * load, or the next map to be swapped out. */
static int64_t sort_key_of(const struct row *row, enum column column)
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

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : strcmp(a->map->path, b->map->path);
}

size_t choose_column(const char *words, const char *const *names, size_t count)
{
    if (strncasecmp(words, "sort by ", strlen("sort by ")) == 0)
        words += strlen("sort by ");
    size_t column = 0;
    while (*words && column < count && strcasecmp(words, names[column]) != 0)
        column++;
    return column;
}

/* Only the store knows whether anything of a map has outlasted its reset. The errand's findings are
 * each map's path and then its number of squares, as strings. */
struct stored_maps {
    struct errand errand;
    const char *state;
    bool is_complete;
    struct fb_error error;
};

static void note_stored_map(void *findings, const char *path, size_t squares)
{
    fb_buffer_printf(findings, "%s%c%zu%c", path, '\0', squares, '\0');
}

static void read_stored_maps(struct errand *errand)
{
    struct stored_maps *maps = CONTAINER_OF(errand, struct stored_maps, errand);
    maps->is_complete =
        fb_store_list_maps(maps->state, note_stored_map, &errand->findings, &maps->error) &&
        (!errand->findings.failed || fb_fail_memory(&maps->error));
}

static void show_stored_maps(struct player *player, struct errand *errand)
{
    const struct stored_maps *maps = CONTAINER_OF(errand, struct stored_maps, errand);
    if (!maps->is_complete) {
        player_say(player, TONE_REFUSAL, "%s", maps->error.message);
        return;
    }
    player_say(player, TONE_TITLE, "%-40s %7s %8s kind", "map", "squares", "reset in");
    size_t count = 0;
    const char *path = fb_buffer_text(&errand->findings), *end = path + errand->findings.length;
    for (const char *squares; path < end; path = squares + strlen(squares) + 1) {
        squares = path + strlen(path) + 1;
        const struct fb_site *site = fb_world_find_site(player->game->world, NULL, path);
        if (!site || fb_site_map(site))
            continue;
        player_say(player, TONE_PLAIN, "%-40s %7s %8s%s", path, squares,
                   fbi_text_duration(fb_site_describe(site).resets_in).text, kind_text(site).text);
        count++;
    }
    player_say(player, TONE_PLAIN, "%zu only in the store.", count);
}

static void list_stored_maps(struct player *player)
{
    struct stored_maps *maps = errand_begin(player, sizeof *maps);
    if (!maps)
        return;
    maps->state = player->game->host.state;
    errand_work(&maps->errand, read_stored_maps, show_stored_maps);
}

void do_maps(struct player *player, char *arguments)
{
    if (strcasecmp(arguments, "stored") == 0) {
        list_stored_maps(player);
        return;
    }
    enum column column = (enum column)choose_column(arguments, column_names, COLUMNS);
    if (column == COLUMNS) {
        player_say(player, TONE_REFUSAL,
                   "Sort by map, state, objects, bytes, load or swap, or say `maps stored`.");
        return;
    }

    ARRAY(struct row) list = {0};
    int width = 3;
    size_t away = 0;
    for (struct fb_site *site = NULL; (site = fb_world_next_site(player->game->world, site));) {
        struct row row = {fb_site_map(site), fb_site_describe(site), 0};
        away += !row.map && row.info.changed;
        if (row.map) {
            row.key = sort_key_of(&row, column);
            array_push(&list, row);
            width = MAX(width, (int)strnlen(row.map->path, 48));
        }
    }
    array_sort(&list, compare_rows);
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

/* -------------------------------------------------------------------------------------------------
 * `memory` and `lag`. */

static void say_line(void *player, const char *text, bool is_title)
{
    player_say(player, is_title ? TONE_TITLE : TONE_PLAIN, "%s", text);
}

void do_memory(struct player *player, char *arguments UNUSED)
{
    struct fb_world *world = player->game->world;
    const struct fb_world_stats *stats = fb_world_stats(world);
    size_t resident = system_resident_bytes();
    char summary[200];
    snprintf(
        summary, sizeof summary,
        "%zu object%s on %zu map%s; the whole process has %s resident, and had %s at its peak.",
        stats->objects, stats->objects == 1 ? "" : "s", stats->maps_resident,
        stats->maps_resident == 1 ? "" : "s", fbi_text_bytes(resident).text,
        fbi_text_bytes(MAX(resident, system_peak_resident_bytes())).text);

    struct fb_heap *heaps[FB_MAX_HEAPS];
    fb_heap_report(heaps, fb_world_heaps(world, heaps), summary, say_line, player);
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
                   fbi_text_duration(MAX(0, player->game->now.wall - slow->ended_at)).text,
                   text_nanoseconds((double)slow->cost_ns).text, lag_phase_name(slow->phase),
                   text_nanoseconds((double)slow->phase_ns).text, *slow->map ? slow->map : "-");
    }
}
