/* import.h - what the steps of one import share. One thread, and no world may have the store. */
#ifndef COMMON_IMPORT_IMPORT_H
#define COMMON_IMPORT_IMPORT_H

#include <firebreak/error.h>
#include <firebreak/import.h>

#include "common/base/array.h"
#include "common/format/format.h"
#include "common/map/map.h"
#include "common/update/offline.h"

/* -------------------------------------------------------------------------------------------------
 * The files of Crossfire's local data folder, and what each one is by its name. */

/* In the order in which they must be imported. */
enum saved_type {
    SAVED_ACCOUNTS,
    SAVED_CHARACTER,
    SAVED_PRIVATE_MAP,
    SAVED_UNIQUE_ITEMS,
    SAVED_OVERLAY,
    SAVED_OTHER,
};

/* It owns its strings. */
struct saved_file {
    enum saved_type type;
    char *path;
    char *owner; /* The name of the player in whose folder it lies, or NULL. */
    char *map;   /* The map path, with `separator` for each `/`. NULL if it is no map's. */
    char separator;
    const char *reason; /* With SAVED_OTHER, why it is of no use. A constant. */
    size_t name_at;     /* From here on, `path` is relative to the folder. */
};

typedef ARRAY(struct saved_file) saved_files;

/* Sorts them by type and then by path. Fails if the folder has none of the places that Crossfire
 * saves to. Free the list even after a failure. */
bool fbi_saved_files_list(const char *folder, saved_files *files, struct fb_error *error);
void fbi_saved_files_free(saved_files *files);

/* -------------------------------------------------------------------------------------------------
 * What the steps of one import share. */

/* A step that returns false has set `error`, and ends the import. */
struct importer {
    const struct fb_import_options *options;
    struct fb_import_census *census;
    struct fb_error *error;
    struct offline offline; /* Its store is the writer, in a transaction, once files are checked. */
    struct fb_map_list published; /* The world's maps, in the order that spelling.c needs. */
};

/* The map at `path` as its source gives it, or NULL with the cause in `error`. */
struct map *fbi_importer_publish(struct importer *importer, const char *path,
                                 struct fb_error *error);

/* Lists `file` as not taken, and why. It returns true, because the import goes on. */
bool fbi_importer_leave_out(struct importer *importer, const char *file, const char *format, ...)
    FB_PRINTF(3, 4);

/* -------------------------------------------------------------------------------------------------
 * Which map one of Crossfire's file names means.
 *
 * Such a name may have `_` or `@` for each `/` of the map path. A path may have those characters
 * too, so the name is looked up among the maps that the world has. */

/* Fills the importer's `published`, which the caller frees. Call it before any name is resolved. */
bool fbi_spelling_list_maps(struct importer *importer);

/* Returns how many maps `name` may mean, and if that is one, sets `path` to it. Of several, those
 * with the size and the name of `like` are preferred, unless that is NULL. */
size_t fbi_spelling_resolve(struct importer *importer, const char *name, char separator,
                            const struct fb_map *like, char path[FB_MAX_PATH]);

/* -------------------------------------------------------------------------------------------------
 * Reading one of the files that Crossfire saves characters and maps in. */

struct saved_place {
    char *map; /* As Crossfire spells it, or NULL. */
    int x, y;
};

/* It owns all that it points to. What a type of file does not have is zero. */
struct contents {
    uint64_t hash;
    struct map *map;           /* A private map or an overlay, without tails. */
    struct fb_object *objects; /* Unique items with their positions, or a character's body. */

    /* The rest is a character's. */
    char *password;
    struct saved_place place, bed;
    int64_t age; /* Of the file, in seconds. */
};

/* Sets `text` to the file's bytes, and `contents` to their hash and age. Free both even after a
 * failure. */
bool fbi_contents_fetch(struct importer *importer, const struct saved_file *file,
                        struct fb_buffer *text, struct contents *contents);

/* Fills in the rest, and spoils `text`. Crossfire has rolled all treasure, so no object is left
 * with a list to roll. `warnings` may be NULL. */
bool fbi_contents_parse(struct importer *importer, const struct saved_file *file,
                        struct fb_buffer *text, const struct fb_warning_sink *warnings,
                        struct contents *contents);
void fbi_contents_free(struct importer *importer, struct contents *contents);

/* -------------------------------------------------------------------------------------------------
 * Crossfire's file of accounts, for the password that goes with each character. */

typedef struct {
    struct account_member *by_character;
} account_members;

/* Reads `text` into `members`, which starts empty. Free that even after a failure. */
bool fbi_accounts_read(const struct read_context *context, struct span text,
                       account_members *members);
void fbi_accounts_free(account_members *members);

/* -------------------------------------------------------------------------------------------------
 * Importing characters, and keeping track of whose each name is. */

/* Start from all zeroes. */
struct roster {
    struct roster_entry *by_key; /* Every name in the store. */
    account_members accounts;
    int64_t last_reset; /* A new character has missed no reset up to this one. */
};

/* Reads the store's names. Call it outside the transaction. */
bool fbi_roster_read(struct importer *importer, struct roster *roster);
void fbi_roster_free(struct roster *roster);

/* Notes that an earlier import took the character from the file that it has now. */
void fbi_roster_note_imported(struct roster *roster, const char *name);

/* Whether the store's character of that name is the one in the folder being imported. */
bool fbi_roster_is_imported(const struct roster *roster, const char *name);

/* Stores the character, or lists it as not taken. */
bool fbi_character_import(struct importer *importer, struct roster *roster,
                          const struct saved_file *file, const struct contents *contents);

/* -------------------------------------------------------------------------------------------------
 * Putting what Crossfire saved of a map into the store.
 *
 * A saved square replaces the published one. But if the store's own players have changed it, theirs
 * stays, and it only gains the items that Crossfire's players brought and loses those they took. */

/* Takes the objects out of `contents`, and stores the result. It spoils `published`, which is the
 * map as its source gives it. */
bool fbi_saved_map_import(struct importer *importer, const struct saved_file *file,
                          struct contents *contents, struct map *published);

#endif
