#include "server/cli/names.h"

#include <firebreak/animation.h>
#include <firebreak/assets.h>
#include <firebreak/treasure.h>

#include "common/base/util.h"
#include "server/cli/line_finder.h"
#include "server/net/art/pictures.h"

#include <string.h>

enum name_kind { FACE, ANIMATION, TREASURE, OTHER_ARCH, NAME_KINDS };

static const struct {
    enum fb_key key;
    const char *code, *noun, *effect;
    const char *plural; /* For a world that has none of them. */
} kinds[NAME_KINDS] = {
    [FACE] = {FB_KEY_FACE, "unknown-face", "face", "the server draws its own picture", "pictures"},
    [ANIMATION] = {FB_KEY_ANIMATION, "unknown-animation", "animation", "the object keeps its face",
                   "animations"},
    [TREASURE] = {FB_KEY_RANDOMITEMS, "unknown-treasure", "treasure list", "nothing is rolled",
                  "treasure lists"},
    [OTHER_ARCH] = {FB_KEY_OTHER_ARCH, "unknown-other-arch", "archetype",
                    "`other_arch` makes nothing", "archetypes"},
};

/* If a world has no file of some kind, every use would be a finding, so only the first is. */
enum supply { PRESENT, ABSENT, UNCHECKED };

struct names {
    const struct fb_folder *folder;
    const struct fb_archetypes *archetypes;
    struct fb_animations *animations;
    ARRAY(char *) faces; /* Sorted. */
    enum supply supplies[NAME_KINDS];
    struct findings *findings;
    struct fb_warning_sink warnings;
    struct line_finder finder;
};

static int by_name(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool add_face(void *context, const char *face, struct picture picture UNUSED)
{
    struct names *names = context;
    char *copy = strdup(face);
    if (copy && array_push(&names->faces, copy))
        return true;
    free(copy);
    return false;
}

/* In a world that is meant to be drawn, a face exists if an archetype or an animation has it. */
static bool add_drawn_faces(struct names *names, struct fb_error *error)
{
    bool ok = true;
    for (size_t i = 1; ok && i < fb_archetypes_count(names->archetypes); i++) {
        const struct fb_object plain = {.kind = fb_archetype_at(names->archetypes, i)->kind};
        const char *face = fb_object_text(&plain, FB_KEY_FACE);
        ok = add_face(names, face ? face : plain.kind->archetype->name, (struct picture){0});
    }
    for (const struct fb_animation *each = NULL;
         names->animations && (each = fb_animation_next(names->animations, each));)
        for (size_t i = 0; ok && i < each->count; i++)
            ok = add_face(names, each->frames[i], (struct picture){0});
    return ok || fb_fail_memory(error);
}

static enum supply give_up(const struct names *names, const struct fb_error *error)
{
    findings_fail(names->findings, error);
    return UNCHECKED;
}

static enum supply read_faces(struct names *names)
{
    struct fb_error error;
    if (!picture_files_read(names->folder,
                            &(struct picture_sink){add_face, names, &names->warnings}, &error) ||
        (names->faces.count == 0 && pictures_are_optional(names->archetypes) &&
         !add_drawn_faces(names, &error)))
        return give_up(names, &error);
    array_sort(&names->faces, by_name);
    return names->faces.count > 0 ? PRESENT : ABSENT;
}

static enum supply read_animations(struct names *names)
{
    struct fb_error error;
    names->animations = fb_animations_read(names->folder, &names->warnings, &error);
    if (!names->animations)
        return give_up(names, &error);
    return fb_animation_next(names->animations, NULL) ? PRESENT : ABSENT;
}

static bool note_present(void *supply, const char *name UNUSED, int file UNUSED,
                         struct fb_error *error UNUSED)
{
    *(enum supply *)supply = PRESENT;
    return true;
}

static enum supply read_treasures(struct names *names, struct fb_folder *folder)
{
    struct fb_error error;
    enum supply supply = ABSENT;
    if (!fb_folder_read_treasures(folder, &names->warnings, &error) ||
        !fb_folder_read_assets(folder, FB_ASSET_TREASURES, note_present, &supply, &error))
        return give_up(names, &error);
    return supply;
}

struct names *names_open(struct fb_folder *folder, struct findings *findings)
{
    struct names *names = malloc(sizeof *names);
    if (!names)
        return NULL;
    *names = (struct names){.folder = folder,
                            .archetypes = fb_folder_archetypes(folder),
                            .findings = findings,
                            .warnings = {findings_warn, findings}};
    names->supplies[ANIMATION] = read_animations(names);
    names->supplies[FACE] = read_faces(names);
    names->supplies[TREASURE] = read_treasures(names, folder);
    return names;
}

void names_close(struct names *names)
{
    if (!names)
        return;
    for (size_t i = 0; i < names->faces.count; i++)
        free(names->faces.items[i]);
    array_free(&names->faces);
    fb_animations_free(names->animations);
    line_finder_free(&names->finder);
    free(names);
}

static bool exists(const struct names *names, enum name_kind kind, const char *name)
{
    switch (kind) {
    case FACE:
        return strcmp(name, BLANK_FACE) == 0 ||
               (names->faces.count > 0 &&
                bsearch(&name, names->faces.items, names->faces.count, sizeof name, by_name));
    case ANIMATION:
        return strcasecmp(name, "none") == 0 || fb_animation_find(names->animations, name);
    case TREASURE:
        return strcasecmp(name, "none") == 0 || fb_folder_has_treasure(names->folder, name);
    default:
        return fb_archetype_find(names->archetypes, name) != NULL;
    }
}

/* The name stands after `key`, on a line below `start`. */
static void check_name(struct names *names, enum name_kind kind, const char *key, const char *name,
                       struct fb_file_line start)
{
    if (names->supplies[kind] == UNCHECKED || exists(names, kind, name) ||
        !findings_cover(names->findings, start.file))
        return;
    unsigned line = line_finder_find(&names->finder, start, key, name).line;
    if (names->supplies[kind] == PRESENT) {
        fb_warn(&names->warnings, kinds[kind].code, start.file, line, "unknown %s `%.80s`; %s",
                kinds[kind].noun, name, kinds[kind].effect);
        return;
    }
    fb_warn(&names->warnings, kinds[kind].code, start.file, line,
            "unknown %s `%.80s`; no %s come with %s, so no more such names are reported",
            kinds[kind].noun, name, kinds[kind].plural, fb_folder_archetypes_path(names->folder));
    names->supplies[kind] = UNCHECKED;
}

/* Leaves out the values that come from `inherited`, which may be NULL. */
static void check_keys(struct names *names, const struct fb_kind *own,
                       const struct fb_kind *inherited, struct fb_file_line start)
{
    for (enum name_kind kind = 0; kind < NAME_KINDS; kind++) {
        enum fb_key key = kinds[kind].key;
        const char *name = fb_object_text(&(struct fb_object){.kind = own}, key);
        if (name &&
            !(inherited && name == fb_object_text(&(struct fb_object){.kind = inherited}, key)))
            check_name(names, kind, fb_key_name(key), name, start);
    }
}

void names_check_object(struct names *names, const struct fb_object *object,
                        struct fb_file_line start)
{
    const struct fb_kind *inherited = object->kind->archetype->kind;
    if (object->kind != inherited)
        check_keys(names, object->kind, inherited, start);
}

static void check_inventory_line(struct names *names, const char *key, const char *value,
                                 struct fb_file_line start)
{
    if (strcmp(key, "arch") == 0 && !fb_archetype_find(names->archetypes, value))
        fb_warn(&names->warnings, "unknown-archetype", start.file,
                line_finder_find(&names->finder, start, key, value).line,
                "unknown archetype `%.80s` in an archetype's inventory", value);
    for (enum name_kind kind = 0; kind < NAME_KINDS; kind++)
        if (strcmp(key, fb_key_name(kinds[kind].key)) == 0)
            check_name(names, kind, key, value, start);
}

/* An archetype keeps its inventory as text, in which every line outside a block is `key value`. */
static void check_inventory(struct names *names, const char *inventory, struct fb_file_line start)
{
    char *copy = strdup(inventory);
    bool is_in_block = false;
    for (char *rest = copy; rest;) {
        char *value = strsep(&rest, "\n"), *key = strsep(&value, " ");
        if (is_in_block)
            is_in_block = strcasecmp(key, "endmsg") != 0 && strcasecmp(key, "endlore") != 0;
        else if (value && *value)
            check_inventory_line(names, key, value, start);
        else
            is_in_block = strcasecmp(key, "msg") == 0 || strcasecmp(key, "lore") == 0;
    }
    free(copy);
}

static bool repeats_a_frame(const struct fb_animation *animation, size_t frame)
{
    for (size_t i = 0; i < frame; i++)
        if (strcmp(animation->frames[i], animation->frames[frame]) == 0)
            return true;
    return false;
}

void names_check_assets(struct names *names)
{
    for (size_t i = 1; i < fb_archetypes_count(names->archetypes); i++) {
        const struct fb_archetype *archetype = fb_archetype_at(names->archetypes, i);
        if (fb_archetype_find(names->archetypes, archetype->name) != archetype)
            continue; /* A later definition replaced it. */
        struct fb_file_line start = fb_archetype_origin(names->archetypes, archetype);
        check_keys(names, archetype->kind, NULL, start);
        if (archetype->inventory)
            check_inventory(names, archetype->inventory, start);
    }
    for (const struct fb_animation *each = NULL;
         names->animations && (each = fb_animation_next(names->animations, each));)
        for (size_t i = 0; i < each->count; i++)
            if (!repeats_a_frame(each, i))
                check_name(names, FACE, "", each->frames[i], each->origin);
}
