/* snapshot.h - how the server stood at one moment, as plain data for another thread to read.
 *
 * The loop publishes and one reader takes the latest. There are three copies, so that each side
 * always has one to itself and neither ever waits:
 *
 *     the loop fills one  <-- swap -->  the spare  <-- swap -->  the reader holds one */
#ifndef SERVER_WEB_SNAPSHOT_H
#define SERVER_WEB_SNAPSHOT_H

#include "common/base/array.h"
#include "server/base/lag.h"
#include "server/commands/status.h"
#include "server/web/atlas.h"

#include <stdatomic.h>

/* -------------------------------------------------------------------------------------------------
 * snapshot.c: taking snapshots. */

/* Strings are offsets into the snapshot's text, where 0 is the empty string. */
struct snapshot_square {
    size_t path;
    int x, y;
};

struct snapshot_map {
    size_t path;
    enum fb_site_state state;
    bool is_held, is_changed;
    int64_t idle_for, leaves_in, resets_in, load_ns;
    size_t objects, bytes;
    size_t name; /* Empty unless the map is in memory. */
    size_t failure;
    struct snapshot_square entrance; /* Into its dungeon, if it is a level that is in memory. */
};

struct snapshot_player {
    size_t name;
    struct snapshot_square square;
    struct snapshot_square entrances[MAX_ENTRANCES];
    size_t entrance_count;
};

struct heap_usage {
    size_t live_bytes;
    size_t held_bytes;     /* Or FB_UNKNOWN_BYTES. */
    size_t draining_bytes; /* The live bytes that are on heaps no longer in use. */
};

struct snapshot_heap {
    const char *backend;
    size_t live_bytes;
};

struct snapshot_reload {
    int64_t at; /* Milliseconds on the monotonic clock. */
    bool was_applied;
    char report[1024]; /* Empty if there has been none. */
};

struct snapshot {
    struct fb_time taken;
    struct game_status status;
    struct fb_world_stats world;
    struct heap_usage heaps;
    struct lag lag;
    struct snapshot_reload reload;

    bool has_lists;                  /* If not, the lists are empty; see snapshots_want_lists(). */
    ARRAY(struct snapshot_map) maps; /* All but those that are absent and unchanged. */
    ARRAY(struct snapshot_player) players;
    ARRAY(struct snapshot_heap) each_heap; /* The heap in use, and then those that are draining. */
    struct fb_buffer text;
};

struct snapshot_source {
    const struct fb_world *world;
    const struct game *game;
    const struct lag *lag;
};

/* Its members are private. */
struct snapshots {
    struct snapshot_source source;
    struct snapshot copies[3];
    unsigned filling, reading;
    atomic_uint spare;
    _Atomic int64_t lists_wanted_until;
    struct heap_usage heaps;
    ARRAY(struct snapshot_heap) each_heap; /* Empty unless the lists were wanted at the time. */
    int64_t heaps_due;
    struct snapshot_reload reload;
};

/* What the source points to must outlive the last reading. */
void snapshots_init(struct snapshots *snapshots, struct snapshot_source source);
void snapshots_free(struct snapshots *snapshots);

/* Loop thread only. Returns false if memory ran out, and the reader then keeps what it has. */
bool snapshots_publish(struct snapshots *snapshots, struct fb_time now);

/* Loop thread only. Later snapshots carry a copy of `report`, cut short if it is long. */
void snapshots_note_reload(struct snapshots *snapshots, bool was_applied, const char *report,
                           struct fb_time now);

/* For the reader's thread only, after the first publication. The snapshot is valid until the next
 * call. */
const struct snapshot *snapshots_latest(struct snapshots *snapshots);

/* Listing the maps and the players means going through them all, so the loop does it only for a few
 * seconds after each call of this. Any thread. */
void snapshots_want_lists(struct snapshots *snapshots, struct fb_time now);

/* Why the server is unhealthy, or NULL if it is healthy. */
const char *snapshot_trouble(const struct snapshot *snapshot, struct fb_time now);

/* -------------------------------------------------------------------------------------------------
 * snapshot.c: the history of the last five minutes, a sample a second, so that the charts are full
 * when the dashboard opens. One thread at a time. */

enum { HISTORY_SAMPLES = 300 };

struct history_sample {
    int64_t time; /* Milliseconds on the monotonic clock. */
    size_t resident_bytes;
    struct heap_usage heaps;

    /* Since the sample before. */
    double tick_mean_ms, tick_max_ms;
    uint64_t loads, swaps;
};

/* Start from all zeroes. */
struct history {
    struct history_sample ring[HISTORY_SAMPLES];
    size_t taken;
    uint64_t ticks, loads, swaps; /* The totals at the latest sample. */
};

/* Takes a sample, unless there already is one for the second in which the snapshot was taken. */
void history_observe(struct history *history, const struct snapshot *snapshot);

/* The oldest is at index 0. Returns NULL past the latest. */
const struct history_sample *history_sample(const struct history *history, size_t index);

/* -------------------------------------------------------------------------------------------------
 * dashboard_json.c: the JSON that the dashboard reads. Any thread. */

/* What /live.json says beside the loop's snapshot. */
struct dashboard_facts {
    const char *world;       /* The real path of the world's folder. */
    uint32_t run;            /* Differs from one start of the server to the next. */
    uint64_t atlas_revision; /* 0 until there is an atlas. The page fetches it if this or `run`
                                changes. */
    bool can_play;
};

/* The body of /live.json, as a new reference, or NULL if memory ran out. */
json_t *dashboard_json_live(const struct snapshot *snapshot, const struct history *history,
                            struct dashboard_facts facts, struct fb_time now);

/* Appends the body of /atlas.json. `failure` is why some maps could not be read, or NULL. */
void dashboard_json_atlas(const struct atlas *atlas, const char *failure, struct fb_buffer *out);

/* metrics.c: appends the snapshot in Prometheus's text format to `out`, which has `failed` if
 * memory ran out. */
void metrics_write(const struct snapshot *snapshot, struct fb_time now, struct fb_buffer *out);

#endif
