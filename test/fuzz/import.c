/* Any folder of a Crossfire server is either refused, with the store unchanged, or leaves a sound
 * store whose maps load, and from which the same import takes nothing more.
 *
 * A line `== PATH` begins a file of the folder. A line `==` imports the files so far, so that what
 * follows meets a store that is not empty. */
#include "test/fuzz/fuzz.h"

#include <firebreak/backend.h>
#include <firebreak/import.h>
#include <firebreak/lifetime.h>
#include <firebreak/loader.h>
#include <firebreak/store.h>

#include "common/base/file.h"
#include "common/base/store_files.h"
#include "server/commands/login.h"
#include "server/commands/password.h"

#include <crypt.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MOST_IMPORTS = 3 };

/* Crossfire's folder, the state folder, and the store's files. All are in a temporary folder. */
static char *old, *state, *database, *database_log;

/* The names of the characters that were admitted, each with its NUL. */
static struct fb_buffer owners;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
__typeof__(crypt_gensalt_rn) __real_crypt_gensalt_rn, __wrap_crypt_gensalt_rn;

/* A password in plain text is hashed with DES, which is quick. */
char *__wrap_crypt_gensalt_rn(const char *method UNUSED, unsigned long cost UNUSED,
                              const char *random UNUSED, int count UNUSED, char *salt, int size)
{
    return __real_crypt_gensalt_rn("", 0, "ab", 2, salt, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* The name `Stop` ends the import in the middle of its transaction. */
static bool admit(void *context UNUSED, const struct fb_old_character *character,
                  struct fb_buffer *secret, struct fb_error *error)
{
    const char *password = character->password ? character->password : character->account_password;
    if (strcmp(character->name, "Stop") == 0)
        return fb_fail(error, FB_BUSY, "stopped");
    if (!login_is_character_name(character->name) || !password ||
        !old_password_add(secret, password))
        return fb_fail(error, FB_INVALID, "refused");
    fb_buffer_append(&owners, character->name, strlen(character->name) + 1);
    return true;
}

static void check_finding(void *context UNUSED, const struct fb_warning *finding)
{
    REQUIRE(*finding->code && *finding->message);
}

/* Without a log, the database is the whole store. */
static void read_store(struct fb_buffer *bytes)
{
    struct fb_error error;
    struct stat log;
    REQUIRE(stat(database_log, &log) != 0 || log.st_size == 0);
    REQUIRE(access(database, F_OK) != 0 ||
            fbi_read_file(database, bytes, FB_MAX_FILE_SIZE, &error));
}

/* Returns whether anything was taken. */
static bool import(void)
{
    struct fb_import_options options = {.from = old,
                                        .folder = fuzz_tiny_folder(),
                                        .state = state,
                                        .admit = admit,
                                        .findings = {check_finding, NULL}};
    struct fb_import_census census;
    struct fb_error error;
    struct fb_buffer before = {0}, after = {0};
    read_store(&before);
    REQUIRE_THAT(fb_import(&options, &census, &error) || error.status == FB_MALFORMED ||
                     error.status == FB_INVALID || error.status == FB_BUSY,
                 error.message);
    bool took = census.characters + census.private_maps + census.unique_items + census.overlays > 0;
    read_store(&after);
    REQUIRE(took || (after.length == before.length &&
                     !memcmp(fb_buffer_text(&after), fb_buffer_text(&before), after.length)));
    fb_buffer_free(&before);
    fb_buffer_free(&after);
    return took;
}

static void load_maps(struct fb_loader *loader, const char *owner)
{
    static struct fb_map_list list;
    struct fb_error error;
    REQUIRE(list.count > 0 || fb_folder_list(fuzz_tiny_folder(), &list, &error));
    for (size_t i = 0; i < list.count; i++) {
        char copy[FB_MAX_PATH];
        REQUIRE(!owner || fb_path_make_private(owner, list.paths[i], copy));
        struct fb_map *map = fb_loader_load(loader, owner ? copy : list.paths[i], &error);
        REQUIRE_THAT(map, error.message);
        fb_map_free(map);
    }
}

static void require_sound_store(void)
{
    struct fb_error error;
    struct fb_store_census census;
    REQUIRE(fb_store_verify(state, fuzz_tiny_folder(), NULL, &census, &error));
    REQUIRE(census.damaged == 0 && census.set_aside == 0 && census.orphaned == 0);

    struct fb_heap_options defaults = fb_heap_defaults();
    struct fb_loader_options options = {
        .folder = fuzz_tiny_folder(),
        .heap = fb_heap_create(fb_backend_find("calloc"), &defaults, &error),
        .state = state};
    struct fb_loader *loader = fb_loader_open(&options, &error);
    REQUIRE(loader);
    load_maps(loader, NULL);
    for (size_t at = 0; at < owners.length; at += strlen(owners.data + at) + 1)
        load_maps(loader, owners.data + at);
    fb_loader_close(loader);
    REQUIRE(fb_heap_is_empty(options.heap));
    fb_heap_destroy(options.heap);
}

/* Returns NULL if no such file can be made. No path leads out of the folder. */
static FILE *create_file(struct span name)
{
    char path[PATH_MAX], folder[PATH_MAX];
    snprintf(path, sizeof path, "%s/%.*s", old, (int)name.length, name.text);
    path[strcspn(path, "\n")] = '\0';
    if (strstr(path, "..") ||
        !fbi_make_folder(fbi_folder_of(path, folder), 0700, false, &(struct fb_error){0}))
        return NULL;
    return fopen(path, "we");
}

/* Writes files up to the next line `==`, or to the end of the input. */
static void write_files(struct span *input)
{
    FILE *file = NULL;
    for (struct span line; fuzz_next_line(input, &line) && !fbi_span_is(line, "==\n");) {
        if (fuzz_begins_with(line, "== ")) {
            REQUIRE(!file || fclose(file) == 0);
            file = create_file((struct span){line.text + 3, line.length - 3});
        } else if (file) {
            fwrite(line.text, 1, line.length, file);
        }
    }
    REQUIRE(!file || fclose(file) == 0);
}

/* Making a store takes longer than an import, so each input gets a copy of the first. */
static void start_afresh(void)
{
    static struct fb_buffer empty_store;
    if (empty_store.length == 0) {
        const char *top = fuzz_temporary_folder();
        REQUIRE(asprintf(&old, "%s/old", top) > 0 && asprintf(&state, "%s/state", top) > 0 &&
                asprintf(&database, "%s/" STORE_FILE_NAME, state) > 0 &&
                asprintf(&database_log, "%s-wal", database) > 0);
        struct fb_import_options options = {
            .from = old, .folder = fuzz_tiny_folder(), .state = state};
        struct fb_error error;
        fclose(create_file((struct span){"maps/.keep", strlen("maps/.keep")}));
        REQUIRE(fb_import(&options, &(struct fb_import_census){0}, &error));
        read_store(&empty_store);
    }
    fuzz_remove_tree(old);
    fuzz_remove_tree(state);
    REQUIRE(mkdir(old, 0700) == 0 && mkdir(state, 0700) == 0);
    FILE *file = fopen(database, "we");
    REQUIRE(file && fwrite(empty_store.data, empty_store.length, 1, file) == 1 &&
            fclose(file) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    start_afresh();
    struct span input = {(const char *)data, size};
    bool took = false;
    for (int i = 0; i < MOST_IMPORTS && input.length > 0; i++) {
        write_files(&input);
        took |= import();
    }
    if (took) {
        REQUIRE(!import());
        require_sound_store();
    }
    fb_buffer_free(&owners);
    return 0;
}
