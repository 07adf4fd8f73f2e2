#include "server/lab/rig.h"

#include "common/base/util.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

static struct cost read_meter(struct rig *rig)
{
    return (struct cost){clock_ns(CLOCK_THREAD_CPUTIME_ID), server_busy_ns(rig->server)};
}

/* Returns the cost since `*began`, and begins again. */
static struct cost lap(struct rig *rig, struct cost *began)
{
    struct cost now = read_meter(rig), cost = {now.cpu - began->cpu, now.wall - began->wall};
    *began = now;
    return cost;
}

static void end_pass(uv_prepare_t *meter)
{
    struct rig *rig = CONTAINER_OF(meter, struct rig, meter);
    struct cost cost = lap(rig, &rig->pass_began);
    rig->costliest_pass.cpu = MAX(rig->costliest_pass.cpu, cost.cpu);
    rig->costliest_pass.wall = MAX(rig->costliest_pass.wall, cost.wall);
}

static void before_tick(struct server *server, void *context)
{
    struct rig *rig = context;
    bool is_first = rig->tick_began.cpu == 0;
    struct cost cost = lap(rig, &rig->tick_began);
    if (!is_first)
        array_push(&rig->ticks, cost);
    if (rig->ticks_left-- == 0)
        server_stop(server);
}

bool rig_run(struct rig *rig, long ticks, struct fb_error *error)
{
    rig->ticks_left = ticks;
    rig->costliest_pass = rig->tick_began = (struct cost){0};
    array_truncate(&rig->ticks, 0);
    rig->pass_began = read_meter(rig);
    server_run(rig->server);
    end_pass(&rig->meter);
    return rig->ticks_left < 0 || fb_fail(error, FB_IO, "interrupted");
}

bool rig_open(struct rig *rig, struct bench *bench, const struct config *config,
              const char *first_map, struct fb_error *error)
{
    *rig = (struct rig){.log_file = -1};
    struct config own = *config;
    char log_path[PATH_MAX];
    if (!bench_scratch(bench, own.state, error) || !bench_scratch(bench, log_path, error))
        return false;
    snprintf(own.start_map, sizeof own.start_map, "%s", first_map);
    own.start_x = own.start_y = -1;
    uv_ip4_addr("127.0.0.1", 0, (struct sockaddr_in *)&own.telnet);
    own.crossfire = own.http = own.telnet;

    rig->log_file = open(log_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (rig->log_file < 0)
        return fb_fail_errno(error, log_path);
    rig->log = log_open(rig->log_file);
    if (!rig->log)
        return fb_fail_memory(error);
    rig->server = server_open(&own, bench->source, rig->log, error);
    if (!rig->server)
        return false;

    rig->server->before_tick = before_tick;
    rig->server->context = rig;
    uv_prepare_init(&rig->server->loop, &rig->meter);
    uv_prepare_start(&rig->meter, end_pass);
    return true;
}

void rig_close(struct rig *rig)
{
    struct fb_error ignored;
    if (rig->server)
        server_close(rig->server, &ignored);
    log_close(rig->log);
    if (rig->log_file >= 0)
        close(rig->log_file);
    array_free(&rig->ticks);
}

int rig_connect(const listen_address *listener, struct fb_error *error)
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
