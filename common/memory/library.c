/* Backends that are shared libraries, opened at run time: one call of the library's own calloc()
 * per allocation.
 *
 * A library is opened with RTLD_LOCAL, so the program's malloc() stays glibc's. It is never closed,
 * because each thread that has used it calls its destructors as it ends. */
#include "common/memory/memory.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* These are weak, and so NULL unless the program is linked with a sanitizer. */
__attribute__((weak)) void __sanitizer_set_report_path(const char *path);
__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);

/* The library's own functions. All but the first two may be NULL. */
struct library {
    void *(*calloc)(size_t count, size_t size);
    void (*free)(void *memory);
    int (*posix_memalign)(void **memory, size_t alignment, size_t size);
    int (*malloc_trim)(size_t pad);

    void (*mi_collect)(bool force);
    void (*mi_thread_init)(void), (*mi_thread_done)(void);
    void (*mi_process_info)(size_t *elapsed, size_t *user, size_t *system, size_t *resident,
                            size_t *peak_resident, size_t *committed, size_t *peak_committed,
                            size_t *page_faults);

    void (*tc_flush_thread)(void);
    void (*tc_release)(void);
    int (*tc_property)(const char *name, size_t *value);

    /* The jemalloc backend if this is the jemalloc that the program is linked with. */
    const struct fb_backend *linked;
};

/* -------------------------------------------------------------------------------------------------
 * Opening a library. */

/* dlsym() also searches the libraries that this one depends on, and so finds glibc's calloc() in a
 * library that has none. This returns NULL then. */
static void *own_symbol(void *handle, const char *name)
{
    void *symbol = dlsym(handle, name), *own, *found;
    Dl_info info;
    return symbol && dlinfo(handle, RTLD_DI_LINKMAP, &own) == 0 &&
                   dladdr1(symbol, &info, &found, RTLD_DL_LINKMAP) && found == own
               ? symbol
               : NULL;
}

static bool is_same_library(void *handle, const char *file)
{
    void *other = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (other)
        dlclose(other);
    return other == handle;
}

static void find_functions(struct library *library, void *handle)
{
    *(void **)&library->calloc = own_symbol(handle, "calloc");
    *(void **)&library->free = own_symbol(handle, "free");
    *(void **)&library->posix_memalign = own_symbol(handle, "posix_memalign");
    *(void **)&library->malloc_trim = own_symbol(handle, "malloc_trim");
    *(void **)&library->mi_collect = own_symbol(handle, "mi_collect");
    /* A host that is linked with mimalloc may have heaps of its own, which this would delete. */
    if (!dlsym(RTLD_DEFAULT, "mi_thread_done"))
        *(void **)&library->mi_thread_done = own_symbol(handle, "mi_thread_done");
    *(void **)&library->mi_thread_init = own_symbol(handle, "mi_thread_init");
    *(void **)&library->mi_process_info = own_symbol(handle, "mi_process_info");
    *(void **)&library->tc_flush_thread = own_symbol(handle, "MallocExtension_MarkThreadIdle");
    *(void **)&library->tc_release = own_symbol(handle, "MallocExtension_ReleaseFreeMemory");
    *(void **)&library->tc_property = own_symbol(handle, "MallocExtension_GetNumericProperty");
#ifdef HAVE_JEMALLOC
    if (is_same_library(handle, "libjemalloc.so.2"))
        library->linked = &fbi_jemalloc_backend;
#endif
}

/* dlopen() dies of SIGBUS on a library that is half copied. The section headers come last. */
static bool is_cut_short(const char *path)
{
    ElfW(Ehdr) header;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    bool is_cut = read(file, &header, sizeof header) == sizeof header &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                  header.e_ehsize == sizeof header &&
                  (size_t)lseek(file, 0, SEEK_END) <
                      header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
    close(file);
    return is_cut;
}

/* tcmalloc leaks 8 bytes as it starts, which a host's leak checker should not report. */
static void *open_handle(const char *file, int binding)
{
    if (__lsan_disable)
        __lsan_disable();
    void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE | binding);
    if (__lsan_enable)
        __lsan_enable();
    return handle;
}

/* `package` is Debian's for the library, or NULL if the user named the file. */
static bool open_library(const char *file, const char *package, void **state,
                         struct fb_error *error)
{
    if (strchr(file, '/') && is_cut_short(file))
        return fb_fail(error, FB_INVALID, "%s is cut short; is it still being copied?", file);

    /* A library's calloc() may call its malloc(), and only RTLD_DEEPBIND keeps that call from going
     * to glibc. The sanitizers end the program at that flag, and the known libraries do not need
     * it. */
    int binding = package || __sanitizer_set_report_path ? 0 : RTLD_DEEPBIND;
    void *handle = open_handle(file, binding);
    if (!handle && package)
        return fb_fail(error, FB_NOT_FOUND, "%s; install Debian's package %s", dlerror(), package);
    if (!handle)
        return fb_fail(error, FB_NOT_FOUND, "%s", dlerror());

    struct library found = {0};
    find_functions(&found, handle);
    bool is_glibc = is_same_library(handle, LIBC_SO);
    dlclose(handle);
    if (is_glibc)
        return fb_fail(error, FB_INVALID, "%s is glibc; its backend is `calloc`", file);
    if (!found.calloc || !found.free)
        return fb_fail(error, FB_INVALID,
                       "%s has no %s() of its own, so glibc's would be used in its place", file,
                       found.calloc ? "free" : "calloc");

    struct library *library = *state = malloc(sizeof *library);
    if (library)
        *library = found;
    return library || fb_fail_memory(error);
}

static bool create_mimalloc(void **state, const struct fb_heap_options *options UNUSED,
                            struct fb_error *error)
{
    return open_library("libmimalloc.so.2", "libmimalloc2.0", state, error);
}

static bool create_tcmalloc(void **state, const struct fb_heap_options *options UNUSED,
                            struct fb_error *error)
{
    return open_library("libtcmalloc_minimal.so.4", "libtcmalloc-minimal4", state, error);
}

/* -------------------------------------------------------------------------------------------------
 * The methods. */

/* Every calloc() aligns this well. */
enum { NATURAL_ALIGNMENT = 8 };

static bool needs_padding(const struct library *library, struct fb_layout layout)
{
    return layout.alignment > NATURAL_ALIGNMENT && !library->posix_memalign;
}

/* Without posix_memalign(), the allocation is padded, and its last byte of padding says how much
 * there is. */
static void *alloc_aligned(const struct library *library, struct fb_layout layout)
{
    void *memory;
    if (!needs_padding(library, layout))
        return library->posix_memalign(&memory, layout.alignment, layout.size) == 0
                   ? memset(memory, 0, layout.size)
                   : NULL;
    unsigned char *start = library->calloc(1, (size_t)layout.size + layout.alignment);
    if (!start)
        return NULL;
    size_t padding = layout.alignment - (uintptr_t)start % layout.alignment;
    start[padding - 1] = (unsigned char)padding;
    return start + padding;
}

static size_t alloc(void *state, struct fb_group *group UNUSED, struct fb_layout layout,
                    void **memory, size_t count)
{
    const struct library *library = state;
    size_t made = 0;
    while (made < count &&
           (memory[made] = layout.alignment <= NATURAL_ALIGNMENT ? library->calloc(1, layout.size)
                                                                 : alloc_aligned(library, layout)))
        made++;
    return made;
}

static void free_many(void *state, void *const *memory, size_t count, struct fb_layout layout)
{
    const struct library *library = state;
    bool is_padded = needs_padding(library, layout);
    for (size_t i = 0; i < count; i++) {
        unsigned char *bytes = memory[i];
        library->free(is_padded ? bytes - bytes[-1] : bytes);
    }
}

/* Takes the reserve in pieces of the library's own object size, and frees them. Whether the pages
 * then stay resident is up to the library. */
static void warm(void *state, size_t bytes)
{
    enum { PIECE = 48 };
    const struct library *library = state;
    void **last = NULL;
    for (void **piece; bytes >= PIECE && (piece = library->calloc(1, PIECE)); bytes -= PIECE) {
        *piece = last;
        last = piece;
    }
    for (void **next; last; last = next) {
        next = *last;
        library->free(last);
    }
}

static void release(void *state)
{
    const struct library *library = state;
    if (library->linked)
        library->linked->release(NULL);

    /* mimalloc 2.0 collects the free pages of a 32 MiB segment that is still in use only if no
     * thread owns that segment. So the thread gives its segments up, and takes them back as it
     * needs them. */
    if (library->mi_thread_done && library->mi_thread_init) {
        library->mi_thread_done();
        library->mi_thread_init();
    }
    if (library->mi_collect)
        library->mi_collect(true);
    if (library->tc_flush_thread)
        library->tc_flush_thread();
    if (library->tc_release)
        library->tc_release();
    if (library->malloc_trim)
        library->malloc_trim(0);
}

static void destroy(void *state)
{
    release(state);
    free(state);
}

static void measure(void *state, struct fb_heap_stats *stats)
{
    const struct library *library = state;
    size_t mapped, given_back, empty;
    if (library->linked) {
        library->linked->measure(NULL, stats);
    } else if (library->tc_property && library->tc_property("generic.heap_size", &mapped) &&
               library->tc_property("tcmalloc.pageheap_unmapped_bytes", &given_back) &&
               library->tc_property("tcmalloc.pageheap_free_bytes", &empty)) {
        stats->held_bytes = mapped - MIN(mapped, given_back);
        stats->wasted_bytes = stats->held_bytes - MIN(stats->held_bytes, empty + stats->live_bytes);
    } else if (library->mi_process_info) {
        /* mimalloc's figure is a signed count, which its threads update at different moments. */
        library->mi_process_info(NULL, NULL, NULL, NULL, NULL, &mapped, NULL, NULL);
        if (mapped >= stats->live_bytes && mapped <= PTRDIFF_MAX)
            stats->held_bytes = mapped;
    }
}

#define METHODS                                                                              \
    .alloc = alloc, .free = free_many, .destroy = destroy, .warm = warm, .release = release, \
    .measure = measure

const struct fb_backend fbi_mimalloc_backend = {"mimalloc", METHODS, .create = create_mimalloc};
const struct fb_backend fbi_tcmalloc_backend = {"tcmalloc", METHODS, .create = create_tcmalloc};

/* -------------------------------------------------------------------------------------------------
 * A library by its path, which is the backend's name. Such a backend has no `create`, because that
 * method is not told which backend it is for. */

bool fbi_backend_is_library(const struct fb_backend *backend)
{
    return backend->alloc == alloc;
}

uintptr_t fbi_backend_allocator(const struct fb_backend *backend, const void *state)
{
    const struct library *library = state;
    return !fbi_backend_is_library(backend) ? (uintptr_t)backend
           : library->linked                ? (uintptr_t)library->linked
                                            : (uintptr_t)library->calloc;
}

bool fbi_backend_create(const struct fb_backend *backend, void **state,
                        const struct fb_heap_options *options, struct fb_error *error)
{
    if (backend->create)
        return backend->create(state, options, error);
    return !fbi_backend_is_library(backend) || open_library(backend->name, NULL, state, error);
}

bool fbi_library_check(const struct fb_backend *backend, struct fb_error *error)
{
    void *state = NULL;
    bool ok = fbi_backend_create(backend, &state, NULL, error);
    free(state);
    return ok;
}

const struct fb_backend *fbi_library_at(const char *path, struct fb_error *error)
{
    struct fb_backend model = {path, METHODS};
    if (!fbi_library_check(&model, error))
        return NULL;

    /* Settings are copied freely and never closed, so the backend must last as the library does. */
    struct fb_backend *backend = fbi_pages_map(sizeof model + strlen(path) + 1);
    if (!backend) {
        fb_fail_memory(error);
        return NULL;
    }
    *backend = model;
    backend->name = memcpy(backend + 1, path, strlen(path));
    return backend;
}
