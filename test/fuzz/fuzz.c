#include "test/fuzz/fuzz.h"

#include <firebreak/backend.h>

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct fb_error error;
static struct heap_table table;

const struct fb_folder *fuzz_folder(void)
{
    static struct fb_folder *folder;
    if (!folder)
        folder = fb_folder_open("maps", NULL, &error);
    REQUIRE(folder);
    return folder;
}

static void check_warning(void *context UNUSED, const struct fb_warning *warning)
{
    REQUIRE(warning->line > 0 && *warning->code && *warning->message);
}

struct read_context fuzz_context(void)
{
    static const struct fb_warning_sink warnings = {check_warning, NULL};
    static struct reader *reader;
    if (!reader) {
        /* With calloc, ASan watches each object without the delay of a second quarantine. */
        struct fb_heap_options options = fb_heap_defaults();
        table.heaps[0] = fb_heap_create(fb_backend_find("calloc"), &options, &error);
        reader = fbi_reader_create();
        REQUIRE(reader && table.heaps[0]);
    }
    return (struct read_context){
        .reader = reader,
        .name = "input",
        .warnings = &warnings,
        .error = &error,
        .archetypes = fb_folder_archetypes(fuzz_folder()),
        .origin = {.table = &table},
    };
}

int fuzz_file(const void *data, size_t size)
{
    static int file = -1;
    if (file < 0)
        file = memfd_create("input", MFD_CLOEXEC);
    REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    REQUIRE(lseek(file, 0, SEEK_SET) == 0);
    return file;
}

void fuzz_require_clean(const struct read_context *context, bool succeeded)
{
    const char *message = context->error->message;
    REQUIRE(succeeded ||
            (strncmp(message, "input:", 6) == 0 && message[6] >= '1' && message[6] <= '9'));
    REQUIRE(fb_heap_is_empty(origin_heap(&context->origin)));
}
