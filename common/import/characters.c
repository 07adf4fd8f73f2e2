/* Importing characters, with their passwords. */
#include "common/import/import.h"

#include "common/base/containers.h"
#include "common/base/file.h"
#include "common/format/reader.h"
#include "common/store/commit.h"
#include "common/store/players.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * Crossfire's file of accounts, for the password that goes with each character. */

/* A line is name:password:last login:characters, and perhaps more. */
enum { PASSWORD_FIELD = 1, CHARACTERS_FIELD = 3, LEAST_FIELDS };

struct account_member {
    const char *password; /* Points just past `character`, in the same allocation. */
    UT_hash_handle hh;
    char character[];
};

/* The password field of the first account that lists the character, or NULL. It is borrowed. */
static const char *accounts_password(const struct roster *roster, const char *character)
{
    struct account_member *member;
    HASH_FIND_STR(roster->accounts, character, member);
    return member ? member->password : NULL;
}

static bool add_members(struct roster *roster, char *characters, const char *password)
{
    for (const char *name; (name = strsep(&characters, ";"));) {
        if (!*name || accounts_password(roster, name))
            continue;
        struct account_member *member =
            calloc(1, sizeof *member + strlen(name) + 1 + strlen(password) + 1);
        if (!member)
            return false;
        char *after_name = stpcpy(member->character, name) + 1;
        stpcpy(after_name, password);
        member->password = after_name;
        HASH_ADD_STR(roster->accounts, character, member);
        if (!HASH_ADDED(member)) {
            free(member);
            return false;
        }
    }
    return true;
}

static bool read_account(struct lines *lines, char *line, struct roster *roster)
{
    char *fields[LEAST_FIELDS];
    for (size_t i = 0; i < LEAST_FIELDS; i++)
        if (!(fields[i] = strsep(&line, ":")))
            return fbi_lines_fail(lines, lines_number(lines),
                                  "expected `name:password:last login:characters`");
    return add_members(roster, fields[CHARACTERS_FIELD], fields[PASSWORD_FIELD]) ||
           fbi_lines_fail_memory(lines);
}

bool fbi_accounts_read(const struct read_context *context, struct span text, struct roster *roster)
{
    struct lines *lines = &context->reader->lines;
    fbi_lines_from_text(lines, context->name, text, context->error);
    bool ok = true;
    for (struct field field; ok && fbi_lines_next_field(lines, &field);) {
        /* The line was split at its first space, but names and plain passwords may contain spaces.
         * So the key and the value are joined again. */
        struct span last = field.value.length > 0 ? field.value : field.key;
        char *line = strndup(field.key.text, (size_t)(last.text + last.length - field.key.text));
        ok = line ? read_account(lines, line, roster) : fbi_lines_fail_memory(lines);
        free(line);
    }
    return ok && !lines->failed;
}

/* -------------------------------------------------------------------------------------------------
 * The roster: the names that the store already has. */

/* Crossfire starts a character at its bed if it was saved longer ago than this. */
enum { PLACE_LASTS_SECONDS = 3600 };

struct roster_entry {
    char key[NAME_MAX + 1]; /* The name in lower case, as names match in any case. */
    char name[NAME_MAX + 1];
    bool is_imported, is_lost;
    UT_hash_handle hh;
};

static void make_key(const char *name, char key[NAME_MAX + 1])
{
    snprintf(key, NAME_MAX + 1, "%s", name);
    for (; *key; key++)
        *key = (char)(*key >= 'A' && *key <= 'Z' ? *key - 'A' + 'a' : *key);
}

static struct roster_entry *roster_find(const struct roster *roster, const char *name)
{
    char key[NAME_MAX + 1] = "";
    make_key(name, key);
    struct roster_entry *entry;
    HASH_FIND_STR(roster->by_key, key, entry);
    return entry;
}

static bool roster_add(struct roster *roster, const char *name, bool is_imported)
{
    struct roster_entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return false;
    make_key(name, entry->key);
    snprintf(entry->name, sizeof entry->name, "%s", name);
    entry->is_imported = is_imported;
    HASH_ADD_STR(roster->by_key, key, entry);
    if (HASH_ADDED(entry))
        return true;
    free(entry);
    return false;
}

static bool add_stored(void *roster, const struct fb_player_record *record)
{
    return roster_add(roster, record->name, false);
}

static bool add_lost(void *roster, const struct fb_roster_entry *entry)
{
    if (!entry->is_lost)
        return true;
    if (!roster_add(roster, entry->name, false))
        return false;
    roster_find(roster, entry->name)->is_lost = true;
    return true;
}

bool fbi_roster_read(struct importer *importer, struct roster *roster)
{
    return fbi_store_read_players(importer->offline.store, add_stored, roster,
                                  &importer->options->findings, importer->error) &&
           fbi_store_read_roster(importer->offline.store, add_lost, roster, importer->error) &&
           fbi_store_read_highest_reset(importer->offline.store, &roster->last_reset,
                                        importer->error);
}

void fbi_roster_free(struct roster *roster)
{
    HASH_FREE_ALL(roster->by_key, free);
    HASH_FREE_ALL(roster->accounts, free);
}

void fbi_roster_note_imported(struct roster *roster, const char *name)
{
    struct roster_entry *entry = roster_find(roster, name);
    if (entry && strcmp(entry->name, name) == 0)
        entry->is_imported = true;
}

bool fbi_roster_is_imported(const struct roster *roster, const char *name)
{
    const struct roster_entry *entry = roster_find(roster, name);
    return entry && entry->is_imported && strcmp(entry->name, name) == 0;
}

/* -------------------------------------------------------------------------------------------------
 * Storing a character, at the place where Crossfire would start it. */

/* If `map` is one of the owner's private maps, returns the name of its file, and otherwise NULL.
 * Crossfire spells such a map ~OWNER/NAME, or in older files as a path that ends in /OWNER/NAME. */
static const char *private_name(const char *map, const char *owner)
{
    const char *slash = strrchr(map, '/');
    size_t length = strlen(owner);
    if (!slash || slash[1] != '_' || (size_t)(slash - map) <= length)
        return NULL;
    const char *folder = slash - length;
    return strchr("~/", folder[-1]) && strncmp(folder, owner, length) == 0 ? slash + 1 : NULL;
}

static bool is_beside(const char *file, const char *name)
{
    char folder[PATH_MAX], path[2 * PATH_MAX];
    return strlen(name) <= NAME_MAX &&
           snprintf(path, sizeof path, "%s/%s", fbi_folder_of(file, folder), name) > 0 &&
           access(path, F_OK) == 0;
}

/* Sets `path` to the map path for `map`, which is spelt as in a character's file. Returns false if
 * the world has no such map, as is always so for Crossfire's random maps. */
static bool find_place(struct importer *importer, const struct saved_file *file, const char *map,
                       char path[FB_MAX_PATH])
{
    if (!map)
        return false;
    char original[FB_MAX_PATH];
    const char *name = private_name(map, file->owner);
    if (name && is_beside(file->path, name))
        return fbi_spelling_resolve(importer, name, '_', NULL, original) == 1 &&
               fb_path_make_private(file->owner, original, path);
    return fbi_spelling_resolve(importer, map, '/', NULL, path) == 1;
}

static bool store_character(struct importer *importer, const struct saved_file *file,
                            const struct contents *contents, const char *secret, int64_t seen_reset)
{
    char path[FB_MAX_PATH];
    const struct saved_place *place = &contents->place;
    if (contents->age > PLACE_LASTS_SECONDS || !find_place(importer, file, place->map, path))
        place = find_place(importer, file, contents->bed.map, path) ? &contents->bed : NULL;

    struct checkpoint changes = {0};
    struct fb_player_record record = {.name = file->owner,
                                      .secret = secret,
                                      .map = place ? path : "",
                                      .x = place ? place->x : 0,
                                      .y = place ? place->y : 0};
    struct change change = fbi_checkpoint_player(&changes, CHANGE_PLAYER, &record);
    change.count = seen_reset;
    size_t start = changes.text.length;
    fbi_write_objects(&changes.text, contents->objects->inventory);
    bool ok =
        (fbi_checkpoint_add_objects(&changes, change, start) || fb_fail_memory(importer->error)) &&
        fbi_store_apply(importer->offline.store, &changes, importer->error);
    fbi_checkpoint_clear(&changes);
    return ok;
}

bool fbi_character_import(struct importer *importer, struct roster *roster,
                          const struct saved_file *file, const struct contents *contents)
{
    const struct roster_entry *namesake = roster_find(roster, file->owner);
    if (namesake)
        return fbi_importer_leave_out(
            importer, file->path, "the store already has a character `%s`%s", namesake->name,
            namesake->is_lost
                ? ", whose record is damaged or lost; see `firebreak store recover --help`"
                : "");

    const struct fb_import_options *options = importer->options;
    struct fb_old_character character = {file->path, file->owner, contents->password,
                                         accounts_password(roster, file->owner)};
    struct fb_buffer secret = {0};
    struct fb_error refusal = {0};
    bool ok;
    if (options->admit(options->context, &character, &secret, &refusal))
        ok = ((!secret.failed && roster_add(roster, file->owner, true)) ||
              fb_fail_memory(importer->error)) &&
             store_character(importer, file, contents, fb_buffer_text(&secret), roster->last_reset);
    else if (refusal.status == FB_INVALID)
        ok = fbi_importer_leave_out(importer, file->path, "%s", refusal.message);
    else
        ok = fb_fail(importer->error, refusal.status, "%s", refusal.message);
    fb_buffer_free(&secret);
    return ok;
}
