/* The game, the world and the store are the real ones. This file stands in for the worker threads
 * and for the sockets, and the linker's --wrap sends it the few calls that would be too slow. */
#include "test/fuzz/playground.h"

#include <firebreak/animation.h>
#include <firebreak/backend.h>

#include "common/base/workers.h"
#include "common/store/connection.h"
#include "common/store/schema.h"
#include "common/update/offline.h"
#include "server/base/text.h"
#include "server/commands/password.h"

#include <ctype.h>
#include <sanitizer/asan_interface.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* The ticks are long, so that a game has time for a wrong password's delay and for a swap. */
    TICK_MS = 500,
    MOST_TICKS = 40,
    /* Memory runs out after this many, or `create` could make one input take seconds. */
    MOST_OBJECTS_CREATED = 200,
    BYTES_PER_READ = 48,
    CONGESTED_AT = 8 * 1024,
};

/* These last as long as the process. */
static const char *state;
static struct store *store;
static struct fb_animations *animations;

/* These last for one game. */
static struct playground {
    struct fb_world *world;
    struct game *game;
    struct fb_time now;
    struct lag lag;
    unsigned objects_created;
    bool is_shut_down;
} playground;

/* In place of workers.c: a job runs when the loop collects it. */

struct workers {
    struct job *queue;
};

struct workers *fbi_workers_start(unsigned count UNUSED, const char *name UNUSED,
                                  void (*wake)(void *) UNUSED, void *context UNUSED,
                                  struct fb_error *error UNUSED)
{
    return calloc(1, sizeof(struct workers));
}

void fbi_workers_stop(struct workers *workers)
{
    REQUIRE(!workers || !workers->queue);
    free(workers);
}

void fbi_workers_give(struct workers *workers, struct job *job, enum lane lane UNUSED)
{
    job->queued = true;
    DL_APPEND(workers->queue, job);
}

void fbi_workers_give_to(struct workers *workers, struct job *job, unsigned worker UNUSED)
{
    fbi_workers_give(workers, job, LANE_CLEANUP);
}

void fbi_workers_hurry(struct workers *workers UNUSED, struct job *job UNUSED)
{
}

bool fbi_workers_cancel(struct workers *workers, struct job *job)
{
    if (!job->queued)
        return false;
    DL_DELETE(workers->queue, job);
    job->queued = false;
    return true;
}

bool fbi_workers_collect(struct workers *workers, unsigned limit)
{
    for (struct job *job; limit > 0 && (job = workers->queue); limit--) {
        void (*finish)(struct job * job) = job->finish;
        fbi_workers_cancel(workers, job);
        job->run(job, 0);
        if (finish)
            finish(job);
    }
    return workers->queue != NULL;
}

bool fbi_workers_wait(struct workers *workers)
{
    return workers->queue != NULL;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(crypto_pwhash_str_alg);
WRAPPED(fb_object_create);
WRAPPED(fbi_open_writer_with_bases);
WRAPPED(fbi_store_open_follower);
WRAPPED(fbi_store_close);
WRAPPED(log_write);
WRAPPED(fbi_reader_create);
WRAPPED(fbi_reader_destroy);
WRAPPED(fb_heap_warm);
WRAPPED(calloc);
WRAPPED(free);

/* A hash records its cost, so checking this one is cheap too. */
int __wrap_crypto_pwhash_str_alg(char hash[PASSWORD_HASH_SIZE], const char *password,
                                 unsigned long long length, unsigned long long passes UNUSED,
                                 size_t memory UNUSED, int algorithm)
{
    return __real_crypto_pwhash_str_alg(hash, password, length, crypto_pwhash_OPSLIMIT_MIN,
                                        crypto_pwhash_MEMLIMIT_MIN, algorithm);
}

struct fb_object *__wrap_fb_object_create(struct fb_world *world,
                                          const struct fb_archetype *archetype, unsigned flags)
{
    return ++playground.objects_created > MOST_OBJECTS_CREATED
               ? NULL
               : __real_fb_object_create(world, archetype, flags);
}

/* Opening a store takes longer than a whole game, so all games share one connection to it. */
struct store *__wrap_fbi_open_writer_with_bases(const char *path, const struct fb_folder *folder,
                                                const struct fb_warning_sink *warnings,
                                                struct fb_error *error)
{
    return store ? store : __real_fbi_open_writer_with_bases(path, folder, warnings, error);
}

struct store *__wrap_fbi_store_open_follower(const struct store *writer, struct fb_error *error)
{
    return store ? store : __real_fbi_store_open_follower(writer, error);
}

void __wrap_fbi_store_close(struct store *closed)
{
    if (closed != store)
        __real_fbi_store_close(closed);
}

/* The real log has a thread. A line is still formatted and made safe, as it is there. */
void __wrap_log_write(struct log *log UNUSED, enum log_level level UNUSED, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char message[1024];
    REQUIRE(vsnprintf(message, sizeof message, format, arguments) > 0);
    va_end(arguments);

    struct fb_buffer line = {0};
    text_append_safe(&line, message, " ");
    fuzz_require_text(line.data, line.length, "");
    fb_buffer_free(&line);
}

/* ASan maps and poisons each large block afresh, which would take most of a game's time. So one
 * reader serves all, no heap is warmed, and the views' large table has a place of its own. */
struct reader *__wrap_fbi_reader_create(void)
{
    static struct reader *reader;
    return reader ? reader : (reader = __real_fbi_reader_create());
}

void __wrap_fbi_reader_destroy(struct reader *reader UNUSED)
{
}

void __wrap_fb_heap_warm(struct fb_heap *heap UNUSED, unsigned threads UNUSED)
{
}

enum { TABLE_SIZE = 4 * MIB };
static void *table;
static bool table_is_used;

void *__wrap_calloc(size_t count, size_t size)
{
    if (count != 1 || size < MIB || size > TABLE_SIZE || table_is_used)
        return __real_calloc(count, size);
    if (!table)
        table = mmap(NULL, TABLE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(table != MAP_FAILED);
    ASAN_UNPOISON_MEMORY_REGION(table, size);
    ASAN_POISON_MEMORY_REGION((char *)table + size, TABLE_SIZE - size);
    table_is_used = true;
    return table;
}

void __wrap_free(void *block)
{
    if (!table_is_used || block != table) {
        __real_free(block);
        return;
    }

    /* This zeroes it, at a cost only for the pages that were touched. */
    REQUIRE(madvise(table, TABLE_SIZE, MADV_DONTNEED) == 0);
    ASAN_POISON_MEMORY_REGION(table, TABLE_SIZE);
    table_is_used = false;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void run_sql(const char *script)
{
    REQUIRE(sqlite3_exec(store->db, script, NULL, NULL, NULL) == SQLITE_OK);
}

static int ignore_transactions(void *context UNUSED, int action, const char *first UNUSED,
                               const char *second UNUSED, const char *database UNUSED,
                               const char *trigger UNUSED)
{
    return action == SQLITE_TRANSACTION ? SQLITE_IGNORE : SQLITE_OK;
}

static void shut_down(void *context UNUSED)
{
    playground.is_shut_down = true;
}

static bool reload(void *context UNUSED, struct fb_buffer *report UNUSED)
{
    game_renew_bodies(playground.game);
    return true;
}

static void hear(void *context UNUSED, const struct fb_event *event)
{
    REQUIRE_THAT(event->type != FB_EVENT_STORE_FAILED && event->type != FB_EVENT_WARNING,
                 event->message);
    game_hear(playground.game, event);
}

static bool save_players(void *context UNUSED)
{
    return characters_save(&playground.game->characters);
}

static void open_game(void)
{
    playground = (struct playground){.now = {1, 1}};
    struct fb_error error;
    struct fb_world_options options = {
        .folder = fuzz_tiny_folder(),
        .state = state,
        .backend = fb_backend_find("calloc"),
        .heap = fb_heap_defaults(),
        .policy = {.timeout = 3 * TICK_MS,
                   .checkpoint = 8 * TICK_MS,
                   .release_after = FB_NEVER,
                   .reset = true},
        .hooks = {.event = hear, .save_players = save_players},
    };
    playground.world = fb_world_open(&options, playground.now, &error);
    REQUIRE(playground.world);
    struct game_settings settings = {.start_map = "/yard",
                                     .start_x = -1,
                                     .start_y = -1,
                                     .token = "token",
                                     .login_timeout = MOST_TICKS / 2 * TICK_MS,
                                     .monsters = true,
                                     .animations = animations};
    struct game_host host = {NULL, NULL, shut_down, reload, &playground.lag, options.folder, state};
    playground.game = game_open(playground.world, &settings, &host, NULL, playground.now, &error);
    REQUIRE(playground.game);
}

static void close_game(void)
{
    struct fb_error error;
    game_dismiss_all(playground.game);
    REQUIRE(playground.game->stats.players == 0 && fb_world_close(playground.world, &error));
    game_free(playground.game);
}

static void store_characters(void)
{
    char hash[PASSWORD_HASH_SIZE];
    struct fb_buffer old = {0};
    open_game();
    REQUIRE(password_hash("secret", hash) == PASSWORD_OK &&
            old_password_add(&old, "abNANd1rDfiNc"));
    REQUIRE(character_add(&playground.game->characters, "Ann", hash));
    REQUIRE(character_add(&playground.game->characters, "Old", old.data));
    close_game();
    fb_buffer_free(&old);
}

/* SQLite is told to ignore BEGIN, COMMIT and a plain ROLLBACK, so that all of a game's checkpoints
 * lie within one savepoint and can be undone. */
static void prepare(void)
{
    struct fb_error error;
    state = fuzz_temporary_folder();
    animations = fb_animations_read(fuzz_tiny_folder(), NULL, &error);
    REQUIRE(animations);
    store_characters();

    store = fbi_open_writer_with_bases(state, fuzz_tiny_folder(), NULL, &error);
    REQUIRE(store);
    run_sql("UPDATE world SET seed = 1; UPDATE world SET checksum = " WORLD_CHECKSUM);
    sqlite3_set_authorizer(store->db, ignore_transactions, NULL);
    run_sql("SAVEPOINT start");
}

struct game *playground_open(void)
{
    if (!store)
        prepare();
    open_game();
    return playground.game;
}

bool playground_tick(void)
{
    if (playground.game->stats.ticks == MOST_TICKS || playground.is_shut_down)
        return false;
    playground.now.monotonic += TICK_MS;
    playground.now.wall += TICK_MS;
    game_tick(playground.game, playground.now);
    fb_world_tick(playground.world, playground.now);
    game_poll(playground.game);
    return true;
}

void playground_close(void)
{
    close_game();
    run_sql("ROLLBACK TO start");
}

/* In place of connection.c. */

struct connection {
    struct protocol protocol;
    void *session;
    struct fb_buffer output, *sent;
    size_t taken; /* How much of `sent` the client has read. It catches up at each tick. */
    bool is_reading, is_closed;
};

void *connection_shared(const struct connection *connection)
{
    return connection->protocol.shared;
}

struct fb_buffer *connection_output(struct connection *connection)
{
    return &connection->output;
}

void connection_send_now(struct connection *connection)
{
    struct fb_buffer *output = &connection->output;
    if (connection->protocol.frame)
        connection->protocol.frame(connection->session, output,
                                   connection->is_closed ? CONNECTION_ENDS : CONNECTION_GOES_ON);
    REQUIRE(!output->failed);
    fb_buffer_append(connection->sent, fb_buffer_text(output), output->length);
    fb_buffer_truncate(output, 0);
}

bool connection_is_congested(const struct connection *connection)
{
    return connection->sent->length - connection->taken + connection->output.length > CONGESTED_AT;
}

void connection_set_reading(struct connection *connection, bool reading)
{
    connection->is_reading = reading;
}

void connection_close(struct connection *connection)
{
    connection->is_closed = true;
}

/* A read comes each tick, so that lines and packets are cut at all sorts of places. An input of an
 * odd size ends as a connection that fails, and any other as one that the client shuts. */
static void converse(struct connection *connection, struct span input)
{
    const struct protocol *protocol = &connection->protocol;
    size_t most = MAX(BYTES_PER_READ, input.length / (MOST_TICKS / 2)), at = 0;
    for (bool has_ended = false; !connection->is_closed;) {
        size_t count = connection->is_reading ? MIN(most, input.length - at) : 0;
        if (count > 0) {
            protocol->receive(connection->session, input.text + at, count);
            at += count;
        } else if (connection->is_reading && !has_ended) {
            has_ended = true;
            (input.length % 2 ? protocol->lose : protocol->end)(connection->session);
        }
        if (connection->is_closed || !playground_tick())
            return;
        connection->taken = connection->sent->length;
        if (protocol->tick && !connection->is_closed)
            protocol->tick(connection->session);
        connection_send_now(connection);
    }
}

void playground_connect(struct protocol protocol, struct span input, struct fb_buffer *sent)
{
    struct connection connection = {.protocol = protocol, .sent = sent, .is_reading = true};
    connection.session = protocol.open(&connection, playground_open(), "fuzzer");
    REQUIRE(connection.session);
    protocol.start(connection.session);
    converse(&connection, input);
    playground_close();
    REQUIRE(connection.is_closed);
    connection_send_now(&connection);
    protocol.free(connection.session);
    fb_buffer_free(&connection.output);
}

void playground_send_packets(struct protocol (*make)(struct pictures *pictures),
                             void (*put_header)(struct fb_buffer *out, size_t size),
                             struct span input, struct fb_buffer *sent)
{
    static struct pictures *pictures;
    if (!pictures)
        pictures = pictures_open(fuzz_tiny_folder(), NULL, &(struct fb_error){0});
    REQUIRE(pictures);

    struct fb_buffer bytes = {0};
    for (struct span line; fuzz_next_line(&input, &line);) {
        if (islower((unsigned char)line.text[0])) {
            line.length -= line.text[line.length - 1] == '\n';
            put_header(&bytes, line.length);
        }
        fb_buffer_append(&bytes, line.text, line.length);
    }
    playground_connect(make(pictures), (struct span){bytes.data, bytes.length}, sent);
    fb_buffer_free(&bytes);
}

void require_sound_packet(const char *packet, size_t size)
{
    struct span whole = {packet, size};
    REQUIRE(size > 0 && islower((unsigned char)packet[0]));
    if (!fuzz_begins_with(whole, "drawextinfo ") && !fuzz_begins_with(whole, "query ") &&
        !fuzz_begins_with(whole, "setup"))
        return;
    fuzz_require_text(packet, size, "\n");

    /* The one piece of markup that the server writes is at the start of a line of a table. */
    const char *markup = memchr(packet, '[', size);
    size_t rest = markup ? size - (size_t)(markup - packet) : 0;
    REQUIRE(!markup || (fuzz_begins_with((struct span){markup, rest}, "[fixed]") &&
                        !memchr(markup + 1, '[', rest - 1)));
}
