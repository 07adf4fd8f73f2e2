/* Any lines that two players type, from the login on, leave the game sound and send their terminals
 * only text. A line that begins with `@` is the second player's. An empty one waits for a tick. */
#include "test/fuzz/playground.h"

#include "server/commands/command.h"
#include "server/net/telnet.h"

#include <string.h>

/* After this many ticks the next line is typed, even if the last is still running. */
enum { PATIENCE = 4 };

static void require_harmless(struct fb_buffer *shown)
{
    fuzz_require_text(shown->data, shown->length, "\r\n");
    fb_buffer_free(shown);
}

static void show_text(void *seat UNUSED, enum tone tone, const char *text)
{
    struct fb_buffer shown = {0};
    draw_text(&shown, tone, text, false);
    require_harmless(&shown);
}

static void show_view(void *seat UNUSED, const struct view *view)
{
    struct fb_buffer shown = {0};
    draw_view(&shown, view, false);
    require_harmless(&shown);
}

static void show_prompt(void *seat UNUSED, const char *question UNUSED, bool secret UNUSED)
{
}

static bool is_congested(void *seat UNUSED)
{
    return false;
}

static void resume(void *seat UNUSED)
{
}

static void vacate(void *seat)
{
    *(struct player **)seat = NULL;
}

/* If the player has left, or has yet to come, a new one connects. */
static void type(struct game *game, struct player **seat, const char *line)
{
    static const struct front front = {show_text, show_view, show_prompt, is_congested,
                                       resume,    vacate,    NULL};
    if (!*seat) {
        *seat = game_join(game, &front, seat, "fuzzer");
        player_start(*seat, MUST_LOG_IN);
    }
    player_input(*seat, line);
    player_advance(*seat);
    if (!*line)
        playground_tick();
    for (int i = 0; i < PATIENCE && *seat && !player_is_idle(*seat); i++)
        playground_tick();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct game *game = playground_open();
    struct player *seats[2] = {0};
    char *text = strndup((const char *)data, size);
    for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));) {
        bool is_second = *line == '@';
        type(game, &seats[is_second], line + is_second);
    }
    free(text);
    playground_close();
    REQUIRE(!seats[0] && !seats[1]);
    return 0;
}
