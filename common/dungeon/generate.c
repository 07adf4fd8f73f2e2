/* Making one level: its layout is given floors, walls, doors and exits, and then monsters,
 * chests and decor. */
#include "common/dungeon/dungeon.h"

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/format/reader.h"
#include "common/map/builder.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Which objects a palette may hold. */

static bool carries_off(uint8_t type)
{
    return type == FB_TYPE_EXIT || type == FB_TYPE_TELEPORTER || type == FB_TYPE_SHOP_MAT ||
           type == FB_TYPE_MOVER || type == FB_TYPE_PIT || type == FB_TYPE_TRAPDOOR;
}

static bool holds_unique(const struct fb_object *object)
{
    const struct fb_object *each = object;
    while (each && !fb_object_is(each, FB_TRAIT_UNIQUE))
        each = fb_object_walk(object, each);
    return each != NULL;
}

bool fbi_palette_suits(enum palette_use use, const struct fb_object *object)
{
    const struct fb_traits *traits = fb_object_traits(object);
    bool is_alive = fb_object_is(object, FB_TRAIT_ALIVE);
    bool is_single = !fb_object_is(object, FB_TRAIT_HAS_PARTS);
    bool is_passable = !is_alive && !(traits->move_block & FB_MOVE_WALK);
    if (fb_object_is(object, FB_TRAIT_PLACEHOLDER) || holds_unique(object))
        return false;
    if (use == PALETTE_WAY_BACK || use == PALETTE_WAY_ON)
        return is_single && is_passable;
    if (carries_off(traits->type))
        return false;

    switch (use) {
    case PALETTE_FLOOR:
        return is_single && is_passable && !(traits->move_allow & FB_MOVE_WALK);
    case PALETTE_WALL:
        return is_single && !is_alive;
    case PALETTE_DOOR_IN_ROW:
    case PALETTE_DOOR_IN_COLUMN:
        return is_single && (is_passable || traits->type == FB_TYPE_DOOR);
    default:
        return true;
    }
}

bool fbi_palette_can_stand_in(enum palette_use use, const struct fb_object *object)
{
    const struct fb_traits *traits = fb_object_traits(object);
    if (!fbi_palette_suits(use, object) || fb_object_is(object, FB_TRAIT_INVISIBLE))
        return false;
    if (use == PALETTE_FLOOR)
        return traits->type == 0 && fb_object_is(object, FB_TRAIT_FLOOR);
    if (use == PALETTE_WALL)
        return traits->type == 0 && traits->move_block & FB_MOVE_WALK &&
               fb_object_is(object, FB_TRAIT_BLOCKS_VIEW);
    return traits->type == FB_TYPE_EXIT && !traits->move_on;
}

/* -------------------------------------------------------------------------------------------------
 * The copier, which puts copies of picks on the map that a builder is making. Running out of memory
 * sets `failed`, and later calls then do nothing. */

struct kind_copy {
    const struct fb_kind *original, *copy;
};

/* Start from {.builder = ...}. The picks must outlive it. */
struct copier {
    struct builder *builder;
    uint64_t hash; /* Of the archetype and the square of everything that was put. */
    bool failed;

    /* The kinds that were copied without edits, so that later copies can share them. */
    ARRAY(struct kind_copy) kinds;
};

/* An attribute that a copy gets in place of its pick's. `name` is only for FB_KEY_CUSTOM. */
struct edit {
    enum fb_key key;
    const char *value, *name;
};

static struct span span_of(const char *text)
{
    return (struct span){text, text ? strlen(text) : 0};
}

static bool is_replaced(enum fb_key key, const struct edit *edits, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (edits[i].key == key && key != FB_KEY_CUSTOM)
            return true;
    return false;
}

static const struct fb_kind *make_kind(struct copier *copier, const struct fb_kind *original,
                                       const struct edit *edits, size_t edit_count)
{
    const struct kind *kind = kind_of(original);
    size_t own_count = kind_own_count(kind), count = 0;
    struct setting *settings = calloc(own_count + edit_count + 1, sizeof *settings);
    if (!settings)
        return NULL;
    for (size_t i = 0; i < own_count; i++)
        if (!is_replaced(kind->attributes[i].key, edits, edit_count))
            settings[count++] = fbi_kind_setting(kind, &kind->attributes[i]);
    for (const struct edit *edit = edits; edit_count-- > 0; edit++) {
        settings[count] = (struct setting){
            .key = edit->key, .name = span_of(edit->name), .value = span_of(edit->value)};
        fbi_setting_parse(&settings[count++]);
    }
    const struct fb_kind *copy =
        fbi_builder_make_kind(copier->builder, original->archetype, settings, count);
    free(settings);
    return copy;
}

static const struct fb_kind *share_kind(struct copier *copier, const struct fb_kind *original)
{
    if (kind_is_plain(original))
        return original;
    for (size_t i = 0; i < copier->kinds.count; i++)
        if (copier->kinds.items[i].original == original)
            return copier->kinds.items[i].copy;
    const struct fb_kind *copy =
        array_make_room(&copier->kinds, 1) ? make_kind(copier, original, NULL, 0) : NULL;
    if (copy)
        array_push(&copier->kinds, (struct kind_copy){original, copy});
    return copy;
}

/* Makes sure that the builder has an object to give. Call it before making that object's kind,
 * because a kind that no object takes is never freed. */
static bool copier_ensure_spare(struct copier *copier)
{
    copier->failed = copier->failed || !builder_ensure_spare(copier->builder);
    return !copier->failed;
}

/* Returns a new object of `kind`. A NULL kind means that making it failed, and fails the copier. */
static struct fb_object *copier_take(struct copier *copier, const struct fb_kind *kind)
{
    if (!kind) {
        copier->failed = true;
        return NULL;
    }
    if (!kind_is_plain(kind))
        builder_set_users(kind, kind_of(kind)->users + 1);
    return builder_take(copier->builder, kind, FB_NO_ELEVATION);
}

static void copy_contents(struct copier *copier, struct fb_object *top, struct fb_object *holder)
{
    for (const struct fb_object *item = fb_object_bottom(top); item && copier_ensure_spare(copier);
         item = item->above) {
        struct fb_object *copy = copier_take(copier, share_kind(copier, item->kind));
        if (copy) {
            object_hold(holder, copy);
            copy_contents(copier, item->inventory, copy);
        }
    }
}

static void copier_place(struct copier *copier, struct fb_object *object, struct point at)
{
    builder_place(copier->builder, object, at.x, at.y);
    const char *name = object->kind->archetype->name;
    copier->hash = XXH3_64bits_withSeed(
        name, strlen(name), copier->hash + square_index(copier->builder->map, at.x, at.y));
}

/* Puts a copy of the pick and its contents on top of a square. Returns NULL on failure. */
static const struct fb_object *copier_put(struct copier *copier, struct pick pick, struct point at,
                                          const struct edit *edits, size_t edit_count)
{
    if (!copier_ensure_spare(copier))
        return NULL;
    struct fb_object *object =
        copier_take(copier, edit_count > 0 ? make_kind(copier, pick.kind, edits, edit_count)
                                           : share_kind(copier, pick.kind));
    if (object) {
        copier_place(copier, object, at);
        copy_contents(copier, pick.contents, object);
    }
    return object;
}

/* Puts an empty object that shares the kind of `like`, which is on this map. Does nothing if `like`
 * is NULL. */
static void copier_repeat(struct copier *copier, const struct fb_object *like, struct point at)
{
    if (like && copier_ensure_spare(copier))
        copier_place(copier, copier_take(copier, like->kind), at);
}

/* -------------------------------------------------------------------------------------------------
 * The floors, walls, doors and exits of a level. */

struct level_draft {
    const struct parameters *parameters;
    uint64_t seed;
    const struct fb_archetypes *archetypes;
    const palette *palettes; /* By enum palette_use. Those of floors and exits are not empty. */
    struct layout layout;
    struct copier copier;
};

/* Picks at random from the palette for `use`, which must not be empty. */
static struct pick draft_pick(const struct level_draft *draft, enum palette_use use,
                              struct dice *dice)
{
    return draft->palettes[use].items[dice_choose(dice, (int)draft->palettes[use].count)];
}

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
        copier_put(&draft->copier, pick, grid_point(grid, i), NULL, 0);
}

/* The variant of `wall` that joins up with the walls beside it, or `wall` itself if there is none.
 * `shape` has a bit set for each side that has a wall. */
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
    return copier_put(&draft->copier, wall, at, solid, is_solid ? 0 : COUNT_OF(solid));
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
            copier_repeat(&draft->copier, first[shape], at);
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
            copier_put(&draft->copier, draft_pick(draft, use, &dice), at, NULL, 0);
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
    copier_put(&draft->copier, pick, at, edits, count);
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

/* -------------------------------------------------------------------------------------------------
 * The monsters, chests and decor of a level.
 *
 * Nothing that blocks is put on the route between the exits, not even a monster, because a host's
 * monsters may neither move nor die. An obstacle that is not a creature is put only where it cuts
 * off no square. */

enum {
    TRIES = 30,        /* Squares that are tried for one thing, before it is given up. */
    SAFE_DISTANCE = 2, /* No monster starts this near to where players arrive. */

    /* Monsters fill at most one open square in 8, and at least one in 100. */
    ROOM_PER_MONSTER_FROM = 8,
    ROOM_PER_MONSTER_TO = 100,
    ROOM_PER_DECOR = 5,
    HEALTH_PER_ROLL = 300, /* The monsters' hit points that earn one more roll of treasure. */
    MOST_CHESTS = 8,
    MOST_ROLLS = 200,
};

enum occupant { NOTHING, SOMETHING, SOLID };

struct population {
    struct level_draft *draft;
    uint8_t *occupants; /* Of enum occupant, by grid_index(). */
    ARRAY(struct point) open;
    int64_t health; /* Of all the monsters. */
};

static bool blocks(const struct fb_archetype *part, struct pick pick)
{
    const struct fb_traits *traits =
        part == pick.kind->archetype ? &pick.kind->traits : &part->kind->traits;
    return traits->flags & FB_TRAIT_ALIVE || traits->move_block & FB_MOVE_WALK;
}

static bool is_creature(struct pick pick)
{
    return pick.kind->traits.flags & (FB_TRAIT_MONSTER | FB_TRAIT_GENERATOR);
}

static struct point square_of(const struct fb_archetype *part, struct pick pick, struct point head)
{
    return part == pick.kind->archetype ? head : (struct point){head.x + part->x, head.y + part->y};
}

/* Whether a player could walk all the way round the open square `at`. */
static bool stands_free(const struct population *population, struct point at)
{
    const struct grid *grid = &population->draft->layout.grid;
    for (int i = 0; i < 9; i++) {
        int index = grid_index(grid, (struct point){at.x + i % 3 - 1, at.y + i / 3 - 1});
        if (grid->cells[index] != CELL_OPEN || population->occupants[index] == SOLID)
            return false;
    }
    return true;
}

static bool fits(const struct population *population, struct pick pick, struct point head)
{
    const struct layout *layout = &population->draft->layout;
    for (const struct fb_archetype *part = pick.kind->archetype; part; part = part->next_part) {
        struct point at = square_of(part, pick, head);
        if (!grid_contains(&layout->grid, at))
            return false;
        int index = grid_index(&layout->grid, at);
        if (layout->grid.cells[index] != CELL_OPEN || population->occupants[index] != NOTHING ||
            (blocks(part, pick) && layout->is_on_route[index]))
            return false;
        if (is_creature(pick) ? abs(at.x - layout->way_back.x) <= SAFE_DISTANCE &&
                                    abs(at.y - layout->way_back.y) <= SAFE_DISTANCE
                              : blocks(part, pick) && !stands_free(population, at))
            return false;
    }
    return true;
}

/* Puts a copy of the pick at a random place where it fits. Returns how many squares the copy fills,
 * or 0 if no place was found. */
static int scatter(struct population *population, struct pick pick, struct dice *dice,
                   const struct edit *edit)
{
    for (int i = 0; i < TRIES; i++) {
        struct point head = population->open.items[dice_choose(dice, (int)population->open.count)];
        if (!fits(population, pick, head))
            continue;
        copier_put(&population->draft->copier, pick, head, edit, edit != NULL);
        int filled = 0;
        for (const struct fb_archetype *part = pick.kind->archetype; part; part = part->next_part) {
            int index = grid_index(&population->draft->layout.grid, square_of(part, pick, head));
            population->occupants[index] =
                blocks(part, pick) && !is_creature(pick) ? SOLID : SOMETHING;
            filled++;
        }
        return filled;
    }
    return 0;
}

/* The pick's value for `key`, clamped so that no sum of such values overflows. */
static int64_t amount_of(struct pick pick, enum fb_key key)
{
    return MAX(0, MIN(fb_object_int(&(struct fb_object){.kind = pick.kind}, key), INT32_MAX));
}

/* How much experience a level of this difficulty should offer in monsters, for each square. */
static int64_t experience_per_square(int difficulty)
{
    static const int16_t by_level[] = {0,   0,   2,    4,    8,    16,   32,   64,   125,  250,
                                       500, 900, 1400, 2000, 2600, 3300, 4100, 4900, 5700, 6600};
    enum { LAST = COUNT_OF(by_level) - 1, PER_FURTHER_LEVEL = 900 };
    return difficulty <= LAST ? by_level[difficulty]
                              : by_level[LAST] + (int64_t)(difficulty - LAST) * PER_FURTHER_LEVEL;
}

static void add_monsters(struct population *population)
{
    struct level_draft *draft = population->draft;
    struct dice dice = dice_for(draft->seed, DICE_MONSTERS);
    int64_t experience = experience_per_square(fbi_parameters_difficulty(draft->parameters)) *
                         grid_area(&draft->layout.grid);
    int least = (int)population->open.count / ROOM_PER_MONSTER_TO + 2;
    int most = (int)population->open.count / ROOM_PER_MONSTER_FROM;
    for (int filled = 0, failures = 0;
         filled < most && (filled < least || experience > 0) && failures < TRIES;) {
        struct pick pick = draft_pick(draft, PALETTE_MONSTER, &dice);
        int squares = scatter(population, pick, &dice, NULL);
        failures = squares > 0 ? 0 : failures + 1;
        filled += squares;
        experience -= squares > 0 ? amount_of(pick, FB_KEY_EXP) : 0;
        population->health += squares > 0 ? amount_of(pick, FB_KEY_HP) : 0;
    }
}

/* A chest's `hp` is how many times its treasure list is rolled. */
static void add_chests(struct population *population)
{
    struct level_draft *draft = population->draft;
    struct dice dice = dice_for(draft->seed, DICE_CHESTS);
    int64_t options = draft->parameters->treasure_options;
    int64_t earned =
        population->health / HEALTH_PER_ROLL + fbi_parameters_difficulty(draft->parameters);
    int rolls = dice_between(&dice, 1, (int)MIN(earned, MOST_ROLLS));
    if (options & TREASURE_HALVED)
        rolls = (rolls + 1) / 2;
    if (options & TREASURE_DOUBLED)
        rolls *= 2;

    int chests = options & TREASURE_IN_ONE_PLACE ? 1 : MIN(rolls, MOST_CHESTS);
    for (; chests > 0; chests--) {
        struct pick pick = draft_pick(draft, PALETTE_CHEST, &dice);
        struct short_text share = fbi_short_text("%d", rolls / chests);
        rolls -= rolls / chests;
        uint8_t type = pick.kind->traits.type;
        bool is_rolled = type == FB_TYPE_TREASURE || type == FB_TYPE_CONTAINER;
        scatter(population, pick, &dice,
                is_rolled ? &(struct edit){FB_KEY_HP, share.text, NULL} : NULL);
    }
}

static void add_decor(struct population *population)
{
    struct dice dice = dice_for(population->draft->seed, DICE_DECOR);
    int count = dice_between(&dice, 1, (int)population->open.count / ROOM_PER_DECOR + 1);
    while (count-- > 0) {
        struct pick pick = draft_pick(population->draft, PALETTE_DECOR, &dice);
        scatter(population, pick, &dice, NULL);
    }
}

/* Call this once the walls and exits are in place. A failure is left in the draft's copier. */
static void populate_level(struct level_draft *draft)
{
    const struct grid *grid = &draft->layout.grid;
    struct population population = {.draft = draft,
                                    .occupants = calloc((size_t)grid_area(grid), 1)};
    for (int i = 0; i < grid_area(grid); i++)
        if (grid->cells[i] == CELL_OPEN)
            array_push(&population.open, grid_point(grid, i));

    if (population.occupants && population.open.items && !population.open.failed) {
        /* An exit that acts when it is stepped on cannot be walked across. */
        population.occupants[grid_index(grid, draft->layout.way_back)] = SOLID;
        population.occupants[grid_index(grid, draft->layout.way_on)] = SOLID;
        if (draft->palettes[PALETTE_MONSTER].count > 0)
            add_monsters(&population);
        if (draft->palettes[PALETTE_CHEST].count > 0)
            add_chests(&population);
        if (draft->palettes[PALETTE_DECOR].count > 0)
            add_decor(&population);
    } else {
        draft->copier.failed = true;
    }
    free(population.occupants);
    array_free(&population.open);
}

/* -------------------------------------------------------------------------------------------------
 * The whole level. */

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
    lay_floor(draft);
    if (draft->palettes[PALETTE_WALL].count > 0) {
        raise_walls(draft);
        hang_doors(draft);
    }
    put_exits(draft);
    populate_level(draft);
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
    array_free(&draft.copier.kinds);
    fbi_layout_free(&draft.layout);
    if (!ok) {
        fbi_map_free(builder.map);
        return NULL;
    }

    /* An edited style changes the hash only if it moves or replaces something on this level. */
    builder.map->source_hash = draft.copier.hash;
    return builder.map;
}
