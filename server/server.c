/* The loop, and the wiring between the world, the game and the network.
 *
 * One libuv loop runs everything here. A timer calls on_tick(), which is the agenda of a tick.
 * Between ticks the loop answers input as it arrives, and on_wake() takes in what other threads
 * have finished. server_open() opens the world, the game, the control socket, the
 * listeners and the web, in that order. */
#include "server/server.h"

#include <firebreak/animation.h>
#include <firebreak/backend.h>

#include "common/base/file.h"
#include "common/base/store_files.h"
#include "common/base/text.h"
#include "common/base/util.h"
#include "server/base/cgroup.h"
#include "server/base/system.h"
#include "server/commands/password.h"
#include "server/net/control.h"
#include "server/net/crossfire/crossfire.h"
#include "server/net/http.h"
#include "server/net/telnet.h"
#include "server/web/web.h"

#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * `swap.max_memory: auto`. */

/* The limit can be changed under a running server. Reading it touches no disk. */
enum { READ_CGROUP_EVERY_MS = 1000 };

static void report_memory_limit(const struct server *server, size_t for_maps)
{
    if (server->memory_limit == 0)
        log_write(server->log, LOG_INFO, "the cgroup no longer limits memory");
    else if (for_maps > CGROUP_LEAST_FOR_MAPS)
        log_write(server->log, LOG_INFO, "the cgroup limits memory to %s, so swap.max_memory is %s",
                  fbi_text_bytes(server->memory_limit).text, fbi_text_bytes(for_maps).text);
    else
        log_write(server->log, LOG_WARNING,
                  "the cgroup limits memory to %s, so swap.max_memory is only %s; a login takes %s "
                  "for a moment, and may get the server killed",
                  fbi_text_bytes(server->memory_limit).text, fbi_text_bytes(for_maps).text,
                  fbi_text_bytes(PASSWORD_MEMORY).text);
}

/* Gives the world the config's policy, with a number in place of `auto`. */
static void apply_policy(struct server *server)
{
    struct fb_policy policy = server->config.policy;
    size_t before = server->memory_limit;
    bool is_auto = policy.max_bytes == AUTO_MEMORY;
    size_t limit = server->memory_limit = is_auto ? cgroup_memory_limit() : 0;
    if (is_auto) {
        size_t others = server->resident_at_start + server->config.heap.reserve + RUNNING_BYTES +
                        PASSWORD_MEMORY + server->game->stats.players * PLAYER_BYTES;
        policy.max_bytes = limit ? cgroup_room_for_maps(limit, others) : 0;
        bool has_run_out = policy.max_bytes == CGROUP_LEAST_FOR_MAPS &&
                           server->game->stats.max_map_bytes != CGROUP_LEAST_FOR_MAPS;
        if (limit != before || has_run_out)
            report_memory_limit(server, policy.max_bytes);
    }

    /* What a burst of loads has left behind must not stay in a login's way. */
    if (limit && system_resident_bytes() + PASSWORD_MEMORY > limit)
        policy.release_after = 0;
    server->game->stats.max_map_bytes = policy.max_bytes;
    fb_world_set_policy(server->world, &policy);
}

static void follow_cgroup(struct server *server, struct fb_time now)
{
    if (server->config.policy.max_bytes != AUTO_MEMORY || now.monotonic < server->cgroup_due)
        return;
    server->cgroup_due = now.monotonic + READ_CGROUP_EVERY_MS;
    apply_policy(server);
}

/* -------------------------------------------------------------------------------------------------
 * The tick. */

static void on_tick(uv_timer_t *ticker);

/* Ticks are due at fixed times. After a stall the missed ticks are skipped, not run in a rush. */
static void schedule_tick(struct server *server)
{
    uv_update_time(&server->loop);
    uint64_t now = uv_now(&server->loop);
    server->tick_due = MAX(server->tick_due + (uint64_t)server->config.tick, now + 1);
    uv_timer_start(&server->ticker, on_tick, server->tick_due - now, 0);
}

static void renew_budget(struct server *server)
{
    server->game->budget = budget_for_tick(server->config.tick * 1000000);
}

/* Starts the wait for the next tick from now, with a new budget. */
static void restart_tick(struct server *server)
{
    uv_update_time(&server->loop);
    server->tick_due = uv_now(&server->loop);
    renew_budget(server);
    schedule_tick(server);
}

int64_t server_busy_ns(struct server *server)
{
    return (int64_t)(uv_hrtime() - uv_metrics_idle_time(&server->loop));
}

/* A tick's cost runs from its start to the start of the next, so it includes the input between
 * them. */
static void account_for_last_tick(struct server *server, struct fb_time now)
{
    int64_t busy = server_busy_ns(server);
    lag_end_tick(&server->lag, busy - server->busy_at_tick, server->config.tick, now.wall);
    server->busy_at_tick = busy;
}

static void trace_tick(struct server *server, int64_t began)
{
    struct fb_error error;
    tracer_add_work(server->tracer, "tick", NULL, clock_ns(CLOCK_MONOTONIC) - began);
    if (!tracer_check(server->tracer, &error))
        log_write(server->log, LOG_ERROR, "%s", error.message);
}

/* Between ticks the loop reads input and answers it at once, and adopts maps as they arrive. Before
 * it waits again, the net sends whatever the tick or the input gave it. */
static void on_tick(uv_timer_t *ticker)
{
    struct server *server = ticker->loop->data;
    if (server->before_tick)
        server->before_tick(server, server->context);

    int64_t began = server->tracer ? clock_ns(CLOCK_MONOTONIC) : 0;
    struct fb_time now = fb_time_now();
    account_for_last_tick(server, now);
    renew_budget(server);
    follow_cgroup(server, now);
    net_catch_up(server->net);         /* What the last tick had no time to send goes out. */
    game_tick(server->game, now);      /* Players step, and their waiting commands run. */
    fb_world_tick(server->world, now); /* Maps leave, objects are reclaimed, changes are saved. */
    game_poll(server->game);           /* Whoever was waiting for a map that came goes on. */
    net_tick(server->net);             /* Graphical clients are told what has changed. */
    control_tick(server->control);     /* A `firebreak ctl` that found no room is let in. */
    schedule_tick(server);
    if (server->tracer)
        trace_tick(server, began);
}

static void on_wake(uv_poll_t *waker, int status UNUSED, int events UNUSED)
{
    struct server *server = waker->loop->data;
    eventfd_read(server->wake_file, &(eventfd_t){0});
    fb_world_poll(server->world);
    game_poll(server->game);
}

/* -------------------------------------------------------------------------------------------------
 * Open files. */

enum {
    /* Kept free for what is opened for a moment: a map and its folder on each worker and for the
     * atlas, the store's temporary files, the config, /proc, and one new connection on each
     * listener. */
    SPARE_FILES = 12,
    /* Connections that are closing may take one in LINGERING_SHARE of the files, up to
     * MOST_LINGERING. */
    MOST_LINGERING = 16,
    LINGERING_SHARE = 32,
    /* How many may log in beyond limits.connections, to take somebody's place. */
    SPARE_CONNECTIONS = 4,
};

static size_t most_lingering(const struct server *server)
{
    return MIN(server->file_limit / LINGERING_SHARE, MOST_LINGERING);
}

static size_t http_listeners(const struct config *config)
{
    return (size_t)(config->http.ss_family != AF_UNSPEC) +
           (config->dashboard.ss_family != AF_UNSPEC);
}

size_t server_files_set_aside(const struct server *server)
{
    return server->own_files + SPARE_FILES + MOST_SHELLS + most_lingering(server) +
           http_listeners(&server->config) * http_max_connections(server->file_limit);
}

static void limit_connections(struct server *server)
{
    size_t possible = server->file_limit - server_files_set_aside(server);
    if (possible < server->config.max_connections)
        log_write(server->log, LOG_WARNING, "the limit on open files allows only %zu connections",
                  possible);
    size_t limit = server->game->most_players = MIN(server->config.max_connections, possible);
    net_set_limit(server->net, limit, MIN(possible - limit, SPARE_CONNECTIONS),
                  most_lingering(server));
}

static bool share_out_files(struct server *server, struct fb_error *error)
{
    server->own_files = system_open_files();
    if (server->file_limit <= server_files_set_aside(server))
        return fb_fail(error, FB_IO,
                       "the limit of %zu open files leaves none for players, because the server "
                       "needs %zu for itself; raise it with `ulimit -n` or LimitNOFILE",
                       server->file_limit, server_files_set_aside(server));
    limit_connections(server);
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Reloading the config, with nobody disconnected. */

/* The game's part of a config, at start-up and on a reload. */
static struct game_settings game_settings_of(const struct server *server,
                                             const struct config *config)
{
    return (struct game_settings){.start_map = config->start_map,
                                  .start_x = config->start_x,
                                  .start_y = config->start_y,
                                  .token = server->token,
                                  .login_timeout = config->login_timeout,
                                  .monsters = config->monsters,
                                  .gates_need_signals = config->gates_need_signals,
                                  .animations = server->animations};
}

static bool same_heap(const struct config *a, const struct config *b)
{
    return strcmp(a->backend->name, b->backend->name) == 0 && a->heap.reserve == b->heap.reserve &&
           a->heap.block_size == b->heap.block_size && a->heap.batch == b->heap.batch &&
           a->heap.high == b->heap.high;
}

/* What can fail comes first, so that a failure leaves everything as it was. */
static bool apply_config(struct server *server, const struct config *next, struct fb_error *error)
{
    if (!fb_world_site(server->world, NULL, next->start_map))
        return fb_fail_memory(error);
    if (!same_heap(&server->config, next)) {
        if (!fb_world_switch_heap(server->world, next->backend, &next->heap, error))
            return false;
        game_renew_bodies(server->game);
    }

    bool has_new_tick = next->tick != server->config.tick;
    server->config = *next;
    log_set_level(server->log, next->log_level);
    if (has_new_tick)
        restart_tick(server);
    struct game_settings settings = game_settings_of(server, next);
    game_configure(server->game, &settings);
    apply_policy(server);
    limit_connections(server);
    return true;
}

static bool read_and_apply(struct server *server, struct fb_buffer *changed,
                           struct fb_buffer *need_restart, struct fb_error *error)
{
    struct config next;
    const char *file = server->source->file ? server->source->file : DEFAULT_CONFIG_FILE;
    if (!fbi_check_outside_store(server->config.state, file, error) ||
        !config_load(&next, server->source, error))
        return false;

    /* A start map in another world must wait for the restart that brings that world. */
    if (strcmp(next.world_path, server->config.world_path) != 0 ||
        config_leads_elsewhere(&server->config, "world.path", &next.identity)) {
        memcpy(next.start_map, server->config.start_map, sizeof next.start_map);
        next.start_x = server->config.start_x;
        next.start_y = server->config.start_y;
    } else if (!config_check_start(&next, server->folder, false, error)) {
        return false;
    }
    config_compare(&server->config, &next, changed, need_restart);
    return apply_config(server, &next, error);
}

/* Reads the config again and applies it, or changes nothing. Says which in the log and in
 * `report`. */
static bool reload(void *context, struct fb_buffer *report)
{
    struct server *server = context;
    struct fb_buffer changed = {0}, need_restart = {0};
    struct fb_error error;
    bool ok = read_and_apply(server, &changed, &need_restart, &error);
    if (!ok)
        fb_buffer_printf(report, "reload failed, and nothing has changed: %s", error.message);
    else if (changed.length > 0)
        fb_buffer_printf(report, "reloaded; changed: %s", changed.data);
    else if (!config_check_same_world(&server->config, &error))
        fb_buffer_puts(report, "reloaded; the world on the disk is no longer the one being served");
    else
        fb_buffer_puts(report, "reloaded; nothing has changed");
    if (ok && need_restart.length > 0)
        fb_buffer_printf(report, "; needs a restart: %s", need_restart.data);

    log_write(server->log, ok ? LOG_INFO : LOG_ERROR, "%s", fb_buffer_text(report));
    web_note_reload(server->web, ok, fb_buffer_text(report));
    fb_buffer_free(&changed);
    fb_buffer_free(&need_restart);
    control_listen(server->control);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * The operator's token. */

static bool make_token(const char *path, char token[TOKEN_SIZE], struct fb_error *error)
{
    unsigned char bytes[16];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return fb_fail_errno(error, "getrandom");
    sodium_bin2hex(token, TOKEN_SIZE, bytes, sizeof bytes);

    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file < 0)
        return fb_fail_errno(error, path);
    bool ok = (fchmod(file, 0600) == 0 && dprintf(file, "%s\n", token) > 0 && fsync(file) == 0) ||
              fb_fail_errno(error, path);
    close(file);
    if (ok && fbi_sync_folder_of(path, error))
        return true;

    /* Otherwise the next start would trust a token that is incomplete, or may not survive a
     * crash. */
    unlink(path);
    return false;
}

bool token_load(const char *state, char token[TOKEN_SIZE], struct fb_error *error)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/operator.token", state);
    if (!fbi_check_outside_store(state, path, error))
        return false;
    struct fb_buffer contents = {0};
    bool readable =
        fbi_read_file(path, &contents, TOKEN_SIZE - 1, error) || error->status == FB_NOT_FOUND;

    const char *text = fb_buffer_text(&contents);
    text += strspn(text, " \t\r\n");
    size_t length = strcspn(text, "\r\n");
    while (length > 0 && strchr(" \t", text[length - 1]))
        length--;
    snprintf(token, TOKEN_SIZE, "%.*s", (int)length, text);
    fb_buffer_free(&contents);
    return readable && (length > 0 || make_token(path, token, error));
}

/* -------------------------------------------------------------------------------------------------
 * What the world, the game and signals call. */

static void on_signal(uv_signal_t *handle, int number)
{
    struct server *server = handle->loop->data;
    if (number == SIGHUP && !server->stops_on_hangup) {
        struct fb_buffer report = {0};
        reload(server, &report);
        fb_buffer_free(&report);
    } else {
        log_write(server->log, LOG_INFO, "stopping on SIG%s", sigabbrev_np(number));
        server_stop(server);
    }
}

static void wake(void *context)
{
    eventfd_write(((struct server *)context)->wake_file, 1);
}

/* A uv_async_t would make the loop spin until the sender had returned from its system call. A
 * worker often cannot return at once, because the loop that it woke has just taken its core. So
 * this uses an eventfd. */
static bool open_waker(struct server *server, struct fb_error *error)
{
    server->wake_file = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (server->wake_file < 0 ||
        uv_poll_init(&server->loop, &server->waker, server->wake_file) != 0)
        return fb_fail_errno(error, "cannot start the loop");
    uv_poll_start(&server->waker, UV_READABLE, on_wake);
    return true;
}

static void on_world_event(void *context, const struct fb_event *event)
{
    struct server *server = context;
    if (server->game) {
        game_hear(server->game, event);
        return;
    }
    char text[1024];
    enum log_level level = event_describe(event, text, sizeof text);
    log_write(server->log, level, "%s", text);
}

static void on_work_done(void *context, enum fb_work work, const struct fb_site *site,
                         int64_t nanoseconds)
{
    static const enum lag_phase phases[] = {
        [FB_WORK_ADOPT] = LAG_ADOPTING,     [FB_WORK_RESET] = LAG_RESETTING,
        [FB_WORK_SWAP] = LAG_SWAPPING,      [FB_WORK_RECLAIM] = LAG_RECLAIMING,
        [FB_WORK_CAPTURE] = LAG_CHECKPOINT,
    };
    struct server *server = context;
    tracer_add_spent(server->tracer, work, site, nanoseconds);
    lag_note(&server->lag, phases[work], site ? fb_site_path(site) : NULL, nanoseconds);
}

static bool save_players(void *context)
{
    struct server *server = context;
    return !server->game || characters_save(&server->game->characters);
}

static void shut_down(void *context)
{
    server_stop(context);
}

/* -------------------------------------------------------------------------------------------------
 * Opening and closing. */

static bool open_world(struct server *server, struct fb_error *error)
{
    struct config *config = &server->config;
    struct warning_digest digest = {.log = server->log};
    config->identity = config_identify_world(config);
    server->folder = config_open_folder_to_play(
        config, &(struct fb_warning_sink){warning_digest_add, &digest}, error);
    warning_digest_finish(&digest);
    if (!server->folder || !config_check_same_world(config, error) ||
        !config_check_start(config, server->folder, true, error) ||
        !config_use_cache(config, server->folder, error))
        return false;

    struct fb_world_options options = config_world_options(config, server->folder);
    options.hooks = (struct fb_world_hooks){.context = server,
                                            .wake = wake,
                                            .event = on_world_event,
                                            .spent = on_work_done,
                                            .save_players = save_players};
    server->world = fb_world_open(&options, fb_time_now(), error);
    if (server->world)
        fb_world_release_thoroughly(server->world);

    /* A store that is invalid must not be reported as a fault of the config. */
    if (!server->world && error->status == FB_INVALID)
        error->status = FB_IO;
    return server->world != NULL;
}

static bool open_game(struct server *server, struct fb_error *error)
{
    if (!token_load(server->config.state, server->token, error))
        return false;
    config_record_world(&server->config);
    struct warning_digest digest = {.log = server->log};
    server->animations = fb_animations_read(
        server->folder, &(struct fb_warning_sink){warning_digest_add, &digest}, error);
    warning_digest_finish(&digest);
    if (!server->animations)
        return false;
    struct game_settings settings = game_settings_of(server, &server->config);
    struct game_host host = {server,       wake,           shut_down,           reload,
                             &server->lag, server->folder, server->config.state};
    server->game = game_open(server->world, &settings, &host, server->log, fb_time_now(), error);
    if (!server->game)
        return false;
    game_see_off_stored_guests(server->game);
    server->control = control_open(&server->loop, server->game, server->config.state);
    return server->control || fb_fail_memory(error);
}

/* Only a server that graphical clients can reach needs the pictures. */
static bool open_pictures(struct server *server, struct fb_error *error)
{
    if (server->pictures)
        return true;
    struct warning_digest digest = {.log = server->log};
    server->pictures = pictures_open(server->folder,
                                     &(struct fb_warning_sink){warning_digest_add, &digest}, error);
    warning_digest_finish(&digest);
    if (!server->pictures)
        return false;
    pictures_report_missing(server->pictures, server->folder, server->log);
    return true;
}

static bool listen_for_crossfire(struct server *server, struct fb_error *error)
{
    const struct config *config = &server->config;
    if (!open_pictures(server, error))
        return false;
    server->crossfire_protocol = crossfire_protocol(server->pictures);
    server->crossfire = config->crossfire;

    /* Crossfire's own server may have the usual port, and that should not keep Firebreak down. */
    char address[NET_ADDRESS_SIZE];
    net_format_address(&config->crossfire, address, sizeof address);
    return net_listen(server->net, &server->crossfire_protocol, &server->crossfire,
                      strcmp(address, DEFAULT_CROSSFIRE_ADDRESS) == 0, error);
}

static bool open_net(struct server *server, struct fb_error *error)
{
    const struct config *config = &server->config;
    server->net = net_create(&server->loop, server->game, server->log, &server->lag);
    if (!server->net)
        return fb_fail_memory(error);

    log_write(server->log, LOG_INFO, "serving %s with the %s backend; the state is in %s",
              fb_folder_maps(server->folder), config->backend->name, config->state);
    if (strstr(fb_calloc_provider(), "malloc"))
        log_write(server->log, LOG_WARNING,
                  "calloc() comes from %s, so the calloc backend is not glibc's",
                  fb_calloc_provider());

    server->telnet = config->telnet;
    if (config->telnet.ss_family != AF_UNSPEC &&
        !net_listen(server->net, &telnet_protocol, &server->telnet, config->any_port_will_do,
                    error))
        return false;
    return config->crossfire.ss_family == AF_UNSPEC || listen_for_crossfire(server, error);
}

static bool open_web(struct server *server, struct fb_error *error)
{
    if (http_listeners(&server->config) == 0)
        return true;
    int channel = -1;
    if (config_allows_play(&server->config)) {
        if (!open_pictures(server, error))
            return false;
        server->websocket_protocol = websocket_protocol(server->pictures);
        channel = net_open_channel(server->net, &server->websocket_protocol, error);
        if (channel < 0)
            return false;
    }
    struct snapshot_source source = {server->world, server->game, &server->lag};
    server->web = web_open(&server->loop, &server->config, channel, server->folder, source,
                           server->log, error);
    return server->web != NULL;
}

static void catch_signals(struct server *server)
{
    /* Writing to a peer that has gone, or past the limit on a file's size, then fails with an error
     * that the writer handles. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    static const int numbers[COUNT_OF(server->signals)] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uv_signal_init(&server->loop, &server->signals[i]);
        uv_signal_start(&server->signals[i], on_signal, numbers[i]);
    }
}

struct server *server_open(const struct config *config, const struct config_source *source,
                           struct tracer_files traces, struct log *log, struct fb_error *error)
{
    struct server *server = calloc(1, sizeof *server);
    if (!server || uv_loop_init(&server->loop) != 0) {
        free(server);
        fb_fail_memory(error);
        return NULL;
    }
    server->loop.data = server;
    server->config = *config;
    server->source = source;
    server->log = log;
    log_set_level(log, config->log_level);
    system_raise_file_limit();
    server->file_limit = system_file_limit();
    uv_loop_configure(&server->loop, UV_METRICS_IDLE_TIME);
    uv_timer_init(&server->loop, &server->ticker);
    catch_signals(server);

    /* The world's identity is checked again at the end, because its animations and pictures are
     * read after open_world() has checked it. The tracer replaces its files, so it waits until the
     * server is sure to start. */
    if (open_waker(server, error) && open_world(server, error) && open_game(server, error) &&
        open_net(server, error) && open_web(server, error) &&
        config_check_same_world(&server->config, error) &&
        tracer_open(&server->tracer, server->world, traces, config->state, error) &&
        share_out_files(server, error)) {
        size_t resident = system_resident_bytes();
        server->resident_at_start = resident - MIN(resident, config->heap.reserve);
        apply_policy(server);
        return server;
    }

    struct fb_error ignored;
    server_close(server, &ignored);
    return NULL;
}

void server_run(struct server *server)
{
    /* The shortest slice that Linux allows. With the usual slice, a worker that is loading a map on
     * the same core keeps that core for a millisecond or more after a command has woken the
     * loop. */
    enum { TIME_SLICE_NS = 100 * 1000 };
    server->busy_at_tick = server_busy_ns(server);
    restart_tick(server);

    /* The slice is set only while the loop runs, because threads that are started later would
     * inherit it. */
    uint64_t usual_slice = system_set_time_slice(TIME_SLICE_NS);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    system_set_time_slice(usual_slice);
}

void server_stop(struct server *server)
{
    uv_stop(&server->loop);
}

static void close_handle(uv_handle_t *handle, void *context UNUSED)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

bool server_close(struct server *server, struct fb_error *error)
{
    control_stop_listening(server->control);
    web_close(server->web);
    if (server->game)
        game_dismiss_all(server->game);
    net_close(server->net);
    bool saved = !server->world || fb_world_close(server->world, error);
    if (!saved)
        log_write(server->log, LOG_ERROR, "stopped, but could not save the last changes: %s",
                  error->message);
    else if (server->tick_due)
        log_write(server->log, LOG_INFO, "stopped; everything is saved");
    struct fb_error cause;
    if (!tracer_close(server->tracer, &cause))
        log_write(server->log, LOG_ERROR, "%s", cause.message);
    control_close(server->control, saved ? NULL : error);
    game_free(server->game);
    fb_animations_free(server->animations);
    fb_folder_close(server->folder);

    /* The loop's handles close last. By now no thread is left to write to the waker, and a second
     * signal, which would kill the process, can no longer lose anything. */
    uv_walk(&server->loop, close_handle, NULL);
    while (uv_loop_close(&server->loop) == UV_EBUSY)
        uv_run(&server->loop, UV_RUN_DEFAULT);
    if (server->wake_file >= 0)
        close(server->wake_file);
    pictures_close(server->pictures);
    free(server);
    return saved;
}
