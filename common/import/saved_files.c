/* The files of Crossfire's local data folder: listing them, finding the map that each belongs to,
 * and reading them. */
#include "common/import/import.h"

#include <firebreak/clock.h>

#include "common/base/file.h"
#include "common/base/store_files.h"
#include "common/format/reader.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * Listing the files. A file's folder and name tell what it is. */

#define UNIQUE_SUFFIX ".v00"

struct listing {
    saved_files *files;
    struct fb_error *error;
    bool found_state;
    size_t name_at;
    char path[PATH_MAX]; /* Of the entry that is being visited. */
    const char *owner;
};

/* `type` is the entry's S_IFMT bits, with symbolic links followed. */
typedef bool entry_visitor(struct listing *listing, const char *name, mode_t type);

static bool add_file(struct listing *listing, struct saved_file file)
{
    file.path = strdup(listing->path);
    file.owner = listing->owner ? strdup(listing->owner) : NULL;
    file.name_at = listing->name_at;
    if (file.path && (file.owner || !listing->owner) && (file.map || !file.separator) &&
        array_push(listing->files, file))
        return true;
    free(file.path);
    free(file.owner);
    free(file.map);
    return fb_fail_memory(listing->error);
}

static bool add_other(struct listing *listing, const char *reason)
{
    return add_file(listing, (struct saved_file){.type = SAVED_OTHER, .reason = reason});
}

/* `name` is the map path without its first separator. */
static bool add_map(struct listing *listing, enum saved_type type, char separator, const char *name,
                    size_t length)
{
    struct saved_file file = {.type = type, .separator = separator};
    if (asprintf(&file.map, "%c%.*s", separator, (int)length, name) < 0)
        file.map = NULL;
    return add_file(listing, file);
}

static bool visit_entry(struct listing *listing, const char *name, entry_visitor *visit)
{
    size_t length = strlen(listing->path);
    if (length + 1 + strlen(name) >= sizeof listing->path)
        return fb_fail(listing->error, FB_IO, "%.200s: a path in it is too long", listing->path);
    stpcpy(stpcpy(listing->path + length, "/"), name);
    struct stat status;
    bool ok;
    if (stat(listing->path, &status) == 0)
        ok = visit(listing, name, status.st_mode & S_IFMT);
    else if (errno == ENOENT || errno == ELOOP)
        ok = add_other(listing, "it is a link that leads nowhere");
    else
        ok = fb_fail_errno(listing->error, listing->path);
    listing->path[length] = '\0';
    return ok;
}

static bool visit_folder(struct listing *listing, entry_visitor *visit)
{
    struct dirent **entries;
    int count = scandir(listing->path, &entries, NULL, NULL);
    if (count < 0)
        return fb_fail_errno(listing->error, listing->path);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (ok && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            ok = visit_entry(listing, name, visit);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static bool has_suffix(const char *name, const char *suffix)
{
    size_t length = strlen(name), wanted = strlen(suffix);
    return length > wanted && strcmp(name + length - wanted, suffix) == 0;
}

static bool visit_unique_items(struct listing *listing, const char *name, mode_t type)
{
    if (type != S_IFREG || !has_suffix(name, UNIQUE_SUFFIX))
        return add_other(listing, "it is not a file whose name ends in " UNIQUE_SUFFIX);
    return add_map(listing, SAVED_UNIQUE_ITEMS, '@', name, strlen(name) - strlen(UNIQUE_SUFFIX));
}

static bool visit_overlay(struct listing *listing, const char *name, mode_t type)
{
    struct stat status;
    if (*name == '.')
        return add_other(listing, "it is hidden");
    if (type == S_IFDIR && lstat(listing->path, &status) == 0 && S_ISDIR(status.st_mode))
        return visit_folder(listing, visit_overlay);
    if (type != S_IFREG)
        return add_other(listing, type == S_IFDIR ? "it is a link to a folder" : "it is no file");
    const char *map = listing->path + listing->name_at + strlen("maps/");
    return add_map(listing, SAVED_OVERLAY, '/', map, strlen(map));
}

static bool visit_possession(struct listing *listing, const char *name, mode_t type)
{
    size_t length = strlen(listing->owner);
    if (type == S_IFREG && strncmp(name, listing->owner, length) == 0 &&
        strcmp(name + length, ".pl") == 0)
        return add_file(listing, (struct saved_file){.type = SAVED_CHARACTER});
    if (type == S_IFREG && *name == '_')
        return add_map(listing, SAVED_PRIVATE_MAP, '_', name + 1, strlen(name + 1));
    return add_other(listing, "it is neither the character's file nor a map");
}

static bool visit_player(struct listing *listing, const char *name, mode_t type)
{
    if (type != S_IFDIR)
        return add_other(listing, "it is not a character's folder");
    listing->owner = name;
    bool ok = visit_folder(listing, visit_possession);
    listing->owner = NULL;
    return ok;
}

static bool visit_top(struct listing *listing, const char *name, mode_t type)
{
    static const struct {
        const char *name;
        entry_visitor *visit;
    } folders[] = {
        {"players", visit_player}, {"unique-items", visit_unique_items}, {"maps", visit_overlay}};

    /* A world's own folder has `maps` too. Importing it would take every published map for an
     * overlay, and double its objects. */
    if (strcmp(name, "archetypes") == 0)
        return fb_fail(listing->error, FB_INVALID,
                       "%s: this folder holds a world, and not a server's saved state",
                       listing->path);
    for (size_t i = 0; type == S_IFDIR && i < COUNT_OF(folders); i++) {
        if (strcmp(name, folders[i].name) == 0) {
            listing->found_state = true;
            return visit_folder(listing, folders[i].visit);
        }
    }
    if (type == S_IFREG && strcmp(name, "accounts") == 0)
        return add_file(listing, (struct saved_file){.type = SAVED_ACCOUNTS});
    return add_other(listing, strcmp(name, "template-maps") == 0 ? "there are no template maps here"
                                                                 : "Firebreak has no use for it");
}

static int by_type_and_path(const void *left, const void *right)
{
    const struct saved_file *a = left, *b = right;
    return a->type != b->type ? (int)a->type - (int)b->type : strcmp(a->path, b->path);
}

bool fbi_saved_files_list(const char *folder, saved_files *files, struct fb_error *error)
{
    struct listing listing = {.files = files, .error = error};
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    if (length >= sizeof listing.path)
        return fb_fail(error, FB_INVALID, "the folder's path is too long");
    memcpy(listing.path, folder, length);
    listing.name_at = length + 1;
    if (!visit_folder(&listing, visit_top))
        return false;
    array_sort(files, by_type_and_path);
    return listing.found_state ||
           fb_fail(error, FB_INVALID,
                   "%s: it has no folder `players`, `unique-items` or `maps`; give Crossfire's "
                   "local data folder, such as /var/games/crossfire",
                   folder);
}

void fbi_saved_files_free(saved_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i].path);
        free(files->items[i].owner);
        free(files->items[i].map);
    }
    array_free(files);
}

/* -------------------------------------------------------------------------------------------------
 * Finding the map that a file's name stands for.
 *
 * Such a name may have `_` or `@` for each `/` of the map path. A path may contain those characters
 * too, so the name is looked up among the maps that the world has. */

static int fold(char byte)
{
    return byte == '_' || byte == '@' ? '/' : (unsigned char)byte;
}

/* Compares with `_`, `@` and `/` counted as the same, so that all the paths that a name may stand
 * for sort next to each other. */
static int compare_folded(const char *a, const char *b)
{
    for (; *a && fold(*a) == fold(*b); a++)
        b++;
    return fold(*a) - fold(*b);
}

static int by_folded_path(const void *left, const void *right)
{
    return compare_folded(*(char *const *)left, *(char *const *)right);
}

bool fbi_spelling_list_maps(struct importer *importer)
{
    struct fb_map_list *maps = &importer->published;
    if (!fb_folder_list(importer->options->folder, maps, importer->error))
        return false;
    if (maps->count > 1)
        qsort(maps->paths, maps->count, sizeof *maps->paths, by_folded_path);
    return true;
}

/* The index of the first path that does not come before `name`. */
static size_t lower_bound(const struct fb_map_list *maps, const char *name)
{
    size_t low = 0;
    for (size_t high = maps->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_folded(maps->paths[middle], name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_spelt(const char *path, const char *name, char separator)
{
    for (; *path && *name == (*path == '/' ? separator : *path); path++)
        name++;
    return !*path && !*name;
}

/* The name in the map's header, or "" if there is none and so `name` is only the path. */
static const char *own_name(const struct fb_map *map)
{
    return strcmp(map->name, map->path) == 0 ? "" : map->name;
}

static bool resembles(struct importer *importer, const char *path, const struct fb_map *like)
{
    struct fb_error ignored;
    struct map *map = fbi_importer_load_published(importer, path, &ignored);
    bool same = map && map->public.width == like->width && map->public.height == like->height &&
                strcmp(own_name(&map->public), own_name(like)) == 0;
    fbi_map_free(map);
    return same;
}

static size_t find_spellings(struct importer *importer, const char *name, char separator,
                             const struct fb_map *like, char path[FB_MAX_PATH])
{
    size_t count = 0;
    const struct fb_map_list *maps = &importer->published;
    for (size_t i = lower_bound(maps, name);
         i < maps->count && compare_folded(maps->paths[i], name) == 0; i++) {
        const char *each = maps->paths[i];
        if (is_spelt(each, name, separator) && (!like || resembles(importer, each, like)))
            count += fb_path_resolve("/", each, path);
    }
    return count;
}

/* Tries the name with every separator read as `/`. This finds the maps that the list lacks: a
 * host's own, and files that are too broken to be recognised as maps. */
static bool has_plain_reading(const struct importer *importer, const char *name, char separator,
                              char path[FB_MAX_PATH])
{
    char plain[FB_MAX_PATH];
    if (strlen(name) >= sizeof plain)
        return false;
    stpcpy(plain, name);
    for (char *each = plain; (each = strchr(each, separator)); each++)
        *each = '/';
    return fb_path_resolve("/", plain, path) && strcmp(plain, path) == 0 &&
           !fb_path_split_private(path, NULL) && fb_folder_has(importer->options->folder, path);
}

size_t fbi_spelling_resolve(struct importer *importer, const char *name, char separator,
                            const struct fb_map *like, char path[FB_MAX_PATH])
{
    size_t count = find_spellings(importer, name, separator, NULL, path);
    if (count == 0)
        return has_plain_reading(importer, name, separator, path);
    return count > 1 && like && find_spellings(importer, name, separator, like, path) == 1 ? 1
                                                                                           : count;
}

/* -------------------------------------------------------------------------------------------------
 * Reading a file. */

bool fbi_contents_fetch(struct importer *importer, const struct saved_file *file,
                        struct fb_buffer *text, struct contents *contents)
{
    *contents = (struct contents){0};
    struct stat status;
    if (stat(file->path, &status) != 0)
        return fb_fail_errno(importer->error, file->path);
    if (fbi_store_files_include(&importer->store_files, &status))
        return fbi_fail_store_file(importer->error, file->path);
    if (!fbi_read_file(file->path, text, FB_MAX_FILE_SIZE, importer->error))
        return false;
    contents->hash = XXH3_64bits(fb_buffer_text(text), text->length);
    contents->age = fb_time_now().wall / 1000 - status.st_mtime;
    return true;
}

static bool keep_text(struct lines *lines, const struct field *field, char **text)
{
    free(*text);
    *text = strndup(field->value.length > 0 ? field->value.text : "", field->value.length);
    return *text || fbi_lines_fail_memory(lines);
}

static bool keep_coordinate(struct lines *lines, const struct field *field, int *coordinate)
{
    int64_t number;
    if (field->value.length == 0 || !fbi_parse_integer(field->value, &number))
        return fbi_lines_fail(lines, lines_number(lines), "`%.*s %.*s` is not a whole number",
                              SPAN_ARGS(field->key), SPAN_ARGS(field->value));
    *coordinate = (int)MAX(-1, MIN(number, FB_MAX_MAP_SIDE));
    return true;
}

static bool read_preamble_line(struct lines *lines, const struct field *field,
                               struct contents *contents)
{
    if (fbi_span_is(field->key, "password"))
        return keep_text(lines, field, &contents->password);
    if (fbi_span_is(field->key, "map"))
        return keep_text(lines, field, &contents->place.map);
    if (fbi_span_is(field->key, "savebed_map"))
        return keep_text(lines, field, &contents->bed.map);
    if (fbi_span_is(field->key, "bed_x"))
        return keep_coordinate(lines, field, &contents->bed.x);
    if (fbi_span_is(field->key, "bed_y"))
        return keep_coordinate(lines, field, &contents->bed.y);
    return !fbi_span_is(field->key, "arch") ||
           fbi_lines_fail(lines, lines_number(lines), "an object begins before `endplst`");
}

/* Reads the lines of a character's file up to `endplst`. Returns their number, or 0 on failure. */
static unsigned read_preamble(const struct read_context *context, struct span text,
                              struct contents *contents)
{
    struct lines *lines = &context->reader->lines;
    fbi_lines_from_text(lines, context->name, text, context->error);
    for (struct field field; fbi_lines_next_field(lines, &field);) {
        if (field_is(&field, "endplst"))
            return lines_number(lines);
        if (!read_preamble_line(lines, &field, contents))
            return 0;
    }
    if (!lines->failed)
        fbi_lines_fail(lines, MAX(lines_number(lines), 1), "the file ends before `endplst`");
    return 0;
}

/* Overwrites the first `count` lines with spaces. Skipping them instead would give later lines the
 * wrong numbers in messages. */
static void blank_lines(struct fb_buffer *text, unsigned count)
{
    for (size_t i = 0; count > 0 && i < text->length; i++) {
        if (text->data[i] == '\n')
            count--;
        else
            text->data[i] = ' ';
    }
}

struct body_filter {
    const struct fb_warning_sink *warnings;
    unsigned body_line;
};

/* Passes on every warning except those about the character's body. Only what the body holds is
 * imported, so the world need not know the body's archetype. */
static void warn_of_belongings(void *context, const struct fb_warning *warning)
{
    const struct body_filter *body = context;
    if (warning->line != body->body_line)
        fb_warn(body->warnings, warning->code, warning->file, warning->line, "%s",
                warning->message);
}

static bool read_character(struct read_context context, struct fb_buffer *text,
                           struct contents *contents)
{
    struct span all = {fb_buffer_text(text), text->length};
    unsigned preamble = read_preamble(&context, all, contents);
    if (preamble == 0)
        return false;
    blank_lines(text, preamble);
    struct body_filter body = {context.warnings, preamble + 1};
    struct fb_warning_sink filter = {warn_of_belongings, &body};
    context.warnings = &filter;
    if (!fbi_read_objects(&context, all, &contents->objects))
        return false;
    if (!contents->objects || contents->objects->below)
        return fb_fail(context.error, FB_MALFORMED, "%s:%u: %s object follows `endplst`",
                       context.name, preamble, contents->objects ? "more than one" : "no");
    contents->place.x = contents->objects->x;
    contents->place.y = contents->objects->y;
    return true;
}

static bool read_map(const struct read_context *context, struct contents *contents)
{
    int file = open(context->name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fb_fail_errno(context->error, context->name);
    contents->map = fbi_read_map(context, "/", file);
    close(file);
    return contents->map != NULL;
}

static bool clear_treasure(const struct origin *origin, struct fb_object *list)
{
    static const struct setting none = {.key = FB_KEY_RANDOMITEMS, .value = {"none", 4}};
    for (struct fb_object *object = list; object; object = object->below) {
        const char *name = fb_object_text(object, FB_KEY_RANDOMITEMS);
        if ((name && strcmp(name, "none") != 0 && !fbi_object_set(origin, object, &none)) ||
            !clear_treasure(origin, object->inventory))
            return false;
    }
    return true;
}

static bool clear_all_treasure(const struct origin *origin, const struct contents *contents)
{
    const struct map *map = contents->map;
    for (int x = 0; map && x < map->public.width; x++)
        for (int y = 0; y < map->public.height; y++)
            if (!clear_treasure(origin, fb_map_top(&map->public, x, y)))
                return false;
    return clear_treasure(origin, contents->objects);
}

bool fbi_contents_parse(struct importer *importer, const struct saved_file *file,
                        struct fb_buffer *text, const struct fb_warning_sink *warnings,
                        struct contents *contents)
{
    struct read_context context = fbi_offline_context(&importer->offline, file->path);
    context.warnings = warnings;
    struct span all = {fb_buffer_text(text), text->length};
    bool ok;
    if (file->type == SAVED_CHARACTER)
        ok = read_character(context, text, contents);
    else if (file->type == SAVED_UNIQUE_ITEMS)
        ok = fbi_read_objects(&context, all, &contents->objects);
    else
        ok = read_map(&context, contents);
    return ok && (clear_all_treasure(&context.origin, contents) || fb_fail_memory(context.error));
}

void fbi_contents_free(struct importer *importer, struct contents *contents)
{
    fbi_map_free(contents->map);
    fbi_objects_free(&importer->offline.heaps, contents->objects);
    free(contents->password);
    free(contents->place.map);
    free(contents->bed.map);
}
