#include "test/fuzz/fuzz.h"

#include <firebreak/backend.h>
#include <firebreak/treasure.h>

#include <ftw.h>
#include <limits.h>
#include <sanitizer/asan_interface.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utf8proc.h>

static struct fb_error error;
static struct heap_table table;
static char temporary[PATH_MAX];

/* This quarantine outlasts any one input, and is small enough to spare most page faults. */
const char *__asan_default_options(void) /* NOLINT(bugprone-reserved-identifier) */
{
    return "quarantine_size_mb=16:malloc_context_size=12";
}

const struct fb_folder *fuzz_folder(void)
{
    static struct fb_folder *folder;
    if (!folder)
        folder = fb_folder_open("maps", NULL, &error);
    REQUIRE(folder);
    return folder;
}

const struct fb_folder *fuzz_tiny_folder(void)
{
    static struct fb_folder *folder;
    if (!folder) {
        folder = fb_folder_open("test/fuzz/world", NULL, &error);
        REQUIRE(folder && fb_folder_read_treasures(folder, NULL, &error));
    }
    return folder;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
                        struct FTW *walk UNUSED)
{
    return remove(path);
}

void fuzz_remove_tree(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void remove_temporary_folder(void)
{
    fuzz_remove_tree(temporary);
}

const char *fuzz_temporary_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(temporary, sizeof temporary, "%s/firebreak-fuzz-XXXXXX", parent ? parent : "/tmp");
    REQUIRE(mkdtemp(temporary) && atexit(remove_temporary_folder) == 0);
    return temporary;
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

void fuzz_require_text(const char *text, size_t size, const char *allowed)
{
    for (size_t at = 0; at < size;) {
        if (text[at] >= ' ' && text[at] <= '~') {
            at++;
            continue;
        }
        int32_t character;
        ssize_t length =
            utf8proc_iterate((const uint8_t *)text + at, (ssize_t)(size - at), &character);
        REQUIRE(length > 0);
        REQUIRE(utf8proc_category(character) != UTF8PROC_CATEGORY_CC ||
                (character != '\0' && strchr(allowed, character)));
        at += (size_t)length;
    }
}

bool fuzz_next_line(struct span *input, struct span *line)
{
    if (input->length == 0)
        return false;
    const char *newline = memchr(input->text, '\n', input->length);
    *line =
        (struct span){input->text, newline ? (size_t)(newline - input->text) + 1 : input->length};
    *input = (struct span){input->text + line->length, input->length - line->length};
    return true;
}

bool fuzz_begins_with(struct span text, const char *start)
{
    return text.length >= strlen(start) && memcmp(text.text, start, strlen(start)) == 0;
}
