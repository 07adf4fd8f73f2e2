/* The cache of compiled maps: loading a map from its copy, writing copies, and removing old ones.
 *
 * A load calls make_from_cache(). That uses the copy if the map's file has the stamp that the copy
 * records, or failing that the same hash. Otherwise it parses the text, and drafts the copy that is
 * wanted. The load's caller has that written later. cache.h has the layout of a copy. */
#include "common/source/cache.h"

#include <firebreak/backend.h>

#include "common/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * Stamps. */

#define SECOND INT64_C(1000000000)

/* A stamp is trusted only once its ctime is this old, because until then another edit could get the
 * same ctime. The kernel dates a change by its last timer tick, which is up to 10 ms behind, and
 * does so before it copies the data. A file system that keeps whole seconds needs the coarse
 * margin. */
#define FINE_MARGIN (SECOND / 10)
#define COARSE_MARGIN (2 * SECOND)

enum { ZFS_MAGIC = 0x2FC12FC1 };

static bool is_true_ctime(enum ctimes ctimes, const struct stat *status)
{
    return ctimes == CTIMES_TRUE || (ctimes == CTIMES_TRUE_IF_FINE && status->st_ctim.tv_nsec != 0);
}

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

struct stamp fbi_stamp_of(const struct stat *status)
{
    return (struct stamp){status->st_ino, (uint64_t)status->st_size, nanoseconds(status->st_mtim),
                          nanoseconds(status->st_ctim)};
}

static bool stamps_equal(const struct stamp *a, const struct stamp *b)
{
    return a->inode == b->inode && a->size == b->size && a->modified == b->modified &&
           a->changed == b->changed;
}

/* Whether the ctimes of the file system that `file` is on can be trusted. FAT, SquashFS and many
 * FUSE drivers make a ctime up, and a network file system's comes from another machine's clock.
 * overlayfs passes on the ctime of a layer, which may be any of those. */
static enum ctimes ctimes_of_file_system(int file)
{
    struct statfs system;
    if (fstatfs(file, &system) != 0)
        return CTIMES_MADE_UP;
    switch ((uint32_t)system.f_type) {
    case BTRFS_SUPER_MAGIC:
    case EXT4_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case XFS_SUPER_MAGIC:
    case ZFS_MAGIC:
        return system.f_flags & ST_RDONLY ? CTIMES_TRUE_IF_FINE : CTIMES_TRUE;
    default:
        return CTIMES_MADE_UP;
    }
}

enum stamp_trust fbi_stamp_trust(int file, const struct stat *status, int64_t now)
{
    if (!is_true_ctime(ctimes_of_file_system(file), status))
        return STAMP_UNRELIABLE;
    int64_t age = (int64_t)((uint64_t)now - nanoseconds(status->st_ctim));
    return age < (status->st_ctim.tv_nsec ? FINE_MARGIN : COARSE_MARGIN) ? STAMP_TOO_NEW
                                                                         : STAMP_TRUSTED;
}

/* -------------------------------------------------------------------------------------------------
 * Loading a map from its copy. */

#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

uint64_t fbi_cache_locate(const struct cache *cache, const char *path, char name[COPY_NAME_SIZE])
{
    uint64_t both[] = {XXH3_64bits(path, strlen(path)), cache->world_hash};
    uint64_t key = XXH3_64bits(both, sizeof both);

    /* The digits are written by hand, because a first call of snprintf() would add a tenth to a
     * small map's load. */
    char *at = name;
    for (int digit = COPY_NAME_DIGITS; digit-- > 0;)
        *at++ = "0123456789abcdef"[key >> 4 * digit & 15];
    memcpy(at, COPY_SUFFIX, sizeof COPY_SUFFIX);
    return key ^ cache->fingerprint;
}

/* Opens a copy to read, or returns -1. Only close_copy() may close it. */
static int open_copy(int folder, const char *name)
{
    return openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
}

/* `is_genuine` says that the file has been read as a valid copy. Any other file may be a hard link
 * to a store's file, and is then left open, because closing it would drop the store's locks. */
static void close_copy(const struct file_source *files, int copy, bool is_genuine)
{
    struct stat status;
    if (is_genuine || fstat(copy, &status) != 0 ||
        !fbi_exclusions_include(files->exclusions, &status))
        close(copy);
}

/* Whether the map's file hashes to `hash`. The reader's window still holds the copy's first block,
 * so the text is read into the memo's memory, which is idle. */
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

/* Whether the copy was made from the text that the map's file has now. If the stamp cannot show
 * that, the text is hashed, so a file that was only touched, copied or checked out again keeps its
 * copy. */
static bool is_fresh(const struct file_source *files, const char *path,
                     const struct read_context *context, const struct copy_head *head,
                     bool *is_stamp_old)
{
    struct stat status;
    profile_enter(context->profile, FB_PHASE_OPEN);
    if (!fbi_files_stat_map(files, path, &status))
        return false;
    struct stamp stamp = fbi_stamp_of(&status);
    bool is_same = stamps_equal(&stamp, &head->stamp);
    *is_stamp_old = !is_same || head->trust == STAMP_TOO_NEW;

    /* The trust that the copy records is not enough, because its writer may have seen the map on
     * another file system. */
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
    int copy = open_copy(files->cache->folder_fd, name);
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
    close_copy(files, copy, map != NULL);
    return map;
}

/* Reopens the cache's folder if it has been made or replaced since it was opened, and returns
 * whether it did. Other threads may be using `folder_fd`, so the descriptor keeps its number. */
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

/* Returns the map from its copy, or NULL with no error set if it has no good one. The context's
 * name must be set. `*head` is then as the copy has it, and `*is_stamp_old` tells whether the copy
 * should be written again, so that later loads need not hash the text. */
static struct map *find_and_read_copy(const struct file_source *files,
                                      const struct map_request *request,
                                      const struct read_context *context, struct copy_head *head,
                                      bool *is_stamp_old)
{
    struct map *map = read_copy(files, request, context, head, is_stamp_old);
    return map || !follow_folder(files->cache)
               ? map
               : read_copy(files, request, context, head, is_stamp_old);
}

/* -------------------------------------------------------------------------------------------------
 * Parsing a map that has no copy. */

/* While the drafts that wait hold this much, or the cache cannot be written, loads make no more.
 * It is room for about 200 tiles of Crossfire's world. */
#define MOST_DRAFT_BYTES (8 * MIB)

/* Takes the file's stamp. That comes before the text is read, so an edit in between outdates the
 * copy. */
static bool make_head(int file, const struct read_context *context, struct copy_head *head)
{
    int64_t now = clock_ns(CLOCK_REALTIME);
    struct stat status;
    if (fstat(file, &status) != 0)
        return fb_fail_errno(context->error, context->name);
    *head = (struct copy_head){.magic = COPY_MAGIC,
                               .trust = fbi_stamp_trust(file, &status, now),
                               .stamp = fbi_stamp_of(&status)};
    return true;
}

/* Returns as fbi_read_and_draft() does. The draft begins with the head and the paths. */
static struct map *parse_and_draft(const struct cache *cache, const struct map_request *request,
                                   int file, const struct read_context *context,
                                   struct copy_head head, struct draft *draft)
{
    struct fb_buffer *content = &draft->content;
    fb_buffer_append(content, &head, sizeof head);
    fb_buffer_append(content, cache->archetypes, strlen(cache->archetypes) + 1);
    fb_buffer_puts(content, cache->maps);
    fb_buffer_append(content, request->original, strlen(request->original) + 1);
    fb_buffer_append(content, "\0\0\0", -content->length % sizeof(uint32_t));
    head.origin_bytes = (uint32_t)(content->length - sizeof head);
    struct map *map = fbi_read_and_draft(context, request->path, file, draft);
    if (map && !content->failed) {
        head.source_hash = map->source_hash;
        memcpy(content->data, &head, sizeof head);
    }
    return map;
}

/* Adds a copy with no draft to the list. Returns NULL if there is no list or no memory. */
static struct wanted_copy *want_copy(struct cache *cache, const char *path, struct fb_buffer *list)
{
    struct wanted_copy *wanted = list ? calloc(1, sizeof *wanted + strlen(path) + 1) : NULL;
    if (!wanted)
        return NULL;
    wanted->cache = cache;
    stpcpy(wanted->path, path);
    fb_buffer_append(list, &wanted, sizeof(struct wanted_copy *));
    if (!list->failed)
        return wanted;
    free(wanted);
    fbi_wanted_free_all(list);
    return NULL;
}

static void drop_draft(struct wanted_copy *wanted)
{
    fbi_draft_free(&wanted->draft);
    wanted->cache->draft_bytes -= wanted->counted;
    wanted->counted = 0;
    wanted->has_draft = false;
}

void fbi_wanted_free_all(struct fb_buffer *list)
{
    for (size_t i = 0; i < wanted_count(list); i++) {
        drop_draft(wanted_at(list, i));
        free(wanted_at(list, i));
    }
    fb_buffer_free(list);
}

static struct map *parse_for_copy(const struct file_source *files,
                                  const struct map_request *request, int file,
                                  const struct read_context *context)
{
    struct cache *cache = files->cache;
    bool drafts =
        context->uncompiled && !cache->is_unwritable && cache->draft_bytes < MOST_DRAFT_BYTES;
    struct copy_head head;
    if (drafts && !make_head(file, context, &head))
        return NULL;
    struct draft draft = {0};
    struct map *map = drafts ? parse_and_draft(cache, request, file, context, head, &draft)
                             : fbi_read_map(context, request->path, file);
    struct wanted_copy *wanted =
        map ? want_copy(cache, request->original, context->uncompiled) : NULL;
    if (wanted && drafts && !draft.content.failed) {
        wanted->has_draft = true;
        wanted->draft = draft;
        wanted->counted = draft.content.length + draft.warnings.length +
                          draft.listing.rows.count * sizeof(struct fb_row);
        cache->draft_bytes += wanted->counted;
    } else {
        fbi_draft_free(&draft);
    }
    return map;
}

static struct map *make_from_cache(const struct source *source, const struct map_request *request,
                                   char name[PATH_MAX], const struct read_context *context)
{
    const struct file_source *files = CONTAINER_OF(source, struct file_source, source);

    /* Only the text has lines to observe. */
    if (context->observer)
        return fbi_files_read_map(source, request, name, context);

    struct copy_head head;
    bool is_stamp_old = false;
    fbi_files_name_map(files, request->original, name);
    struct map *map = find_and_read_copy(files, request, context, &head, &is_stamp_old);
    if (map) {
        files->cache->hits++;
        if (is_stamp_old)
            want_copy(files->cache, request->original, context->uncompiled);
        return map;
    }

    map = fbi_files_parse_map(files, request, name, context, parse_for_copy);
    files->cache->misses += map != NULL;
    return map;
}

/* -------------------------------------------------------------------------------------------------
 * Giving a folder a cache. */

static bool init_cache(struct cache *cache, const struct fb_folder *folder, const char *path,
                       struct fb_error *error)
{
    /* If the folder does not exist yet, `/` is opened in its place, so that follow_folder() has a
     * descriptor to replace. */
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
    cache->ctimes = ctimes_of_file_system(folder->files.folder_fd);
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
    if (!init_cache(cache, folder, path, error)) {
        fbi_cache_free(cache);
        return false;
    }
    folder->files.cache = cache;
    folder->files.source.make = make_from_cache;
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

/* -------------------------------------------------------------------------------------------------
 * Writing the cache's copies. */

/* No copy is written into the last 64 MiB of a disk, or the last twentieth of a small one. A copy
 * saves only time, and the store may need that room to save what players own. */
#define SPARE_BYTES (64 * MIB)
enum { SMALL_DISK_SHARE = 20 };

struct fb_compiler {
    const struct fb_folder *folder;
    struct heap_table table;
    struct reader *reader;
};

struct fb_compiler *fb_compiler_open(const struct fb_folder *folder, struct fb_error *error)
{
    if (!folder->files.cache) {
        fb_fail(error, FB_INVALID, "the folder has no cache");
        return NULL;
    }
    struct fb_compiler *compiler = calloc(1, sizeof *compiler);
    if (!compiler || !(compiler->reader = fbi_reader_create())) {
        free(compiler);
        fb_fail_memory(error);
        return NULL;
    }
    compiler->folder = folder;
    struct fb_heap_options options = fb_heap_defaults();
    compiler->table.heaps[0] = fb_heap_create(fb_backend_at(0), &options, error);
    if (compiler->table.heaps[0])
        return compiler;
    fb_compiler_close(compiler);
    return NULL;
}

void fb_compiler_close(struct fb_compiler *compiler)
{
    if (!compiler)
        return;
    fb_heap_destroy(compiler->table.heaps[0]);
    fbi_reader_destroy(compiler->reader);
    free(compiler);
}

static bool has_room(const struct cache *cache, size_t size, struct fb_error *error)
{
    struct statvfs disk;
    if (statvfs(cache->folder, &disk) != 0)
        return fb_fail_errno(error, cache->folder);
    uint64_t total = (uint64_t)disk.f_blocks * disk.f_frsize;
    uint64_t left = (uint64_t)disk.f_bavail * disk.f_frsize;

    /* Some file systems give no size. */
    return total == 0 || left >= size + MIN(SPARE_BYTES, total / SMALL_DISK_SHARE) ||
           fb_fail(error, FB_IO, "%s: the disk is nearly full", cache->folder);
}

static bool write_all(int file, const struct fb_buffer *bytes)
{
    for (size_t done = 0; done < bytes->length;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(file, bytes->data + done, bytes->length - done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

/* The copy is written as a new file, so that a load which has the old one open can finish, and so
 * that no symbolic link is followed. */
static bool replace_copy(const struct cache *cache, const char *name, const struct fb_buffer *bytes,
                         struct fb_error *error)
{
    /* `sudo firebreak compile` must leave a cache that the server can write. */
    if (!fbi_make_folder(cache->folder, 0777, true, error) ||
        !has_room(cache, bytes->length, error))
        return false;
    if (unlink(name) != 0 && errno != ENOENT && (errno != EISDIR || rmdir(name) != 0))
        return fb_fail_errno(error, name);

    /* EEXIST means that another process is writing the same copy, and ENOENT that the cache has
     * been deleted. Neither is a failure. */
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return errno == EEXIST || errno == ENOENT || fb_fail_errno(error, cache->folder);
    bool ok = write_all(file, bytes) || fb_fail_errno(error, name);
    if (close(file) != 0 && ok)
        ok = fb_fail_errno(error, name);
    if (!ok)
        unlink(name);
    return ok;
}

/* Whether the map already has a good copy with the wanted stamp. The copy is loaded, because
 * nothing less checks all of it. */
static bool has_copy(const struct file_source *files, const char *path,
                     const struct read_context *context, const struct copy_head *wanted)
{
    struct copy_head head;
    struct map_request request = {.path = path, .original = path};
    struct map *map = find_and_read_copy(files, &request, context, &head, &(bool){0});
    bool is_good = map && stamps_equal(&head.stamp, &wanted->stamp) &&
                   (head.trust == wanted->trust || head.trust == STAMP_TRUSTED);
    fbi_map_free(map);
    return is_good;
}

/* Writes the full name of a map's copy to `name`. Returns the seed of its blocks. */
static uint64_t name_copy(const struct cache *cache, const char *path, char name[PATH_MAX])
{
    return fbi_cache_locate(cache, path, stpcpy(stpcpy(name, cache->folder), "/"));
}

static enum fb_compiled write_draft(struct cache *cache, const char *path, struct draft *draft,
                                    struct fb_error *error)
{
    char name[PATH_MAX];
    uint64_t seed = name_copy(cache, path, name);
    struct fb_buffer blocks = {0};
    bool ok = fbi_draft_finish(draft);
    if (ok)
        fbi_blocks_write(&blocks, (struct span){draft->content.data, draft->content.length}, seed);
    ok = ok && !blocks.failed ? replace_copy(cache, name, &blocks, error) : fb_fail_memory(error);
    fb_buffer_free(&blocks);
    cache->written += ok;
    cache->is_unwritable = !ok;
    return ok ? FB_COMPILED_NOW : FB_COMPILED_UNWRITABLE;
}

static enum fb_compiled compile_file(const struct file_source *files, const char *path, int file,
                                     const struct read_context *context)
{
    struct copy_head head = {0};
    if (!make_head(file, context, &head))
        return FB_COMPILED_BAD_MAP;
    if (has_copy(files, path, context, &head))
        return FB_COMPILED_ALREADY;

    struct draft draft = {0};
    struct map_request request = {.path = path, .original = path};
    struct map *map = parse_and_draft(files->cache, &request, file, context, head, &draft);
    enum fb_compiled outcome = FB_COMPILED_BAD_MAP;
    if (map) {
        fbi_map_free(map);
        outcome = write_draft(files->cache, path, &draft, context->error);
    } else {
        char name[PATH_MAX];
        name_copy(files->cache, path, name);
        unlink(name);
    }
    fbi_draft_free(&draft);
    return outcome;
}

enum fb_compiled fb_compiler_compile(struct fb_compiler *compiler, const char *map_path,
                                     struct fb_error *error)
{
    char path[FB_MAX_PATH], name[PATH_MAX];
    if (!fbi_resolve_map_path(map_path, path, error))
        return FB_COMPILED_BAD_MAP;
    const struct file_source *files = &compiler->folder->files;
    int file = fbi_files_open_map(files, path, name, error);
    if (file < 0)
        return FB_COMPILED_BAD_MAP;
    struct read_context context = {.reader = compiler->reader,
                                   .name = name,
                                   .error = error,
                                   .archetypes = compiler->folder->archetypes,
                                   .origin = {.table = &compiler->table}};
    enum fb_compiled outcome = compile_file(files, path, file, &context);
    close(file);
    return outcome;
}

enum fb_compiled fbi_wanted_write(const struct fb_folder *folder, struct wanted_copy *wanted,
                                  struct fb_error *error)
{
    enum fb_compiled outcome = FB_COMPILED_UNWRITABLE;
    if (wanted->has_draft) {
        outcome = write_draft(wanted->cache, wanted->path, &wanted->draft, error);
        drop_draft(wanted);
        return outcome;
    }
    struct fb_compiler *compiler = fb_compiler_open(folder, error);
    if (compiler)
        outcome = fb_compiler_compile(compiler, wanted->path, error);
    fb_compiler_close(compiler);
    return outcome;
}

/* -------------------------------------------------------------------------------------------------
 * Removing the cache's copies that no load can use again. */

/* A file that is too short to be a copy is kept this long, because another process may be about to
 * write it. */
enum { UNFINISHED_SECONDS = 60 };

static bool is_named_as_copy(const char *name)
{
    return strspn(name, "0123456789abcdef") == COPY_NAME_DIGITS &&
           strcmp(name + COPY_NAME_DIGITS, COPY_SUFFIX) == 0;
}

/* A file that this user is not allowed to see does not count as gone. */
static bool is_gone(const char *path)
{
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

/* Whether the file is no copy, or is a copy whose map or archetypes are gone. Its checksums are not
 * tested, because their seed depends on the copy's own world, which may not be this one. */
static bool is_useless(int copy, const struct stat *status)
{
    struct {
        struct copy_head head;
        char origin[2 * PATH_MAX + FB_MAX_PATH];
    } start = {0};

    /* The last two bytes stay NUL, so both paths end within `origin` whatever the file holds. */
    ssize_t got = pread(copy, &start, sizeof start - 2, 0);
    if (got <= (ssize_t)sizeof start.head)
        return got >= 0 && time(NULL) - status->st_mtime > UNFINISHED_SECONDS;
    return memcmp(start.head.magic, COPY_MAGIC, sizeof COPY_MAGIC) != 0 || is_gone(start.origin) ||
           is_gone(strchr(start.origin, '\0') + 1);
}

static void prune_or_count(const struct file_source *files, int folder, const char *name,
                           struct fb_cache_size *size)
{
    int copy = open_copy(folder, name);
    if (copy < 0)
        return;
    struct stat status;
    if (fstat(copy, &status) == 0 && S_ISREG(status.st_mode)) {
        if (is_useless(copy, &status) && unlinkat(folder, name, 0) == 0) {
            size->removed++;
        } else {
            size->copies++;
            size->bytes += (uint64_t)status.st_blocks * S_BLKSIZE;
        }
    }
    close_copy(files, copy, false);
}

bool fb_folder_prune_cache(const struct fb_folder *folder, struct fb_cache_size *size,
                           struct fb_error *error)
{
    *size = (struct fb_cache_size){0};
    const struct cache *cache = folder->files.cache;
    if (!cache)
        return fb_fail(error, FB_INVALID, "the folder has no cache");
    DIR *entries = opendir(cache->folder);
    if (!entries)
        return errno == ENOENT || fb_fail_errno(error, cache->folder);

    for (const struct dirent *entry; (entry = readdir(entries));)
        if (is_named_as_copy(entry->d_name))
            prune_or_count(&folder->files, dirfd(entries), entry->d_name, size);
    closedir(entries);
    return true;
}
