#include "common/source/dungeon.h"

#include <firebreak/dungeon.h>

#include "common/dungeon/dice.h"
#include "common/dungeon/generate.h"
#include "common/source/folder.h"
#include "common/source/styles.h"

static bool read_parameters(const char *path, const char *text, struct parameters *parameters,
                            struct fb_error *error)
{
    struct fb_error cause;
    if (!fbi_parameters_read(text, parameters, &cause))
        return fb_fail(error, FB_INVALID, "%s: %s", path, cause.message);
    if (parameters->version != GENERATOR_VERSION)
        return fb_fail(
            error, FB_INVALID,
            "%s: it needs version %d of the dungeon generator, and this release has only "
            "version %d",
            path, (int)parameters->version, GENERATOR_VERSION);
    return true;
}

struct map *fbi_dungeon_make(const struct file_source *files, const char *path, uint64_t seed,
                             const char *text, const struct read_context *context)
{
    struct parameters parameters;
    if (!read_parameters(path, text, &parameters, context->error))
        return NULL;
    if (parameters.seed)
        seed = (uint64_t)parameters.seed;

    /* The way on passes this choice to the next level, so that stairs keep their direction. */
    struct dice dice = dice_for(seed, DICE_ORIENTATION);
    if (parameters.orientation == LEADS_ANY_WAY)
        parameters.orientation = dice_between(&dice, LEADS_DOWN, LEADS_LEVEL);

    profile_enter(context->profile, FB_PHASE_PARSE);
    struct styles styles;
    struct map *map = fbi_styles_read(&styles, files, &parameters, seed, context)
                          ? fbi_dungeon_generate(path, &parameters, seed, styles.palettes, context)
                          : NULL;
    fbi_styles_free(&styles);
    return map;
}

void fb_dungeon_check(const struct fb_folder *folder, const char *message, const char *path,
                      const struct fb_warning_sink *warnings, const char *file, unsigned line)
{
    const char *text = message ? message : "";
    struct parameters parameters;
    fbi_parameters_check(text, &parameters, warnings, file, line);

    for (enum style_part part = 0; part < STYLE_PARTS; part++) {
        const char *key = fbi_style_key(part);
        if (fbi_style_is_missing(&folder->files, part, parameters.styles[part]))
            fb_warn(warnings, "missing-style", file, line + fbi_parameters_line_of(text, key),
                    "`%s %s`: /styles/%ss has no such style", key, parameters.styles[part], key);
    }

    char final_map[FB_MAX_PATH];
    if (parameters.final_map[0] && !(fb_path_resolve(path, parameters.final_map, final_map) &&
                                     fb_folder_has(folder, final_map)))
        fb_warn(warnings, "missing-final-map", file,
                line + fbi_parameters_line_of(text, "final_map"),
                "`final_map %s`: there is no such map", parameters.final_map);
    if (parameters.final_exit[0] && !fb_archetype_find(folder->archetypes, parameters.final_exit))
        fb_warn(warnings, "bad-dungeon", file,
                line + fbi_parameters_line_of(text, "final_exit_archetype"),
                "`final_exit_archetype %s`: there is no such archetype", parameters.final_exit);
}
