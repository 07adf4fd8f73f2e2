/* Any lines that an operator types leave the game sound, and send the terminal only text. */
#include "test/fuzz/fuzz.h"

#include "server/commands/queue.h"
#include "server/net/draw.h"
#include "test/fuzz/playground.h"

#include <string.h>

static struct player *player;

static void require_harmless(struct fb_buffer *shown)
{
    for (size_t i = 0; i < shown->length; i++) {
        unsigned char byte = (unsigned char)shown->data[i];
        REQUIRE((byte >= ' ' && byte != 0x7F && byte != 0xFF) || byte == '\r' || byte == '\n');
    }
    fb_buffer_free(shown);
}

static void show_text(void *context UNUSED, enum tone tone, const char *text)
{
    struct fb_buffer shown = {0};
    draw_text(&shown, tone, text, false);
    require_harmless(&shown);
}

static void show_view(void *context UNUSED, const struct view *view)
{
    struct fb_buffer shown = {0};
    draw_view(&shown, view, false);
    require_harmless(&shown);
}

static void show_prompt(void *context UNUSED, const char *question UNUSED, bool secret UNUSED)
{
}

static bool is_congested(void *context UNUSED)
{
    return false;
}

static void do_nothing(void *context UNUSED)
{
}

static void note_closed(void *context UNUSED)
{
    player = NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct front front = {show_text,  show_view,   show_prompt, is_congested,
                                       do_nothing, note_closed, NULL};
    player = game_join(playground_game(), &front, NULL, "fuzzer");
    player_start(player, MUST_LOG_IN);
    player_input(player, "guest");
    player_input(player, "dm token");

    char *text = strndup((const char *)data, size);
    for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));)
        player_input(player, line);
    free(text);
    player_advance(player);
    for (int i = 0; player && i < TICKS_PER_INPUT; i++)
        playground_tick();
    if (player)
        player_drop(player);

    playground_clear();
    return 0;
}
