/* Applying a changed config to a running server, with nobody disconnected. */
#include "server/server.h"

#include "common/base/store_files.h"
#include "server/web/web.h"

#include <string.h>

static bool same_heap(const struct config *a, const struct config *b)
{
    return a->backend == b->backend && a->heap.reserve == b->heap.reserve &&
           a->heap.block_size == b->heap.block_size && a->heap.batch == b->heap.batch &&
           a->heap.high == b->heap.high;
}

/* What can fail comes first, so that a failure leaves everything as it was. */
static bool apply(struct server *server, const struct config *next, struct fb_error *error)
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
    if (has_new_tick)
        server_restart_tick(server);
    struct game_settings settings = server_game_settings(server, next);
    game_configure(server->game, &settings);
    fb_world_set_policy(server->world, &next->policy);
    server_limit_connections(server);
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
    return apply(server, &next, error);
}

void server_reload(struct server *server, struct fb_buffer *report)
{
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
}
