/* edits WORLD [SEED [N]]: plays at random on each map, or each Nth, of a world that has anything
 * unique, as a shared map and as a private copy, and then edits its file. The oracle only compares
 * text.
 *
 *   - After an edit that means nothing, the map must read exactly as before, now and after a reset.
 *   - After a key is added to every object, each square must have the same lines but for that key.
 *   - After the map is shifted, shrunk and put back, with resets between, each thing that was left
 *     where it lasts must be there once, and so must each unique object. */
#include <firebreak/assets.h>
#include <firebreak/backend.h>
#include <firebreak/edit.h>
#include <firebreak/lifetime.h>
#include <firebreak/loader.h>
#include <firebreak/site.h>
#include <firebreak/treasure.h>

#include "common/base/dice.h"
#include "common/base/hash.h"
#include "common/base/util.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOVES = 40 };
#define NEW_KEY "zz_edited 1\n"
#define KEEPSAKE "name keepsake\n"

static struct {
    struct fb_folder *published, *folder;
    struct fb_heap *heap;
    struct fb_world *world;
    struct fb_time now;
    struct dice dice;
    struct fb_error error;
    const char *path; /* The map that is being played. */
    char file[64];
    struct fb_buffer original; /* Its published text. */
} run;

static void must(bool ok)
{
    if (ok)
        return;
    printf("%s: %s\n", run.path ? run.path : "edits", run.error.message);
    exit(EXIT_FAILURE);
}

static int below(int limit)
{
    return (int)dice_below(&run.dice, (uint32_t)limit);
}

static struct fb_loader *open_loader(const struct fb_folder *folder, const char *state,
                                     int64_t reset_before)
{
    struct fb_loader_options options = {
        .folder = folder, .heap = run.heap, .state = state, .reset_before = reset_before};
    struct fb_loader *loader = fb_loader_open(&options, &run.error);
    must(loader);
    if (state)
        fb_loader_roll_treasure(loader);
    return loader;
}

static void settle(void)
{
    for (int i = 0; i < 4; i++) {
        fb_world_settle(run.world);
        fb_world_tick(run.world, run.now);
    }
    fb_world_settle(run.world);
}

static struct fb_map *hold(struct fb_site *site)
{
    fb_site_hold(site);
    fb_world_settle(run.world);
    must(fb_site_map(site) ||
         fb_fail(&run.error, FB_INVALID, "%s", fb_site_describe(site).failure));
    return fb_site_map(site);
}

static void leave(struct fb_site *site, bool resets)
{
    fb_site_release(site);
    if (resets)
        fb_site_reset(site);
    else
        fb_site_swap(site);
    settle();
}

/* Play. It prefers what is unique or lies on a unique floor, and the objects that hold things. */

static bool lasts(const struct fb_map *map, int x, int y)
{
    return fb_site_lifetime(fb_map_site(map)) != FB_LIFETIME_RESETS ||
           fb_map_has_unique_floor(map, x, y);
}

static struct fb_object *choose(struct fb_map *map)
{
    struct fb_object *chosen = NULL;
    int total = 0;
    for (int x = 0; x < map->width; x++) {
        for (int y = 0; y < map->height; y++) {
            bool is_vault = fb_map_has_unique_floor(map, x, y);
            for (struct fb_object *root = fb_map_top(map, x, y); root; root = root->below) {
                for (struct fb_object *each = root; each; each = fb_object_walk(root, each)) {
                    int weight = 1 + 50 * fb_object_is(each, FB_TRAIT_UNIQUE) + 20 * is_vault +
                                 20 * fb_object_is(each, FB_TRAIT_HAS_WEIGHT) +
                                 50 * (fb_object_traits(each)->type == FB_TYPE_CONTAINER);
                    if (!(each->flags & FB_OBJECT_TAIL) && below(total += weight) < weight)
                        chosen = each;
                }
            }
        }
    }
    return chosen;
}

static struct fb_object *keepsake(bool will_last)
{
    const struct fb_archetype *sword = fb_archetype_find(fb_world_archetypes(run.world), "sword");
    struct fb_object *object = sword ? fb_object_create(run.world, sword, 0) : NULL;
    must(object && (!will_last || fb_object_set(run.world, object, FB_KEY_NAME, "keepsake")));
    return object;
}

static void move(struct fb_map *map)
{
    struct fb_object *object = choose(map);
    const struct fb_object *root = fb_object_root(object);
    int x = root->x, y = root->y, action = below(6);
    if (fb_object_traits(object)->type == FB_TYPE_CONTAINER && action < 4) {
        fb_object_roll_treasure(run.world, object);
        fb_object_stow(run.world, keepsake(lasts(map, x, y)), object);
    } else if (action < 2 || fb_object_is(object, FB_TRAIT_FLOOR | FB_TRAIT_HAS_PARTS)) {
        if (!fb_map_obstacle(map, x, y, FB_MOVE_WALK))
            fb_object_drop(run.world, keepsake(lasts(map, x, y)), map, x, y);
    } else if (action == 2) {
        fb_object_set(run.world, object, FB_KEY_VALUE, "77");
    } else if (action == 3 && !object->inventory && !(object->flags & FB_OBJECT_PLACED)) {
        x = below(map->width);
        y = below(map->height);
        if (!fb_map_obstacle(map, x, y, FB_MOVE_WALK))
            fb_object_put(run.world, object, map, x, y);
    } else {
        fb_object_destroy(run.world, object);
    }
}

/* Edits. Each is made from the published text, in which a text block is the only run of lines. */

enum edit { REVERT, COMMENT, CRLF, REORDER, ADD_KEY, SHIFT, SHRINK };

/* The length of the line at `text`, or of the whole text block that begins there. */
static size_t unit_length(const char *text)
{
    bool is_lore = strncmp(text, "lore\n", 5) == 0,
         is_map_lore = strncmp(text, "maplore\n", 8) == 0;
    const char *closing = is_lore ? "\nendlore\n" : is_map_lore ? "\nendmaplore\n" : "\nendmsg\n";
    if (is_lore || is_map_lore || strncmp(text, "msg\n", 4) == 0)
        return (size_t)(strstr(text, closing) - text) + strlen(closing);
    return strcspn(text, "\n") + 1;
}

static bool begins(const char *text, const char *word)
{
    return strncmp(text, word, strlen(word)) == 0;
}

/* Moves an object's first key behind its others, unless their order could matter. */
static const char *write_keys_rotated(struct fb_buffer *out, const char *text)
{
    const char *end = text;
    bool order_matters = false;
    for (; !begins(end, "arch ") && !begins(end, "end\n"); end += unit_length(end))
        order_matters |= begins(end, "artifact ") ||
                         (end != text && strncmp(end, text, strcspn(text, " \n") + 1) == 0);
    size_t first = end == text || order_matters ? 0 : unit_length(text);
    fb_buffer_append(out, text + first, (size_t)(end - text) - first);
    fb_buffer_append(out, text, first);
    return end;
}

static void write_edited(struct fb_buffer *out, enum edit edit, int width)
{
    const char *text = run.original.data, *body = strstr(text, "\nend\n") + strlen("\nend\n");
    size_t start = 0;
    int depth = 0, x = 0;
    while (*text) {
        const char *unit = text;
        text += unit_length(unit);
        bool opens = begins(unit, "arch "), closes = begins(unit, "end\n");
        if (opens && depth++ == 0) {
            start = out->length;
            x = 0;
        }
        if (depth == 1 && begins(unit, "x "))
            x = (int)strtol(unit + 2, NULL, 10);
        if (closes && --depth == 0 && edit == SHIFT && unit < body)
            fb_buffer_printf(out, "width %d\n", width + 1);
        else if (closes && depth == 0 && edit == SHRINK && unit < body)
            fb_buffer_printf(out, "width %d\n", MAX(1, width / 2));
        else if (closes && depth == 0 && edit == SHIFT)
            fb_buffer_printf(out, "x %d\n", x + 1);
        fb_buffer_append(out, unit, (size_t)(text - unit));
        if (closes && depth == 0 && edit == SHRINK && x >= MAX(1, width / 2))
            fb_buffer_truncate(out, start);
        if (opens && unit >= body && edit == ADD_KEY)
            fb_buffer_puts(out, NEW_KEY);
        if (opens && unit >= body && edit == REORDER)
            text = write_keys_rotated(out, text);
    }
    fb_buffer_puts(out, edit == COMMENT ? "# A comment.\n\n" : "");
}

static void edit_file(enum edit edit, int width)
{
    struct fb_buffer text = {0};
    write_edited(&text, edit, width);
    FILE *file = fopen(run.file, "w");
    must(file || fb_fail_errno(&run.error, run.file));
    for (size_t i = 0; i < text.length; i++) {
        if (edit == CRLF && text.data[i] == '\n')
            putc_unlocked('\r', file);
        putc_unlocked(text.data[i], file);
    }
    fclose(file);
    fb_buffer_free(&text);
}

/* The oracle. */

struct reading {
    uint64_t exact;   /* A hash of the text. */
    uint64_t objects; /* The same, whatever the order of each object's keys. */

    /* The same, whatever the order of each square's lines, and without NEW_KEY or restated values.
     */
    uint64_t squares;
    size_t keepsakes, uniques;
};

static size_t count_uniques(const struct fb_map *map)
{
    size_t count = 0;
    for (int x = 0; x < map->width; x++)
        for (int y = 0; y < map->height; y++)
            for (const struct fb_object *root = fb_map_top(map, x, y); root; root = root->below)
                for (const struct fb_object *each = root; each; each = fb_object_walk(root, each))
                    count += fb_object_is(each, FB_TRAIT_UNIQUE);
    return count;
}

struct restating {
    const char *line;
    bool is_so;
};

static void compare_with_line(void *context, const struct fb_attribute *attribute)
{
    struct restating *restating = context;
    size_t name = strlen(attribute->name), text = strlen(attribute->text);
    const char *line = restating->line;
    if (begins(line, attribute->name) && line[name] == ' ')
        restating->is_so =
            begins(line + name + 1, attribute->text) && line[name + 1 + text] == '\n';
}

/* Whether a line gives the value that its object would have without it. When play has put a twin in
 * an object's place, a merge keeps the twin's values, but not always such lines. */
static bool restates(const char *arch_line, const char *line)
{
    if (line == arch_line || begins(line, "end\n"))
        return false;
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(arch_line + 5, "\n"), arch_line + 5);
    const struct fb_archetype *archetype =
        fb_archetype_find(fb_folder_archetypes(run.folder), name);
    struct restating restating = {line, begins(line + strcspn(line, " \n"), " 0\n")};
    if (archetype)
        fb_archetype_each_attribute(archetype, compare_with_line, &restating);
    return restating.is_so;
}

/* As `cat --state` prints it. */
static struct reading read_stored(const char *path, bool after_reset)
{
    struct fb_loader *loader = open_loader(run.folder, "state", after_reset ? INT64_MAX : 0);
    struct fb_map *map = fb_loader_load(loader, path, &run.error);
    must(map);
    struct fb_buffer text = {0};
    fb_map_write(map, &text);
    struct reading reading = {XXH3_64bits(text.data, text.length), .uniques = count_uniques(map)};
    uint64_t opened = 0, lines = 0, position = 0;
    int depth = 0;
    const char *arch_line = text.data;
    for (const char *unit = text.data; *unit; unit += unit_length(unit)) {
        size_t length = unit_length(unit);
        arch_line = begins(unit, "arch ") ? unit : arch_line;
        opened += unit == arch_line;
        depth += begins(unit, "arch ") - begins(unit, "end\n");
        reading.objects += XXH3_64bits_withSeed(unit, length, opened);
        reading.keepsakes += begins(unit, KEEPSAKE);
        if (begins(unit, "x ") || begins(unit, "y "))
            position += depth == 1 ? XXH3_64bits(unit, length) : 0;
        else if (!begins(unit, NEW_KEY) && !restates(arch_line, unit))
            lines += XXH3_64bits_withSeed(unit, length, (uint64_t)depth);
        if (depth == 0) {
            reading.squares += XXH3_64bits_withSeed(&lines, sizeof lines, position);
            lines = position = 0;
        }
    }
    fb_buffer_free(&text);
    fb_map_free(map);
    fb_loader_close(loader);
    return reading;
}

static void expect_same(const char *path, enum edit edit, const struct reading before[2])
{
    for (int after_reset = 0; after_reset < 2; after_reset++) {
        struct reading now = read_stored(path, after_reset), was = before[after_reset];
        must((edit == ADD_KEY   ? now.squares == was.squares && now.exact != was.exact
              : edit == REORDER ? now.objects == was.objects
                                : now.exact == was.exact) ||
             fb_fail(&run.error, FB_INVALID, "edit %d changes %s%s", edit, path,
                     after_reset ? " after a reset" : ""));
    }
}

static void try_map(const char *path)
{
    edit_file(REVERT, 0);
    struct fb_site *site = fb_world_site(run.world, NULL, path);
    must(site);
    int width = 0;
    for (int round = 0; round < 2; round++) {
        struct fb_map *map = hold(site);
        width = map->width;
        for (int i = 0; i < MOVES; i++)
            move(map);
        leave(site, round == 0);
    }

    /* Each merge is read once before the world has saved it, and once after. */
    hold(site);
    leave(site, false);
    const struct reading before[] = {read_stored(path, false), read_stored(path, true)};
    for (enum edit edit = COMMENT; edit <= ADD_KEY; edit++) {
        edit_file(edit, width);
        expect_same(path, edit, before);
        hold(site);
        leave(site, false);
        expect_same(path, edit, before);
    }

    static const enum edit upheavals[] = {SHIFT, SHRINK, REVERT};
    for (size_t i = 0; i < COUNT_OF(upheavals); i++) {
        edit_file(upheavals[i], width);
        hold(site);
        leave(site, true);
    }
    struct reading now = read_stored(path, false);
    must((now.keepsakes == before[1].keepsakes && now.uniques == before[1].uniques) ||
         fb_fail(&run.error, FB_INVALID,
                 "%s had %zu keepsakes and %zu uniques, and has %zu and %zu", path,
                 before[1].keepsakes, before[1].uniques, now.keepsakes, now.uniques));
}

/* Each map is copied to a path of its own, so that it has no neighbours. */
static bool try_if_unique(struct fb_loader *loader, size_t number)
{
    struct fb_map *map = fb_loader_load(loader, run.path, &run.error);
    must(map);
    fb_buffer_truncate(&run.original, 0);
    fb_map_write(map, &run.original);
    bool has_unique = count_uniques(map) > 0 || strstr(run.original.data, "\nunique 1\n");
    fb_map_free(map);
    if (!has_unique)
        return false;
    char private[64];
    snprintf(run.file, sizeof run.file, "maps/%zu", number);
    snprintf(private, sizeof private, "/~Ada/%zu", number);
    try_map(strchr(run.file, '/'));
    try_map(private);
    return true;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
                        struct FTW *walk UNUSED)
{
    return remove(path);
}

int main(int argc, char **argv)
{
    char world[PATH_MAX], scratch[PATH_MAX];
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/firebreak-XXXXXX", temporary ? temporary : "/tmp");
    run.error = (struct fb_error){.message = "usage: edits WORLD [SEED [N]]"};
    must(argc > 1 && realpath(argv[1], world) && mkdtemp(scratch) && chdir(scratch) == 0 &&
         mkdir("maps", 0700) == 0);
    run.dice = dice_for(argc > 2 ? strtoull(argv[2], NULL, 10) : 1, 0);
    run.now = fb_time_now();

    struct fb_world_options options = {.state = "state",
                                       .backend = fb_backend_at(0),
                                       .heap = fb_heap_defaults(),
                                       .policy = fb_policy_defaults()};
    struct fb_map_list maps;
    must((run.published = fb_folder_open(world, NULL, &run.error)) &&
         fb_folder_list(run.published, &maps, &run.error) &&
         (options.folder = run.folder = fb_folder_open_with_archetypes(
              "maps", fb_folder_archetypes_path(run.published), NULL, NULL, &run.error)) &&
         fb_folder_read_treasures(run.folder, NULL, &run.error) &&
         (run.heap = fb_heap_create(options.backend, &options.heap, &run.error)) &&
         (run.world = fb_world_open(&options, run.now, &run.error)));

    struct fb_loader *loader = open_loader(run.published, NULL, 0);
    size_t tried = 0;
    size_t stride = argc > 3 ? strtoul(argv[3], NULL, 10) : 1;
    for (size_t i = 0; i < maps.count; i += MAX(stride, 1)) {
        run.path = maps.paths[i];
        tried += try_if_unique(loader, i);
    }
    run.path = NULL;
    must(fb_world_close(run.world, &run.error) &&
         (tried > 0 || fb_fail(&run.error, FB_NOT_FOUND, "no map has anything unique")));
    printf("%zu maps keep what was played on them through each edit\n", tried);

    fb_loader_close(loader);
    fb_heap_destroy(run.heap);
    fb_folder_close(run.folder);
    fb_folder_close(run.published);
    fb_map_list_free(&maps);
    fb_buffer_free(&run.original);
    nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return EXIT_SUCCESS;
}
