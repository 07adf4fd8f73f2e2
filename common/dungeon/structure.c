#include "common/dungeon/structure.h"

#include <firebreak/dungeon.h>

#include "common/base/text.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { WALL_SHAPES = 1 << SIDES };

static bool is_wall(const struct grid *grid, struct point point)
{
    return grid_contains(grid, point) && grid_get(grid, point) == CELL_WALL;
}

static void lay_floor(struct level_draft *draft)
{
    const struct grid *grid = &draft->layout.grid;
    struct dice dice = dice_for(draft->seed, DICE_FLOOR);
    struct pick pick = draft_pick(draft, PALETTE_FLOOR, &dice);
    for (int i = 0; i < grid_area(grid); i++)
        fbi_copier_put(&draft->copier, pick, grid_point(grid, i), NULL, 0);
}

/* The piece of the wall's family that joins its neighbours. `shape` has a bit for each side. */
static struct pick joined_wall(const struct level_draft *draft, struct pick wall, unsigned shape)
{
    static const char suffixes[WALL_SHAPES][sizeof "_2_2_2"] = {
        "_0",   "_1_3",   "_1_4",   "_2_1_2", "_1_2",   "_2_2_4", "_2_2_1", "_3_1",
        "_1_1", "_2_2_3", "_2_2_2", "_3_3",   "_2_1_1", "_3_4",   "_3_2",   "_4"};
    const char *family = wall.kind->archetype->name;
    char name[MAX_STYLE_NAME];
    snprintf(name, sizeof name, "%.*s%s", (int)strcspn(family, "_"), family, suffixes[shape]);
    const struct fb_archetype *piece = fb_archetype_find(draft->archetypes, name);
    bool suits = piece && fbi_palette_suits(PALETTE_WALL, &(struct fb_object){.kind = piece->kind});
    return (struct pick){suits ? piece->kind : wall.kind, NULL};
}

static const struct fb_object *put_wall(struct level_draft *draft, struct pick wall,
                                        struct point at)
{
    static const struct edit solid[] = {{FB_KEY_MOVE_BLOCK, "all", NULL},
                                        {FB_KEY_MOVE_ALLOW, "0", NULL}};
    bool is_solid = wall.kind->traits.move_block == FB_MOVE_ALL && !wall.kind->traits.move_allow;
    return fbi_copier_put(&draft->copier, wall, at, solid, is_solid ? 0 : COUNT_OF(solid));
}

static void raise_walls(struct level_draft *draft)
{
    const struct grid *grid = &draft->layout.grid;
    struct dice dice = dice_for(draft->seed, DICE_WALLS);
    struct pick wall = draft_pick(draft, PALETTE_WALL, &dice);
    const struct fb_object *first[WALL_SHAPES] = {0};
    for (int i = 0; i < grid_area(grid); i++) {
        struct point at = grid_point(grid, i);
        if (!is_wall(grid, at))
            continue;
        unsigned shape = 0;
        for (int side = 0; side < SIDES; side++)
            shape |= (unsigned)is_wall(grid, point_beside(at, side, 1)) << side;
        if (first[shape])
            fbi_copier_repeat(&draft->copier, first[shape], at);
        else
            first[shape] = put_wall(draft, joined_wall(draft, wall, shape), at);
    }
}

static void hang_doors(struct level_draft *draft)
{
    const struct grid *grid = &draft->layout.grid;
    struct dice dice = dice_for(draft->seed, DICE_DOORS);
    for (int i = 0; i < grid_area(grid); i++) {
        if (grid->cells[i] != CELL_DOOR)
            continue;
        struct point at = grid_point(grid, i);
        enum palette_use use =
            is_wall(grid, point_beside(at, 0, 1)) ? PALETTE_DOOR_IN_ROW : PALETTE_DOOR_IN_COLUMN;
        if (draft->palettes[use].count > 0)
            fbi_copier_put(&draft->copier, draft_pick(draft, use, &dice), at, NULL, 0);
    }
}

/* `extra` is one more line for the exit, unless its value is NULL. */
static void put_exit(struct level_draft *draft, struct pick pick, struct point at, const char *path,
                     struct point target, struct edit extra)
{
    struct short_text x = fbi_short_text("%d", target.x), y = fbi_short_text("%d", target.y);
    struct short_text type = fbi_short_text("%d", FB_TYPE_EXIT);
    struct edit edits[6] = {
        {FB_KEY_SLAYING, path, NULL}, {FB_KEY_HP, x.text, NULL}, {FB_KEY_SP, y.text, NULL}};
    size_t count = 3;
    if (pick.kind->traits.type != FB_TYPE_EXIT)
        edits[count++] = (struct edit){FB_KEY_TYPE, type.text, NULL};
    if (!(pick.kind->traits.flags & FB_TRAIT_NO_PICK))
        edits[count++] = (struct edit){FB_KEY_NO_PICK, "1", NULL};
    if (extra.value)
        edits[count++] = extra;
    fbi_copier_put(&draft->copier, pick, at, edits, count);
}

static void put_way_back(struct level_draft *draft, struct pick pick)
{
    const struct map_square *origin = &draft->parameters->origin;
    const struct map_square *entrance = &draft->parameters->entrance;
    char square[FB_MAX_PATH + 2 * sizeof "-32768"];
    snprintf(square, sizeof square, "%d %d %s", (int16_t)entrance->x, (int16_t)entrance->y,
             entrance->path);
    put_exit(draft, pick, draft->layout.way_back, origin->path,
             (struct point){(int)origin->x, (int)origin->y},
             (struct edit){FB_KEY_CUSTOM, square, FB_DUNGEON_ENTRANCE});
}

static void put_way_to_next_level(struct level_draft *draft, struct pick pick)
{
    struct parameters next = *draft->parameters;
    next.version = 0;
    next.origin = (struct map_square){0};
    next.level++;
    if (next.seed)
        next.seed = next.seed % UINT32_MAX + 1;
    struct fb_buffer message = {0};
    fbi_parameters_write(&next, &message);
    draft->copier.failed |= message.failed;
    put_exit(draft, pick, draft->layout.way_on, FB_DUNGEON_PATH, (struct point){0, 0},
             (struct edit){FB_KEY_MSG, fb_buffer_text(&message), NULL});
    fb_buffer_free(&message);
}

static void put_way_to_final_map(struct level_draft *draft, struct pick pick)
{
    const struct parameters *parameters = draft->parameters;
    const struct fb_archetype *asked = fb_archetype_find(draft->archetypes, parameters->final_exit);
    if (asked && fbi_palette_suits(PALETTE_WAY_ON, &(struct fb_object){.kind = asked->kind}))
        pick = (struct pick){asked->kind, NULL};
    bool returns = strcasecmp(parameters->exit_on_final_map, "no") != 0;
    put_exit(draft, pick, draft->layout.way_on, parameters->final_map, (struct point){-1, -1},
             (struct edit){FB_KEY_CUSTOM, returns ? "1" : NULL, FB_DUNGEON_WAY_BACK});
}

static void put_exits(struct level_draft *draft)
{
    struct dice dice = dice_for(draft->seed, DICE_EXITS);
    struct pick way_back = draft_pick(draft, PALETTE_WAY_BACK, &dice);
    struct pick way_on = draft_pick(draft, PALETTE_WAY_ON, &dice);
    put_way_back(draft, way_back);
    if (!parameters_are_of_last_level(draft->parameters))
        put_way_to_next_level(draft, way_on);
    else if (draft->parameters->final_map[0])
        put_way_to_final_map(draft, way_on);
}

void fbi_structure_build(struct level_draft *draft)
{
    lay_floor(draft);
    if (draft->palettes[PALETTE_WALL].count > 0) {
        raise_walls(draft);
        hang_doors(draft);
    }
    put_exits(draft);
}
