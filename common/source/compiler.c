/* Writing the cache's copies. */
#include "common/source/cache.h"

#include <firebreak/backend.h>

#include "common/base/file.h"
#include "common/source/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A copy saves only time, and the store may need the same disk to save what players own. */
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

/* A new file, so that a load which has the old one open can finish, and no link is followed. */
static bool replace_copy(const struct cache *cache, const char *name, const struct fb_buffer *bytes,
                         struct fb_error *error)
{
    /* `sudo firebreak compile` must leave a cache that the server can write. */
    if (!fbi_make_folder(cache->folder, 0777, true, error) ||
        !has_room(cache, bytes->length, error))
        return false;
    if (unlink(name) != 0 && errno != ENOENT && (errno != EISDIR || rmdir(name) != 0))
        return fb_fail_errno(error, name);

    /* In these two cases another process is writing the same copy, or has deleted the cache. */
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

/* Only loading the copy shows that all of it is good. */
static bool has_copy(const struct file_source *files, const char *path,
                     const struct read_context *context, const struct copy_head *wanted)
{
    struct copy_head head;
    struct map_request request = {.path = path, .original = path};
    struct map *map = fbi_cache_read(files, &request, context, &head, &(bool){0});
    bool is_good = map && fbi_stamps_equal(&head.stamp, &wanted->stamp) &&
                   (head.trust == wanted->trust || head.trust == STAMP_TRUSTED);
    fbi_map_free(map);
    return is_good;
}

static bool compile(const struct cache *cache, const char *path, int file,
                    const struct read_context *context, struct copy_head head,
                    struct fb_buffer *content)
{
    fb_buffer_append(content, &head, sizeof head);
    fb_buffer_printf(content, "%s%c%s%s%c", cache->archetypes, '\0', cache->maps, path, '\0');
    fb_buffer_append(content, "\0\0\0", -content->length % sizeof(uint32_t));
    head.origin_bytes = (uint32_t)(content->length - sizeof head);
    if (!fbi_compile_map(context, path, file, content, &head.source_hash))
        return false;
    memcpy(content->data, &head, sizeof head);
    return true;
}

static enum fb_compiled compile_file(const struct file_source *files, const char *path, int file,
                                     const struct read_context *context)
{
    /* The stamp is taken before the text is read, so an edit in between outdates the copy. */
    int64_t now = clock_ns(CLOCK_REALTIME);
    struct stat status;
    if (fstat(file, &status) != 0) {
        fb_fail_errno(context->error, context->name);
        return FB_COMPILED_BAD_MAP;
    }
    struct copy_head head = {.magic = COPY_MAGIC,
                             .trust = fbi_stamp_trust(file, &status, now),
                             .stamp = fbi_stamp_of(&status)};
    if (has_copy(files, path, context, &head))
        return FB_COMPILED_ALREADY;

    char name[PATH_MAX];
    uint64_t seed =
        fbi_cache_locate(files->cache, path, stpcpy(stpcpy(name, files->cache->folder), "/"));
    struct fb_buffer content = {0}, blocks = {0};
    enum fb_compiled outcome = FB_COMPILED_BAD_MAP;
    if (compile(files->cache, path, file, context, head, &content)) {
        fbi_blocks_write(&blocks, (struct span){content.data, content.length}, seed);
        bool ok = blocks.failed ? fb_fail_memory(context->error)
                                : replace_copy(files->cache, name, &blocks, context->error);
        outcome = ok ? FB_COMPILED_NOW : FB_COMPILED_UNWRITABLE;
        files->cache->written += ok;
    } else {
        unlink(name);
    }
    fb_buffer_free(&content);
    fb_buffer_free(&blocks);
    return outcome;
}

enum fb_compiled fb_compiler_compile(struct fb_compiler *compiler, const char *map_path,
                                     struct fb_error *error)
{
    char path[FB_MAX_PATH], name[PATH_MAX];
    if (!fb_path_resolve("/", map_path, path)) {
        fb_fail(error, FB_INVALID, "the map path is longer than %d bytes", FB_MAX_PATH - 1);
        return FB_COMPILED_BAD_MAP;
    }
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
