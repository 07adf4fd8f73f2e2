#include "common/source/cache.h"

#include "common/base/file.h"
#include "common/source/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

uint64_t fbi_cache_locate(const struct cache *cache, const char *path, char name[COPY_NAME_SIZE])
{
    uint64_t both[] = {XXH3_64bits(path, strlen(path)), cache->world_hash};
    uint64_t key = XXH3_64bits(both, sizeof both);

    /* A first call of snprintf() would cost a small map a tenth of its load. */
    char *at = name;
    for (int digit = COPY_NAME_DIGITS; digit-- > 0;)
        *at++ = "0123456789abcdef"[key >> 4 * digit & 15];
    memcpy(at, COPY_SUFFIX, sizeof COPY_SUFFIX);
    return key ^ cache->fingerprint;
}

int fbi_cache_open_copy(int folder, const char *name)
{
    return fbi_open_at(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
}

void fbi_cache_close_copy(const struct file_source *files, int copy, bool is_genuine)
{
    struct stat status;
    if (is_genuine || fstat(copy, &status) != 0 ||
        !fbi_exclusions_include(files->exclusions, &status))
        close(copy);
}

/* The window holds the copy's first block, so the text passes through the memo's idle memory. */
static NEVER_INLINE bool text_has_hash(const struct file_source *files, const char *path,
                                       struct reader *reader, uint64_t hash)
{
    char name[PATH_MAX];
    struct fb_error ignored;
    int file = fbi_files_open_map(files, path, name, &ignored);
    if (file < 0)
        return false;
    XXH3_64bits_reset(reader->lines.hasher);
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(file, reader->memo.first_chunk, WINDOW_SIZE))) > 0)
        XXH3_64bits_update(reader->lines.hasher, reader->memo.first_chunk, (size_t)got);
    close(file);
    return got == 0 && fbi_lines_hash(&reader->lines) == hash;
}

/* A file that was only touched, copied or checked out again keeps its copy. */
static bool is_fresh(const struct file_source *files, const char *path,
                     const struct read_context *context, const struct copy_head *head,
                     bool *is_stamp_old)
{
    struct stat status;
    profile_enter(context->profile, FB_PHASE_OPEN);
    if (!fbi_files_stat_map(files, path, &status))
        return false;
    struct stamp stamp = fbi_stamp_of(&status);
    bool is_same = fbi_stamps_equal(&stamp, &head->stamp);
    *is_stamp_old = !is_same || head->trust == STAMP_TOO_NEW;

    /* The copy's word is not enough: its writer may have found the map on another file system. */
    if (LIKELY(is_same && head->trust == STAMP_TRUSTED && status.st_dev == files->cache->device &&
               is_true_ctime(files->cache->ctimes, &status)))
        return true;
    profile_enter(context->profile, FB_PHASE_READ);
    return stamp.size == head->stamp.size &&
           text_has_hash(files, path, context->reader, head->source_hash);
}

static struct map *read_copy(const struct file_source *files, const struct map_request *request,
                             const struct read_context *context, struct copy_head *head,
                             bool *is_stamp_old)
{
    char name[COPY_NAME_SIZE];
    uint64_t seed = fbi_cache_locate(files->cache, request->original, name);
    int copy = fbi_cache_open_copy(files->cache->folder_fd, name);
    if (copy < 0)
        return NULL;

    struct blocks input = blocks_from(copy, seed, context);
    struct map *map = NULL;
    if (blocks_copy(&input, head, sizeof *head) && blocks_take(&input, head->origin_bytes) &&
        is_fresh(files, request->original, context, head, is_stamp_old)) {
        profile_enter(context->profile, FB_PHASE_PARSE);
        map = fbi_read_compiled(context, request->path, &input);
    }
    if (map)
        map->source_hash = head->source_hash;
    fbi_reader_finish_text(context->reader);
    profile_enter(context->profile, FB_PHASE_OPEN);
    fbi_cache_close_copy(files, copy, map != NULL);
    return map;
}

/* The folder may be made, deleted or replaced at any time. Returns whether it has been. Other
 * threads may be using the descriptor, so its number is kept. */
static bool follow_folder(const struct cache *cache)
{
    struct stat held, named;
    if (stat(cache->folder, &named) != 0 ||
        fstatat(cache->folder_fd, "", &held, AT_EMPTY_PATH) != 0 ||
        (held.st_ino == named.st_ino && held.st_dev == named.st_dev))
        return false;
    int folder = open(cache->folder, FOLDER_FLAGS);
    if (folder < 0)
        return false;
    bool ok = dup3(folder, cache->folder_fd, O_CLOEXEC) >= 0;
    close(folder);
    return ok;
}

struct map *fbi_cache_read(const struct file_source *files, const struct map_request *request,
                           const struct read_context *context, struct copy_head *head,
                           bool *is_stamp_old)
{
    struct map *map = read_copy(files, request, context, head, is_stamp_old);
    return map || !follow_folder(files->cache)
               ? map
               : read_copy(files, request, context, head, is_stamp_old);
}

static struct map *make(const struct source *source, const struct map_request *request,
                        char name[PATH_MAX], const struct read_context *context)
{
    const struct file_source *files = CONTAINER_OF(source, struct file_source, source);

    /* Only the text has lines to observe. */
    if (context->observer)
        return fbi_files_read_map(source, request, name, context);

    struct copy_head head;
    bool wants_copy = false;
    fbi_files_name_map(files, request->original, name);
    struct map *map = fbi_cache_read(files, request, context, &head, &wants_copy);
    if (map) {
        files->cache->hits++;
    } else {
        map = fbi_files_read_map(source, request, name, context);
        wants_copy = map != NULL;
        files->cache->misses += wants_copy;
    }
    if (wants_copy && context->uncompiled)
        fb_buffer_append(context->uncompiled, request->original, strlen(request->original) + 1);
    return map;
}

static bool fill_in(struct cache *cache, const struct fb_folder *folder, const char *path,
                    struct fb_error *error)
{
    /* Until the folder is there, any other holds the descriptor's number. */
    if ((cache->folder_fd = open(path, FOLDER_FLAGS)) < 0 &&
        (cache->folder_fd = open("/", FOLDER_FLAGS)) < 0)
        return fb_fail_errno(error, path);
    if (!(cache->folder = fbi_absolute_path(path)))
        return fb_fail_errno(error, path);
    if (strlen(cache->folder) + 1 + COPY_NAME_SIZE > PATH_MAX)
        return fb_fail(error, FB_INVALID, "the cache folder's path is too long");
    if (!(cache->archetypes = realpath(folder->assets.path, NULL)))
        return fb_fail_errno(error, folder->assets.path);
    if (!(cache->maps = realpath(folder->files.folder, NULL)))
        return fb_fail_errno(error, folder->files.folder);
    struct stat status;
    if (fstat(folder->files.folder_fd, &status) != 0)
        return fb_fail_errno(error, folder->files.folder);

    cache->device = status.st_dev;
    cache->ctimes = fbi_stamp_ctimes(folder->files.folder_fd);
    cache->world_hash =
        XXH3_64bits_withSeed(cache->maps, strlen(cache->maps),
                             XXH3_64bits(cache->archetypes, strlen(cache->archetypes)));
    cache->fingerprint = fbi_compiled_fingerprint(folder->archetypes);
    return true;
}

bool fb_folder_use_cache(struct fb_folder *folder, const char *path, struct fb_error *error)
{
    if (folder->files.cache || !*path)
        return fb_fail(error, FB_INVALID, "%s",
                       *path ? "the folder has a cache already" : "the cache's path is empty");
    struct cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return fb_fail_memory(error);
    if (!fill_in(cache, folder, path, error)) {
        fbi_cache_free(cache);
        return false;
    }
    folder->files.cache = cache;
    folder->files.source.make = make;
    return true;
}

void fbi_cache_free(struct cache *cache)
{
    if (!cache)
        return;
    if (cache->folder_fd >= 0)
        close(cache->folder_fd);
    free(cache->folder);
    free(cache->archetypes);
    free(cache->maps);
    free(cache);
}

struct fb_cache_stats fb_folder_cache_stats(const struct fb_folder *folder)
{
    const struct cache *cache = folder->files.cache;
    return cache ? (struct fb_cache_stats){cache->hits, cache->misses, cache->written}
                 : (struct fb_cache_stats){0};
}
