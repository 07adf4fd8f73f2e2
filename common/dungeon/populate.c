#include "common/dungeon/populate.h"

#include "common/base/text.h"

enum {
    TRIES = 30,        /* Squares that are tried for one thing, before it is given up. */
    SAFE_DISTANCE = 2, /* No monster starts this near to where players arrive. */

    /* Open squares for each one that a monster fills, at the most and at the least crowded. */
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

/* Whether one can walk all round an open square. */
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

/* Returns how many squares it fills, which is 0 if no room was found. */
static int scatter(struct population *population, struct pick pick, struct dice *dice,
                   const struct edit *edit)
{
    for (int i = 0; i < TRIES; i++) {
        struct point head = population->open.items[dice_choose(dice, (int)population->open.count)];
        if (!fits(population, pick, head))
            continue;
        fbi_copier_put(&population->draft->copier, pick, head, edit, edit != NULL);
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

/* Clamped so that no sum of these overflows. */
static int64_t amount_of(struct pick pick, enum fb_key key)
{
    return MAX(0, MIN(fb_object_int(&(struct fb_object){.kind = pick.kind}, key), INT32_MAX));
}

/* What the monsters of a map of this difficulty are worth, for each of its squares. */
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

void fbi_populate_level(struct level_draft *draft)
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
