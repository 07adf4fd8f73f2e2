/* host: a server that keeps its own struct, and takes its objects from a slab.
 *
 *     cc host.c host_game.c -o host $(pkg-config --cflags --libs firebreak)
 *     printf 'load /town\ntick 20\nstatus\nmemory\n' | ./host checked firebreak.yaml maps
 *
 * This file has every call of the slab. The game is in host_game.c. With `raw` it reads enemies
 * that may have been freed, so it accepts only the pool. With `checked` it asks the slab first.
 *
 * The commands on standard input are: load MAP, swap, tick N, reload FILE, status and memory.
 * Two more plant bugs, for ASan and Valgrind to find: leak and double-free. */
#include "host_game.h"

#include <firebreak/loader.h>

#include <stdio.h>
#include <stdlib.h>

enum { TICK_MS = 120 };

struct server {
    struct host host;
    struct fb_slab *slab;
    struct fb_folder *folder;
    struct fb_heap *heap; /* For the loader's maps, which last only until they have been copied. */
    struct fb_loader *loader;
    int64_t now; /* A real server would use fb_time_now().monotonic. */
};

struct object *host_new(struct host *host)
{
    return fb_slab_new(host->allocator, &host_object_type);
}

void host_free(struct host *host, struct object *object)
{
    fb_slab_free(host->allocator, &host_object_type, object);
}

struct object *host_get(const struct host *host, struct reference reference)
{
    return fb_slab_get(host->allocator, reference.object, reference.count);
}

static bool tick(struct server *server, const char *count, struct fb_error *error)
{
    char *end;
    long ticks = strtol(count, &end, 10);
    if (*end || ticks < 1)
        return fb_fail(error, FB_INVALID, "`%s` is not a number of ticks", count);
    while (ticks-- > 0) {
        host_take_turns(&server->host);
        fb_slab_end_tick(server->slab, server->now += TICK_MS);
    }
    return true;
}

static bool load(struct server *server, const char *path, struct fb_error *error)
{
    struct fb_rows *rows = fb_rows_open(server->loader, path, error);
    bool ok = rows && (host_add_rows(&server->host, rows) || fb_fail_memory(error));
    fb_rows_close(rows);
    return ok;
}

/* If the file has a mistake, the slab goes on as it was. */
static bool reload(struct server *server, const char *file, struct fb_error *error)
{
    struct fb_allocator_settings settings;
    return fb_allocator_settings_read(&settings, file, NULL, error) &&
           fb_slab_configure(server->slab, &settings, error);
}

static void print_status(const struct host *host)
{
    const struct object *quarry = host_enemy(host, host->quarry);
    printf("%lu objects, %lu hits, %lu kills, %lu enemies lost; the player hunts %s\n",
           host->objects, host->hits, host->kills, host->enemies_lost,
           quarry ? quarry->archetype->name : "nobody");
}

static bool print_memory(struct fb_slab *slab, struct fb_error *error)
{
    struct fb_buffer text = {0};
    fb_slab_report(slab, &text);
    fputs(fb_buffer_text(&text), stdout);
    bool ok = !text.failed || fb_fail_memory(error);
    fb_buffer_free(&text);
    return ok;
}

static void free_twice(struct host *host)
{
    struct object *object = host_new(host);
    host_free(host, object);
    host_free(host, object);
}

static bool obey(struct server *server, const char *line, struct fb_error *error)
{
    if (strncmp(line, "load ", 5) == 0)
        return load(server, line + 5, error);
    if (strncmp(line, "tick ", 5) == 0)
        return tick(server, line + 5, error);
    if (strncmp(line, "reload ", 7) == 0)
        return reload(server, line + 7, error);
    if (strcmp(line, "memory") == 0)
        return print_memory(server->slab, error);
    if (strcmp(line, "leak") == 0)
        return host_new(&server->host) || fb_fail_memory(error);
    if (strcmp(line, "swap") == 0)
        host_swap_out(&server->host);
    else if (strcmp(line, "status") == 0)
        print_status(&server->host);
    else if (strcmp(line, "double-free") == 0)
        free_twice(&server->host);
    else
        return fb_fail(error, FB_INVALID, "unknown command `%s`", line);
    return true;
}

/* Returns false if any command failed. */
static bool serve(struct server *server)
{
    bool ok = true;
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        struct fb_error error;
        line[strcspn(line, "\n")] = '\0';
        if (*line && !obey(server, line, &error)) {
            fprintf(stderr, "host: %s\n", error.message);
            ok = false;
        }
    }
    return ok;
}

static bool open_server(struct server *server, const char *config, const char *world,
                        struct fb_error *error)
{
    struct fb_allocator_settings settings;
    if (!fb_allocator_settings_read(&settings, config, NULL, error))
        return false;
    server->slab = server->host.raw_enemies
                       ? fb_slab_open_for_stale_reads(&host_object_type, &settings, error)
                       : fb_slab_open(&host_object_type, &settings, error);
    if (!server->slab || !(server->folder = fb_folder_open(world, NULL, error)) ||
        !(server->heap = fb_heap_create(settings.backend, &settings.heap, error)))
        return false;
    server->host.allocator = server->slab;
    struct fb_loader_options options = {.folder = server->folder, .heap = server->heap};
    return (server->loader = fb_loader_open(&options, error)) != NULL;
}

static void report_leak(void *is_clean, void *object)
{
    fprintf(stderr, "host: object %u was never freed\n", ((struct object *)object)->count);
    *(bool *)is_clean = false;
}

/* Returns false if an object was leaked. */
static bool close_server(struct server *server)
{
    bool is_clean = true;
    host_swap_out(&server->host);
    if (server->slab)
        fb_slab_each(server->slab, report_leak, &is_clean);
    fb_slab_close(server->slab);
    fb_loader_close(server->loader);
    fb_heap_destroy(server->heap);
    fb_folder_close(server->folder);
    return is_clean;
}

int main(int argc, char **argv)
{
    if (argc != 4 || (strcmp(argv[1], "raw") != 0 && strcmp(argv[1], "checked") != 0)) {
        fputs("usage: host raw|checked CONFIG WORLD\n", stderr);
        return 2;
    }
    struct server server = {.host.raw_enemies = strcmp(argv[1], "raw") == 0};
    struct fb_error error;
    bool ok = open_server(&server, argv[2], argv[3], &error);
    if (ok)
        ok = serve(&server);
    else
        fprintf(stderr, "host: %s\n", error.message);
    return close_server(&server) && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
