#include "test/unit/support_game.h"

#include <fcntl.h>
#include <unistd.h>

enum { TICK_MS = 120, MOST_TICKS_PER_COMMAND = 100 };

struct game *game;

static struct {
    struct lag lag;
    struct log *log;
    int log_file;
    struct client clients[512];
    size_t client_count;
} fixture;

static void keep_text(void *context, enum tone tone UNUSED, const char *text)
{
    fb_buffer_printf(&((struct client *)context)->text, "%s\n", text);
}

static void ignore_view(void *context UNUSED, const struct view *view UNUSED)
{
}

static void ignore_prompt(void *context UNUSED, const char *question UNUSED, bool secret UNUSED)
{
}

static bool is_congested(void *context)
{
    return ((struct client *)context)->is_congested;
}

static void do_nothing(void *context UNUSED)
{
}

static void note_closed(void *context)
{
    ((struct client *)context)->player = NULL;
}

static void hear(void *context UNUSED, const struct fb_event *event)
{
    if (game)
        game_hear(game, event);
}

static bool save_players(void *context UNUSED)
{
    return characters_save(&game->characters);
}

static void add_archetypes(const char *more)
{
    struct fb_buffer text = read_file("world/archetypes");
    fb_buffer_puts(&text, "Object door\ntype 23\nalive 1\nend\n"
                          "Object locked_door\ntype 20\nmove_block all\nend\n"
                          "Object key\ntype 21\nweight 1\nend\n"
                          "Object gate\ntype 91\nmove_block all\nblocksview 1\nend\n"
                          "Object sign\ntype 98\nend\n"
                          "Object exit\ntype 66\nend\n"
                          "Object mat\ntype 69\nmove_on walk\nend\n"
                          "Object teleporter\ntype 41\nspeed 1\nend\n"
                          "Object chest\ntype 4\nend\n"
                          "Object nest\ngenerator 1\nspeed 1\nother_arch rat\nend\n");
    fb_buffer_puts(&text, more);
    write_file("world/archetypes", keep(&text));
}

void game_setup(void)
{
    game_setup_with("");
}

void game_setup_with(const char *archetypes)
{
    write_archetypes();
    add_archetypes(archetypes);
    rig_setup_on_own_archetypes();
    rig.options.hooks.event = hear;
    rig.options.hooks.save_players = save_players;
    open_world();

    memset(&fixture, 0, sizeof fixture);
    fixture.log_file = open("log", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    fixture.log = log_open(fixture.log_file);
    EXPECT(fixture.log_file >= 0 && fixture.log);
    struct fb_error error;
    game = game_open(
        rig.world, &(struct game_settings){"/yard", 0, 0, "token", TIMEOUT, true, false, NULL},
        &(struct game_host){.wake = do_nothing, .lag = &fixture.lag}, fixture.log, rig.now, &error);
    EXPECT_MSG(game, "%s", error.message);
}

void game_teardown(void)
{
    game_dismiss_all(game);
    close_world();
    game_free(game);
    game = NULL;
    log_close(fixture.log);
    close(fixture.log_file);
    for (size_t i = 0; i < fixture.client_count; i++)
        fb_buffer_free(&fixture.clients[i].text);
    rig_teardown();
}

void play_ticks(int count)
{
    for (int i = 0; i < count; i++) {
        rig.now.monotonic += TICK_MS;
        rig.now.wall += TICK_MS;
        game_tick(game, rig.now);
        fb_world_tick(rig.world, rig.now);
        fb_world_settle(rig.world);
        game_poll(game);
    }
}

struct fb_buffer read_log(void)
{
    log_move(fixture.log, fixture.log_file); /* This waits for the log's thread. */
    return read_file("log");
}

const char *heard(struct client *client)
{
    return keep(&client->text);
}

const char *type(struct client *client, const char *line)
{
    player_input(client->player, line);
    player_advance(client->player);
    for (int i = 0; client->player && !player_is_idle(client->player); i++) {
        EXPECT_MSG(i < MOST_TICKS_PER_COMMAND, "`%s` never ends", line);
        play_ticks(1);
    }
    return heard(client);
}

struct client *connect_client(void)
{
    static const struct front front = {keep_text,  ignore_view, ignore_prompt, is_congested,
                                       do_nothing, note_closed, NULL};
    EXPECT(fixture.client_count < COUNT_OF(fixture.clients));
    struct client *client = &fixture.clients[fixture.client_count++];
    client->player = game_join(game, &front, client, "test");
    EXPECT(client->player);
    client->player->sees_moves = false;
    player_start(client->player, MUST_LOG_IN);
    return client;
}

struct client *join_as_guest(void)
{
    struct client *client = connect_client();
    type(client, "guest");
    EXPECT(client->player && player_body(client->player));
    return client;
}

struct client *enter_yard(const char *objects)
{
    write_map("/yard", 9, 3, "", objects);
    return join_as_guest();
}

const char *place_text(const struct client *client)
{
    const struct fb_object *body = player_body(client->player);
    return format("%s %d,%d", body->map->path, body->x, body->y);
}
