#include "server/commands/memory.h"

#include "common/base/text.h"
#include "server/base/system.h"

#include <stdio.h>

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
    snprintf(summary, sizeof summary,
             "%zu objects on %zu maps; the whole process has %s resident, and had %s at its peak.",
             stats->objects, stats->maps_resident, fbi_text_bytes(resident).text,
             fbi_text_bytes(MAX(resident, system_peak_resident_bytes())).text);

    struct fb_heap *heaps[FB_MAX_HEAPS];
    fb_heap_report(heaps, fb_world_heaps(world, heaps), summary, say_line, player);
}
