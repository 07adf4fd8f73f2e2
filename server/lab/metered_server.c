#include "server/lab/metered_server.h"

#include "common/base/util.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

static struct cost read_meter(struct metered_server *metered)
{
    return (struct cost){clock_ns(CLOCK_THREAD_CPUTIME_ID), server_busy_ns(metered->server)};
}

/* Returns the cost since `*began`, and begins again. */
static struct cost lap(struct metered_server *metered, struct cost *began)
{
    struct cost now = read_meter(metered), cost = {now.cpu - began->cpu, now.wall - began->wall};
    *began = now;
    return cost;
}

static void end_pass(uv_prepare_t *meter)
{
    struct metered_server *metered = CONTAINER_OF(meter, struct metered_server, meter);
    struct cost cost = lap(metered, &metered->pass_began);
    metered->costliest_pass.cpu = MAX(metered->costliest_pass.cpu, cost.cpu);
    metered->costliest_pass.wall = MAX(metered->costliest_pass.wall, cost.wall);
}

static void before_tick(struct server *server, void *context)
{
    struct metered_server *metered = context;
    bool is_first = metered->tick_began.cpu == 0;
    struct cost cost = lap(metered, &metered->tick_began);
    if (!is_first)
        array_push(&metered->ticks, cost);
    if (metered->ticks_left-- == 0)
        server_stop(server);
}

bool metered_server_run(struct metered_server *metered, long ticks, struct fb_error *error)
{
    metered->ticks_left = ticks;
    metered->costliest_pass = metered->tick_began = (struct cost){0};
    array_truncate(&metered->ticks, 0);
    metered->pass_began = read_meter(metered);
    server_run(metered->server);
    end_pass(&metered->meter);
    return metered->ticks_left < 0 || fb_fail(error, FB_IO, "interrupted");
}

bool metered_server_warm_up(struct metered_server *metered, long ticks, struct fb_error *error)
{
    for (long tick = 0; tick <= ticks; tick++) {
        if (!metered_server_run(metered, 0, error))
            return false;
        fb_world_settle(metered->server->world);
    }
    return true;
}

bool metered_server_open(struct metered_server *metered, struct bench *bench,
                         const struct config *config, const char *first_map, struct fb_error *error)
{
    *metered = (struct metered_server){.log_file = -1};
    struct config own = *config;
    char log_path[PATH_MAX];
    if (!bench_scratch(bench, own.state, error) || !bench_scratch(bench, log_path, error))
        return false;
    snprintf(own.start_map, sizeof own.start_map, "%s", first_map);
    own.start_x = own.start_y = -1;
    uv_ip4_addr("127.0.0.1", 0, (struct sockaddr_in *)&own.telnet);
    own.crossfire = own.http = own.telnet;

    metered->log_file = open(log_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (metered->log_file < 0)
        return fb_fail_errno(error, log_path);
    metered->log = log_open(metered->log_file);
    if (!metered->log)
        return fb_fail_memory(error);
    metered->server = server_open(&own, bench->source, metered->log, error);
    if (!metered->server)
        return false;

    metered->server->before_tick = before_tick;
    metered->server->context = metered;
    uv_prepare_init(&metered->server->loop, &metered->meter);
    uv_prepare_start(&metered->meter, end_pass);
    return true;
}

void metered_server_close(struct metered_server *metered)
{
    struct fb_error ignored;
    if (metered->server)
        server_close(metered->server, &ignored);
    log_close(metered->log);
    if (metered->log_file >= 0)
        close(metered->log_file);
    array_free(&metered->ticks);
}

int metered_server_connect(const listen_address *listener, struct fb_error *error)
{
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (client >= 0 &&
        connect(client, (const struct sockaddr *)listener, sizeof(struct sockaddr_in)) == 0) {
        setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        return client;
    }
    fb_fail_errno(error, "cannot connect a player");
    if (client >= 0)
        close(client);
    return -1;
}
