#include "common/dungeon/generate.h"

#include "common/dungeon/populate.h"
#include "common/dungeon/structure.h"
#include "common/format/read_header.h"

#include <inttypes.h>

static bool start_map(struct level_draft *draft, const char *path,
                      const struct read_context *context)
{
    const struct parameters *parameters = draft->parameters;
    const struct layout *layout = &draft->layout;
    struct fb_buffer header = {0};
    fb_buffer_printf(&header,
                     "arch map\nname %s, level %" PRId64 "\nwidth %d\nheight %d\n"
                     "enter_x %d\nenter_y %d\ndifficulty %d\n",
                     parameters->name[0] ? parameters->name : "Dungeon", parameters->level,
                     layout->grid.width, layout->grid.height, layout->way_back.x,
                     layout->way_back.y, fbi_parameters_difficulty(parameters));
    if (parameters->darkness)
        fb_buffer_printf(&header, "darkness %" PRId64 "\n", parameters->darkness);
    fb_buffer_puts(&header, "end\n");
    bool ok = header.failed
                  ? fb_fail_memory(context->error)
                  : fbi_read_header_text(context, path, (struct span){header.data, header.length},
                                         draft->copier.builder);
    fb_buffer_free(&header);
    return ok;
}

static bool build(struct level_draft *draft, const char *path, const struct read_context *context)
{
    if (!fbi_layout_make(&draft->layout, draft->parameters, draft->seed))
        return fb_fail_memory(context->error);
    if (!start_map(draft, path, context))
        return false;
    fbi_structure_build(draft);
    fbi_populate_level(draft);
    return !draft->copier.failed || fb_fail_memory(context->error);
}

struct map *fbi_dungeon_generate(const char *path, const struct parameters *parameters,
                                 uint64_t seed, const palette palettes[PALETTES],
                                 const struct read_context *context)
{
    struct builder builder;
    struct level_draft draft = {.parameters = parameters,
                                .seed = seed,
                                .archetypes = context->archetypes,
                                .palettes = palettes,
                                .copier = {.builder = &builder}};
    fbi_builder_begin(&builder, &context->origin, context->profile);
    bool ok = build(&draft, path, context);
    fbi_builder_end(&builder);
    fbi_copier_free(&draft.copier);
    fbi_layout_free(&draft.layout);
    if (!ok) {
        fbi_map_free(builder.map);
        return NULL;
    }

    /* An edited style changes the hash only if it moves or replaces something on this level. */
    builder.map->source_hash = draft.copier.hash;
    return builder.map;
}
