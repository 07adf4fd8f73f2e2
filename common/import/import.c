/* Importing a Crossfire server's saved state.
 *
 * An import reads every file twice: first to find the bad ones before the store is even opened, and
 * then to take them all in one transaction. Only one file is in memory at a time. */
#include "common/import/import.h"

#include "common/base/file.h"
#include "common/store/commit.h"
#include "common/store/connection.h"
#include "common/store/imports.h"
#include "common/store/state.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

struct map *fbi_importer_load_published(struct importer *importer, const char *path,
                                        struct fb_error *error)
{
    struct load load = fbi_offline_load(&importer->offline, path);
    load.store = NULL;
    load.context.error = error;
    return fbi_load_source(&load) ? load.map : NULL;
}

bool fbi_importer_leave_out(struct importer *importer, const char *file, const char *format, ...)
{
    char reason[3 * FB_MAX_PATH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    importer->census->not_taken++;
    fb_warn(&importer->options->findings, "not-taken", file, 0, "%s", reason);
    return true;
}

/* Whether `path`, which need not exist yet, is `folder` or lies in it. */
static bool is_within(const char *path, const char *folder)
{
    char near[PATH_MAX], above[PATH_MAX];
    struct stat wanted;
    snprintf(near, sizeof near, "%s", path);
    while (!realpath(near, above)) {
        if (strcmp(fbi_folder_of(near, above), near) == 0)
            return false;
        stpcpy(near, above);
    }
    if (stat(folder, &wanted) != 0)
        return false;
    for (char *end = strchr(above, '\0'); end; end = strrchr(above, '/')) {
        *end = '\0';
        if (leads_to_file(*above ? above : "/", &wanted))
            return true;
    }
    return false;
}

/* -------------------------------------------------------------------------------------------------
 * The first pass: checking the files. */

static bool check_file(struct importer *importer, const struct saved_file *file,
                       struct roster *roster)
{
    struct fb_buffer text = {0};
    struct contents contents;
    struct read_context context = fbi_offline_context(&importer->offline, file->path);
    bool ok = fbi_contents_fetch(importer, file, &text, &contents) &&
              (file->type == SAVED_ACCOUNTS
                   ? fbi_accounts_read(&context, (struct span){fb_buffer_text(&text), text.length},
                                       roster)
                   : fbi_contents_parse(importer, file, &text, NULL, &contents));
    fbi_contents_free(importer, &contents);
    fb_buffer_free(&text);
    return ok;
}

static bool check_files(struct importer *importer, const saved_files *files, struct roster *roster)
{
    importer->store_files = fbi_store_files_in(importer->options->state);
    size_t bad = 0;
    for (size_t i = 0; i < files->count; i++) {
        if (files->items[i].type == SAVED_OTHER || check_file(importer, &files->items[i], roster))
            continue;
        if (importer->error->status == FB_NO_MEMORY)
            return false;
        fb_warn(&importer->options->findings, "bad-file", "", 0, "%s", importer->error->message);
        bad++;
    }
    return bad == 0 ||
           fb_fail(importer->error, FB_MALFORMED, "%zu %s cannot be read; repair or remove %s", bad,
                   bad == 1 ? "file" : "files", bad == 1 ? "it" : "them");
}

/* -------------------------------------------------------------------------------------------------
 * The second pass: taking the files. */

/* Loads the published map that `file` belongs to. Returns NULL if the file is left out, and also
 * sets `*failed` if the import must end. */
static struct map *load_map_of(struct importer *importer, const struct saved_file *file,
                               const struct contents *contents, bool *failed)
{
    char original[FB_MAX_PATH], path[FB_MAX_PATH];
    size_t count = fbi_spelling_resolve(importer, file->map, file->separator,
                                        contents->map ? &contents->map->public : NULL, original);
    struct map *map = NULL;
    struct fb_error cause;
    if (count != 1)
        fbi_importer_leave_out(importer, file->path, "the world has %s map of that name",
                               count == 0 ? "no" : "more than one");
    else if (file->owner && !fb_path_make_private(file->owner, original, path))
        fbi_importer_leave_out(importer, file->path, "the path of the copy would be too long");
    else if ((map = fbi_importer_load_published(importer, file->owner ? path : original, &cause)))
        return map;
    else if (cause.status == FB_NO_MEMORY)
        *failed = !fb_fail_memory(importer->error);
    else
        fbi_importer_leave_out(importer, file->path, "its map does not load: %s", cause.message);
    return NULL;
}

static bool take_map(struct importer *importer, const struct roster *roster,
                     const struct saved_file *file, struct contents *contents, bool *was_taken)
{
    if (file->owner && !fbi_roster_is_imported(roster, file->owner))
        return fbi_importer_leave_out(importer, file->path, "its owner was not taken");
    bool failed = false;
    struct map *published = load_map_of(importer, file, contents, &failed);
    if (!published)
        return !failed;
    *was_taken = fbi_saved_map_import(importer, file, contents, published);
    fbi_map_free(published);
    return *was_taken;
}

static bool take_contents(struct importer *importer, struct roster *roster,
                          const struct saved_file *file, struct contents *contents)
{
    struct fb_import_census *census = importer->census;
    size_t *const counts[] = {[SAVED_CHARACTER] = &census->characters,
                              [SAVED_PRIVATE_MAP] = &census->private_maps,
                              [SAVED_UNIQUE_ITEMS] = &census->unique_items,
                              [SAVED_OVERLAY] = &census->overlays};
    bool is_character = file->type == SAVED_CHARACTER, was_taken = false;
    if (is_character ? !fbi_character_import(importer, roster, file, contents)
                     : !take_map(importer, roster, file, contents, &was_taken))
        return false;
    if (is_character ? !fbi_roster_is_imported(roster, file->owner) : !was_taken)
        return true;
    ++*counts[file->type];
    return fbi_store_record_import(importer->offline.store, file->path + file->name_at,
                                   contents->hash, importer->error);
}

static bool take_file(struct importer *importer, struct roster *roster,
                      const struct saved_file *file)
{
    struct fb_buffer text = {0};
    struct contents contents;
    enum import_record record;
    bool ok = fbi_contents_fetch(importer, file, &text, &contents) &&
              fbi_store_find_import(importer->offline.store, file->path + file->name_at,
                                    contents.hash, &record, importer->error);
    if (ok && record == IMPORTED_NEVER) {
        ok = fbi_contents_parse(importer, file, &text, &importer->options->findings, &contents) &&
             take_contents(importer, roster, file, &contents);
    } else if (ok && record == IMPORTED_OTHER) {
        fbi_importer_leave_out(importer, file->path,
                               "it has changed since it was imported, and taking it again would "
                               "double things");
    } else if (ok) {
        importer->census->taken_before++;
        if (file->type == SAVED_CHARACTER)
            fbi_roster_note_imported(roster, file->owner);
    }
    fbi_contents_free(importer, &contents);
    fb_buffer_free(&text);
    return ok;
}

static bool take_files(struct importer *importer, const saved_files *files, struct roster *roster)
{
    importer->store_files = fbi_store_files_in(importer->options->state);
    bool ok = fbi_roster_read(importer, roster) &&
              fbi_store_begin(importer->offline.store, importer->error);
    for (size_t i = 0; ok && i < files->count; i++) {
        const struct saved_file *file = &files->items[i];
        if (file->type == SAVED_OTHER)
            fbi_importer_leave_out(importer, file->path, "%s", file->reason);
        else if (file->type != SAVED_ACCOUNTS)
            ok = take_file(importer, roster, file);
    }
    return fbi_store_end(importer->offline.store, ok, importer->error);
}

/* -------------------------------------------------------------------------------------------------
 * The whole import. */

/* Root may import for a server that runs as another user, so a new store is given to the owner of
 * the state folder. An existing store needs nothing, because SQLite gives its -wal and -shm to the
 * database's owner. */
static bool make_store_for_server(const struct fb_import_options *options, struct fb_error *error)
{
    if (geteuid() != 0 || fbi_store_files_in(options->state).parts[STORE_DATABASE].st_ino != 0)
        return true;
    int lock = fbi_state_lock(options->state, OWNER_OF_PARENT, error);
    if (lock < 0)
        return false;
    flock(lock, LOCK_UN);
    struct store *store = fbi_store_open_writer(options->state, NULL, &options->findings, error);
    bool ok = store != NULL;
    fbi_store_close(store);
    struct stat folder;
    ok = ok && ((fstat(lock, &folder) == 0 && fchownat(lock, STORE_FILE_NAME, folder.st_uid,
                                                       folder.st_gid, AT_SYMLINK_NOFOLLOW) == 0) ||
                fb_fail_errno(error, options->state));
    close(lock);
    return ok;
}

static bool open_store(struct importer *importer)
{
    const struct fb_import_options *options = importer->options;
    if (make_store_for_server(options, importer->error))
        importer->offline.store = fbi_open_writer_with_bases(options->state, options->folder,
                                                             &options->findings, importer->error);

    /* A server's small cache suits its small commits. The one large transaction here would overflow
     * it, and write and read the same pages again and again. */
    return importer->offline.store &&
           fbi_store_run(importer->offline.store, "PRAGMA cache_size = -16384", importer->error);
}

bool fb_import(const struct fb_import_options *options, struct fb_import_census *census,
               struct fb_error *error)
{
    *census = (struct fb_import_census){0};
    if (is_within(options->state, options->from))
        return fb_fail(error, FB_INVALID,
                       "the state folder %s lies in %s, which must stay untouched", options->state,
                       options->from);

    struct importer importer = {.options = options,
                                .census = census,
                                .error = error,
                                .offline = {.folder = options->folder, .error = error}};
    struct roster roster = {0};
    saved_files files = {0};
    bool ok = fbi_saved_files_list(options->from, &files, error) &&
              fbi_offline_open(&importer.offline) && check_files(&importer, &files, &roster) &&
              open_store(&importer) && fbi_spelling_list_maps(&importer) &&
              take_files(&importer, &files, &roster);

    fbi_store_close(importer.offline.store);
    fb_map_list_free(&importer.published);
    fbi_roster_free(&roster);
    fbi_offline_close(&importer.offline);
    fbi_saved_files_free(&files);
    if (!ok)
        *census = (struct fb_import_census){0};
    return ok;
}
