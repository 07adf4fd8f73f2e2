#include "server/commands/inspect.h"

#include <firebreak/lifetime.h>

#include "server/base/name.h"
#include "server/base/text.h"
#include "server/commands/named_site.h"
#include "server/player/reach.h"

#include <string.h>

/* A dump starts no object after this many bytes, so that a hoard cannot overflow a client. */
enum { LONGEST_DUMP = 32 * 1024 };

#define ROW "%-12s "

static void show_header(struct player *player, const struct fb_map *map)
{
    static const char *const edges[FB_EDGES] = {"north", "east", "south", "west"};
    player_say(player, TONE_PLAIN, ROW "%s", "name", map->name);
    player_say(player, TONE_PLAIN, ROW "%d by %d", "size", map->width, map->height);
    player_say(player, TONE_PLAIN, ROW "%d,%d", "enter", map->enter_x, map->enter_y);
    player_say(player, TONE_PLAIN, ROW "%d", "darkness", map->darkness);
    for (int edge = 0; edge < FB_EDGES; edge++)
        if (map->tiles[edge])
            player_say(player, TONE_PLAIN, ROW "%s", edges[edge], map->tiles[edge]);
    player_say(player, TONE_PLAIN, ROW "%zu, in %s", "objects", map->objects,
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
    player_say(player, TONE_PLAIN, ROW "%s", "kind", lifetimes[lifetime]);
    if (fb_site_reset_group(site))
        player_say(player, TONE_PLAIN, ROW "%s", "reset group", fb_site_reset_group(site));
    if (map && (lifetime == FB_LIFETIME_RESETS || lifetime == FB_LIFETIME_LEVEL))
        player_say(player, TONE_PLAIN, ROW "%s after the %s visit", "reset time",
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

    player_say(player, TONE_PLAIN, ROW "%s", "state",
               !fb_site_map(site) ? "not in memory"
               : info.holds > 0   ? "in use"
                                  : "idle");
    player_say(player, TONE_PLAIN, ROW "%zu", "players", players);
    player_say(player, TONE_PLAIN, ROW "%s", "changed", info.changed ? "yes" : "no");
    if (info.failure)
        player_say(player, TONE_PLAIN, ROW "%s", "failed", info.failure);
    else if (info.load_ns > 0)
        player_say(player, TONE_PLAIN, ROW "%s", "last load",
                   text_nanoseconds((double)info.load_ns).text);
    if (info.leaves_in != FB_NEVER)
        player_say(player, TONE_PLAIN, ROW "%s", "swap in", fbi_text_duration(info.leaves_in).text);
    if (info.resets_in != FB_NEVER && info.holds == 0)
        player_say(player, TONE_PLAIN, ROW "%s", "reset in",
                   fbi_text_duration(info.resets_in).text);
}

/* It loads nothing, because a load would count as a visit and put off the map's reset. */
void do_mapinfo(struct player *player, char *arguments)
{
    const struct fb_site *site = named_site(player, arguments);
    if (!site)
        return;
    struct fb_site_info info = fb_site_describe(site);
    if (info.load_ns == 0 && !info.changed && !info.failure) {
        player_say(player, TONE_PLAIN, "%s has not been loaded, and has no changes.",
                   fb_site_path(site));
        return;
    }
    player_say(player, TONE_TITLE, "%s", fb_site_path(site));
    if (fb_site_map(site))
        show_header(player, fb_site_map(site));
    show_lifetime(player, site);
    show_state(player, site);
}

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

/* What a player cannot see answers only to its whole name, or to its archetype's. */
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
        player_say(player, TONE_REFUSAL, "The server is out of memory.");
    else if (dump.text.length > 0)
        player_say(player, TONE_PLAIN, "%s", fb_buffer_text(&dump.text));
    else
        player_say(player, TONE_REFUSAL, "There is nothing %s.",
                   *arguments ? "like that underfoot or in your pack" : "underfoot");
    fb_buffer_free(&dump.text);
}
