/* import.h - what the steps of one import share. An import runs on one thread, while no world has
 * the store. A function that takes the importer and returns false has set the importer's `error`,
 * and the import then ends. */
#ifndef COMMON_IMPORT_IMPORT_H
#define COMMON_IMPORT_IMPORT_H

#include <firebreak/import.h>

#include "common/base/array.h"
#include "common/base/store_files.h"
#include "common/format/format.h"
#include "common/map/map.h"
#include "common/update/offline.h"

/* -------------------------------------------------------------------------------------------------
 * import.c: the import as a whole. */

struct importer {
    const struct fb_import_options *options;
    struct fb_import_census *census;
    struct fb_error *error;
    struct offline offline; /* Its store is opened for writing once every file has been checked. */
    struct store_files store_files; /* As they were when this pass over the files began. */
    struct fb_map_list published;   /* The world's maps, as fbi_spelling_list_maps() sorts them. */
};

/* Loads the map at `path` with no stored squares. The caller frees it. Returns NULL on failure,
 * with the cause in `error`. */
struct map *fbi_importer_load_published(struct importer *importer, const char *path,
                                        struct fb_error *error);

/* Lists `file` as not taken, and why. It returns true, because the import goes on. */
bool fbi_importer_leave_out(struct importer *importer, const char *file, const char *format, ...)
    FB_PRINTF(3, 4);

/* -------------------------------------------------------------------------------------------------
 * saved_files.c: finding and reading the files of Crossfire's local data folder. */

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
    size_t name_at;     /* The offset in `path` of the part that is relative to the data folder. */
};

typedef ARRAY(struct saved_file) saved_files;

/* Lists the folder's files, sorted by type and then by path. Fails if the folder has none of the
 * places that Crossfire saves to. Free the list even after a failure. */
bool fbi_saved_files_list(const char *folder, saved_files *files, struct fb_error *error);
void fbi_saved_files_free(saved_files *files);

/* Fills the importer's `published`, which the caller frees. Call it before any name is resolved. */
bool fbi_spelling_list_maps(struct importer *importer);

/* Finds the map that a file's name stands for, in which `separator` replaces each `/` of the map
 * path. Returns how many maps fit, and sets `path` if exactly one does. If several fit and `like`
 * is not NULL, only those with the size and the name of `like` count. */
size_t fbi_spelling_resolve(struct importer *importer, const char *name, char separator,
                            const struct fb_map *like, char path[FB_MAX_PATH]);

struct saved_place {
    char *map; /* As Crossfire spells it, or NULL. */
    int x, y;
};

/* What one saved file holds. It owns all that it points to. Fields that do not apply to the file's
 * type are zero. */
struct contents {
    uint64_t hash;
    struct map *map;           /* A private map or an overlay, without tails. */
    struct fb_object *objects; /* Unique items with their positions, or a character's body. */

    /* The rest is only for a character's file. */
    char *password;
    struct saved_place place, bed;
    int64_t age; /* Of the file, in seconds. */
};

/* Sets `text` to the file's bytes, and `contents` to their hash and age. Free both even after a
 * failure. */
bool fbi_contents_fetch(struct importer *importer, const struct saved_file *file,
                        struct fb_buffer *text, struct contents *contents);

/* Parses `text` into the rest of `contents`, and may overwrite `text`. Crossfire has already rolled
 * all treasure, so every object's `randomitems` is cleared. `warnings` may be NULL. */
bool fbi_contents_parse(struct importer *importer, const struct saved_file *file,
                        struct fb_buffer *text, const struct fb_warning_sink *warnings,
                        struct contents *contents);
void fbi_contents_free(struct importer *importer, struct contents *contents);

/* -------------------------------------------------------------------------------------------------
 * characters.c: importing characters, with their passwords. */

/* The names that are taken, and by whom. Start from all zeroes, and free it even after a
 * failure. */
struct roster {
    struct roster_entry *by_key;     /* Every name in the store. */
    struct account_member *accounts; /* Every character that the file of accounts lists. */
    int64_t last_reset; /* The latest reset's number, which an imported character counts as seen. */
};

/* Reads `text`, which is the file of accounts, into the roster. */
bool fbi_accounts_read(const struct read_context *context, struct span text, struct roster *roster);

/* Reads the store's names. Call it outside the transaction. */
bool fbi_roster_read(struct importer *importer, struct roster *roster);
void fbi_roster_free(struct roster *roster);

/* Notes that an earlier import took this character, and that its file has not changed since. */
void fbi_roster_note_imported(struct roster *roster, const char *name);

/* Whether the store's character of that name is the one in the folder being imported. */
bool fbi_roster_is_imported(const struct roster *roster, const char *name);

/* Stores the character, or lists it as not taken. */
bool fbi_character_import(struct importer *importer, struct roster *roster,
                          const struct saved_file *file, const struct contents *contents);

/* -------------------------------------------------------------------------------------------------
 * saved_maps.c: importing what Crossfire saved of a map. */

/* Takes the objects out of `contents`, and stores them. `published` is the map as its source gives
 * it; objects are removed from it too, so afterwards it is only fit to be freed. */
bool fbi_saved_map_import(struct importer *importer, const struct saved_file *file,
                          struct contents *contents, struct map *published);

#endif
