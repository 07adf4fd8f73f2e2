/* Damage to the write-ahead log. SQLite takes the first frame that fails its checksum for the end
 * of a write that a crash cut short, and silently drops all that follows. But a crash can cut short
 * only the last commit, so if two or more would be dropped, the log is damaged.
 *
 * The layout is the one in SQLite's "Database File Format". */
#include "common/store/log.h"

#include "common/base/util.h"

#include <endian.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Both headers are 32-bit words, big-endian. */
enum { MAGIC, PAGE_BYTES = 2, LOG_SALT = 4, LOG_SUM = 6, LOG_WORDS = 8 };
enum { SIZE_AFTER_COMMIT = 1, FRAME_SALT, FRAME_SUM = 4, FRAME_WORDS = 6 };

struct sum {
    bool is_big_endian;
    uint32_t first, second;
};

static void add_words(struct sum *sum, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i += 2) {
        sum->first += (sum->is_big_endian ? be32toh(words[i]) : le32toh(words[i])) + sum->second;
        sum->second +=
            (sum->is_big_endian ? be32toh(words[i + 1]) : le32toh(words[i + 1])) + sum->first;
    }
}

static bool sum_is(const struct sum *sum, const uint32_t stated[2])
{
    return sum->first == be32toh(stated[0]) && sum->second == be32toh(stated[1]);
}

static bool add_page(struct sum *sum, FILE *log, size_t size)
{
    uint32_t piece[128]; /* The smallest page. */
    for (size_t done = 0; done < size; done += sizeof piece) {
        if (fread(piece, sizeof piece, 1, log) != 1)
            return false;
        add_words(sum, piece, COUNT_OF(piece));
    }
    return true;
}

static bool drops_commits(FILE *log)
{
    uint32_t header[LOG_WORDS], frame[FRAME_WORDS];
    if (fread(header, sizeof header, 1, log) != 1)
        return false;
    struct sum sum = {.is_big_endian = be32toh(header[MAGIC]) & 1};
    add_words(&sum, header, LOG_SUM);
    if (header[MAGIC] == 0 || !sum_is(&sum, &header[LOG_SUM]))
        return fread(frame, sizeof frame, 1, log) == 1;

    /* Frames with another salt are left over from before the log last started again. */
    bool is_broken = false;
    unsigned dropped = 0;
    while (dropped < 2 && fread(frame, sizeof frame, 1, log) == 1) {
        add_words(&sum, frame, FRAME_SALT);
        if (!add_page(&sum, log, be32toh(header[PAGE_BYTES])))
            break;
        bool is_current = memcmp(&frame[FRAME_SALT], &header[LOG_SALT], 2 * sizeof *frame) == 0;
        is_broken |= !is_current || !sum_is(&sum, &frame[FRAME_SUM]);
        dropped += is_broken && is_current && frame[SIZE_AFTER_COMMIT] != 0;
    }
    return dropped == 2;
}

static bool looks_damaged(const char *name)
{
    FILE *log = fopen(name, "rbe");
    bool is_damaged = log && drops_commits(log);
    if (log)
        fclose(log);
    return is_damaged;
}

bool fbi_store_log_is_damaged(const char *file)
{
    char name[PATH_MAX + 8];
    snprintf(name, sizeof name, "%s-wal", file);

    /* A running server may be in the middle of writing a frame, so damage counts only if it is seen
     * twice. */
    for (int reading = 0; reading < 2; reading++)
        if (!looks_damaged(name))
            return false;
    return true;
}
