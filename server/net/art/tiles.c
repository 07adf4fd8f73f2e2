/* Drawing a picture for a face that has none, from its traits, its name and its symbol's colour.
 *
 * Ground and walls get a texture, which fills the square. Anything else gets a figure made of a few
 * shapes, on a clear background. A thing's type and traits give it a role, and words in its name
 * then choose among the drawings for that role. So a pit rat is a creature, and never a pit. */
#include "common/base/util.h"
#include "server/net/art/pictures.h"

#include <ctype.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Colours. */

enum {
    TILE = 32,  /* Pixels to the side of a square. */
    PHASES = 4, /* The frames of an animation that the server draws, numbered from 0. */
};

/* All zeroes is transparent. */
struct rgba {
    uint8_t red, green, blue, alpha;
};

static struct rgba paint_shade(struct rgba colour, int percent)
{
    return (struct rgba){(uint8_t)MIN(colour.red * percent / 100, 255),
                         (uint8_t)MIN(colour.green * percent / 100, 255),
                         (uint8_t)MIN(colour.blue * percent / 100, 255), colour.alpha};
}

static int paint_noise(int x, int y, int range)
{
    uint32_t mixed = (uint32_t)x * 0x9E3779B1U ^ (uint32_t)y * 0x85EBCA77U;
    mixed = (mixed ^ mixed >> 15) * 0xC2B2AE3DU;
    return (int)((mixed >> 16) % (uint32_t)range);
}

/* The colour at `index` of xterm's palette, which ends in a cube of six levels and then a ramp of
 * greys. A terminal's colours are garish over a whole square, so they are drawn a little towards
 * grey. */
static struct rgba colour_of(int index)
{
    enum { CUBE = 16, GREYS = 232 };
    static const int levels[] = {30, 95, 135, 172, 205, 235};
    if (index >= GREYS) {
        uint8_t grey = (uint8_t)(8 + 10 * (index - GREYS));
        return (struct rgba){grey, grey, grey, 255};
    }
    index = MAX(index - CUBE, 0);
    return (struct rgba){(uint8_t)levels[index / 36], (uint8_t)levels[index / 6 % 6],
                         (uint8_t)levels[index % 6], 255};
}

/* -------------------------------------------------------------------------------------------------
 * Figures: trees, creatures, furniture and items, each a few shapes laid one over another. */

enum form { END, BOX, OVAL, CONE, STROKE };
enum ink { OWN, DIM, WOOD, LEAF, STONE, SKIN, DARK, PALE, FLAME, CLEAR };

/* A stroke runs between the two points, and any other form fills the box between them. */
struct shape {
    uint8_t form, ink;
    uint8_t left, top, right, bottom;
};

/* Returns how brightly the shape is lit at a point, in percent, or 0 if the point is outside it.
 * The light comes from the north-west. */
static int light_on(const struct shape *shape, double x, double y)
{
    double width = shape->right - shape->left, height = shape->bottom - shape->top;
    x -= shape->left;
    y -= shape->top;
    if (shape->form == STROKE) {
        double along = (x * width + y * height) / (width * width + height * height);
        along = MAX(0, MIN(along, 1));
        x -= along * width;
        y -= along * height;
        return x * x + y * y < 2 ? 100 : 0;
    }

    double across = 2 * x / width - 1, down = 2 * y / height - 1;
    bool inside = shape->form == OVAL   ? across * across + down * down <= 1
                  : shape->form == CONE ? down <= 1 && 2 * fabs(across) <= down + 1
                                        : fabs(across) <= 1 && fabs(down) <= 1;
    return inside ? (int)(98 - (across + down) * (shape->form == BOX ? 7 : 17)) : 0;
}

/* A flame or a jet of water leans and stretches from phase to phase. Those are the cones and ovals
 * in the two brightest inks. */
static struct shape in_phase(struct shape shape, int phase)
{
    static const int8_t lean[PHASES] = {0, 1, 0, -1}, stretch[PHASES] = {0, 2, 3, 1};
    if ((shape.ink == FLAME || shape.ink == PALE) && (shape.form == CONE || shape.form == OVAL)) {
        shape.left = (uint8_t)(shape.left + lean[phase]);
        shape.right = (uint8_t)(shape.right + lean[phase]);
        shape.top = (uint8_t)MAX(0, shape.top - stretch[phase]);
    }
    return shape;
}

static struct rgba figure_paint(const struct shape *figure, struct rgba colour, double x, double y,
                                int phase)
{
    const struct rgba inks[] = {
        [OWN] = colour,
        [DIM] = paint_shade(colour, 70),
        [WOOD] = {112, 76, 44, 255},
        [LEAF] = {84, 156, 64, 255},
        [STONE] = {150, 148, 144, 255},
        [SKIN] = {236, 190, 150, 255},
        [DARK] = {26, 22, 24, 255},
        [PALE] = {250, 248, 232, 255},
        [FLAME] = {250, 204, 70, 255},
        [CLEAR] = {0},
    };
    struct rgba point = {0};
    for (const struct shape *shape = figure; shape->form != END; shape++) {
        struct shape moved = in_phase(*shape, phase);
        int light = light_on(&moved, x, y);
        if (light)
            point = paint_shade(inks[shape->ink], light + paint_noise((int)x, (int)y, 7));
    }
    return point;
}

/* -------------------------------------------------------------------------------------------------
 * Textures: ground, water, walls and roofs. Ground is kept dim, so that what stands on it shows. */

/* A texture fills its square and joins up with its neighbours. */
typedef struct rgba texture(struct rgba colour, int x, int y);

enum { WAVE_LENGTH = 8 };

static const struct rgba TURF = {92, 150, 72, 255};

static struct rgba grain(struct rgba colour, int percent, int x, int y)
{
    return paint_shade(colour, percent - 4 + paint_noise(x, y, 5) + paint_noise(x / 2, y / 2, 5));
}

static struct rgba earth(struct rgba colour, int x, int y)
{
    return grain(colour, paint_noise(x / 2 + 9, y, 30) == 0 ? 62 : 76, x, y);
}

static struct rgba gravel(struct rgba colour, int x, int y)
{
    return grain(colour, 58 + paint_noise((x + y / 2 % 2) / 2, y / 2, 22), x, y);
}

static struct rgba weave(struct rgba colour, int x, int y)
{
    return grain(colour, (abs(x % 16 - 8) + abs(y % 16 - 8)) % 6 < 2 ? 84 : 62, x, y);
}

static struct rgba grass(struct rgba colour, int x, int y)
{
    bool is_blade = paint_noise(x, (y + x % 3) / 3, 14) == 0;
    struct rgba blend = {(uint8_t)((colour.red + 2 * TURF.red) / 3),
                         (uint8_t)((colour.green + 2 * TURF.green) / 3),
                         (uint8_t)((colour.blue + 2 * TURF.blue) / 3), 255};
    return grain(blend, is_blade ? 98 : 80, x, y);
}

static struct rgba tufts(struct rgba colour, int x, int y)
{
    int stalk = paint_noise(x, (y + x * 3) % TILE / 8, 9);
    return paint_shade(grass(colour, x, y), stalk == 0 ? 124 : stalk == 1 ? 80 : 100);
}

static struct rgba flowers(struct rgba colour, int x, int y)
{
    bool is_petal = paint_noise(x / 2 + 3, y / 2, 16) == 0;
    return is_petal ? colour : grass(TURF, x, y);
}

static struct rgba crops(struct rgba colour, int x, int y)
{
    static const struct rgba soil = {140, 108, 72, 255};
    return y % 8 < 3 + paint_noise(x, y / 8, 4) ? grain(colour, 72 + x % 2 * 14, x, y)
                                                : earth(soil, x, y);
}

static struct rgba water(struct rgba colour, int x, int y)
{
    static const int swell[] = {0, 0, 1, 1, 2, 2, 1, 1};
    struct rgba deep = {(uint8_t)(colour.red / 3 + 25), (uint8_t)(colour.green / 2 + 50),
                        (uint8_t)(colour.blue / 3 + 110), 255};
    bool is_crest = (y + swell[x % 8]) % WAVE_LENGTH == 3 && paint_noise(x / 8, 1, 3) != x / 4 % 3;
    return grain(deep, is_crest ? 128 : 94, x / 3, y % WAVE_LENGTH);
}

static struct rgba lilies(struct rgba colour, int x, int y)
{
    int across = (x + y / 16 * 8) % 16 - 8, down = y % 16 - 8;
    return across * across + 2 * down * down < 28 ? grain(colour, 100, x, y) : water(colour, x, y);
}

static struct rgba lava(struct rgba colour, int x, int y)
{
    return grain(colour, 60 + paint_noise((x + y) % TILE / 4, y / 2, 60), x, y);
}

/* Rows of blocks, each lit from above and a little unlike the next. */
static struct rgba blocks(struct rgba colour, int x, int y, int width, int height, int joint)
{
    int row = y / height, along = (x + row % 2 * width / 2) % TILE;
    if (y % height == height - 1 || along % width == 0)
        return paint_shade(colour, joint);
    return grain(colour, 84 + paint_noise(along / width, row, 12) + (y % height == 0) * 12, x, y);
}

static struct rgba paving(struct rgba colour, int x, int y)
{
    return blocks(paint_shade(colour, 72), x, y, 8, 8, 72);
}

static struct rgba boards(struct rgba colour, int x, int y)
{
    return blocks(paint_shade(colour, 82), x, y, TILE, 8, 62);
}

/* A square does not know which way its track runs, so the rails run both ways. */
static struct rgba rails(struct rgba colour, int x, int y)
{
    bool is_rail = x % 16 / 2 == 4 || y % 16 / 2 == 4;
    return is_rail ? grain(colour, 130, x, y) : earth(colour, x, y);
}

static struct rgba masonry(struct rgba colour, int x, int y)
{
    return blocks(colour, x, y, 16, 8, 38);
}

/* Plaster in a dark frame, because planks would look like the floor beside them. */
static struct rgba timbering(struct rgba colour, int x, int y)
{
    static const struct rgba plaster = {236, 222, 190, 255};
    bool is_beam = (x + 2) % TILE < 4 || (y + 2) % TILE < 4 || abs(x - y) < 3;
    return is_beam ? grain(colour, 42, x, y) : grain(plaster, 90, x, y);
}

static struct rgba shelves(struct rgba colour, int x, int y)
{
    static const struct rgba spines[] = {
        {170, 60, 50, 255}, {60, 110, 160, 255}, {200, 170, 80, 255}, {70, 130, 80, 255}};
    int book = (x - 2) / 4, shelf = y / 16;
    if ((x + 2) % TILE < 4 || y % 16 > 12)
        return grain(colour, 60, x, y);
    if (y % 16 < 1 + paint_noise(book, shelf, 4))
        return paint_shade(colour, 15);
    return paint_shade(spines[(book + shelf * 2) % 4], x % 4 == 1 ? 55 : 100);
}

static struct rgba roof(struct rgba colour, int x, int y)
{
    return paint_shade(blocks(colour, x, y, 8, 8, 55), 98 - y % 8 * 4);
}

static struct rgba window(struct rgba colour, int x, int y)
{
    static const struct rgba plaster = {235, 235, 235, 255}, frame = {80, 56, 36, 255};
    int across = abs(2 * x - 31) / 2, down = abs(2 * y - 29) / 2;
    if (across > 9 || down > 9)
        return masonry(plaster, x, y);
    return across > 7 || down > 7 || !across || !down ? frame : paint_shade(colour, 130 - x - y);
}

static struct rgba rock(struct rgba colour, int x, int y)
{
    int facet = paint_noise((x + y / 2) % TILE / 8, (y + x / 4) % TILE / 8, 40);
    return grain(colour, 32 + facet, x, y);
}

static struct rgba peak(struct rgba colour, int x, int y)
{
    if (abs(2 * x - 31) > y + 1)
        return rock(paint_shade(colour, 75), x, y);
    return grain(colour, (x + paint_noise(0, y / 2, 3) < 17 ? 112 : 72) - y, x, y);
}

static struct rgba foliage(struct rgba colour, int x, int y)
{
    return grain(colour, 42 + paint_noise((x + y / 4 * 2) / 4, y / 4, 26) + (3 - y % 4) * 6, x, y);
}

/* How many pixels a texture has flowed down by this phase. Only water flows. */
static int texture_drift(texture *surface, int phase)
{
    return surface == water ? phase * WAVE_LENGTH / PHASES : 0;
}

/* -------------------------------------------------------------------------------------------------
 * Choosing a drawing. */

/* clang-format off */
enum role {
    NO_ROLE,
    PLAYER, PERSON, NEST, BEAST,
    DOOR, LOCKED_DOOR, ENTRANCE, BUILDING, WAY_UP, WAY_DOWN, TELEPORTER, MAT,
    GATE, OPEN_GATE, LEVER, BUTTON, OPEN_PIT, SHUT_PIT, SIGN,
    ITEM, FOOD, BOOK, WEAPON, KEY, MONEY, CONTAINER,
    FIXTURE, FLOOR, WATER, CLIFF, WALL,
};

#define FIGURE(...) (const struct shape[]){__VA_ARGS__, {END, OWN, 0, 0, 0, 0}}, NULL
#define TEXTURE(function) NULL, function

/* Each role has exactly one drawing with no words, which is its default. */
static const struct drawing {
    uint8_t roles[2];
    const char *words;
    const struct shape *figure; /* Either this or `surface` is NULL. */
    texture *surface;
} drawings[] = {
    /* Creatures. */
    {{PLAYER}, "", FIGURE({BOX, WOOD, 12, 22, 15, 30}, {BOX, WOOD, 17, 22, 20, 30},
        {CONE, DIM, 5, 4, 27, 26}, {BOX, OWN, 12, 13, 20, 24}, {BOX, WOOD, 12, 19, 20, 21},
        {OVAL, SKIN, 12, 5, 20, 14}, {OVAL, OWN, 12, 1, 20, 8}, {BOX, DIM, 8, 5, 24, 7},
        {BOX, DARK, 14, 8, 15, 10}, {BOX, DARK, 17, 8, 18, 10})},
    {{PERSON}, "", FIGURE({BOX, WOOD, 12, 22, 15, 30}, {BOX, WOOD, 17, 22, 20, 30},
        {OVAL, DIM, 7, 12, 25, 22}, {BOX, OWN, 11, 12, 21, 24}, {BOX, WOOD, 11, 19, 21, 21},
        {OVAL, WOOD, 11, 1, 21, 11}, {OVAL, SKIN, 12, 4, 20, 13}, {BOX, DARK, 14, 7, 15, 9},
        {BOX, DARK, 17, 7, 18, 9})},
    {{NEST}, "", FIGURE({OVAL, DIM, 2, 12, 30, 29}, {OVAL, OWN, 4, 9, 28, 25},
        {OVAL, DARK, 9, 13, 23, 22}, {STROKE, OWN, 2, 13, 9, 17}, {STROKE, DIM, 22, 12, 29, 9},
        {BOX, FLAME, 13, 16, 15, 18}, {BOX, FLAME, 17, 16, 19, 18})},
    {{BEAST}, "", FIGURE({STROKE, DIM, 3, 13, 8, 18}, {BOX, DIM, 8, 21, 11, 28},
        {BOX, DIM, 18, 21, 21, 28}, {OVAL, OWN, 6, 13, 24, 24}, {CONE, DIM, 20, 5, 25, 12},
        {OVAL, OWN, 19, 9, 30, 18}, {BOX, DARK, 25, 12, 27, 14})},
    {{BEAST}, "rat mouse", FIGURE({STROKE, SKIN, 2, 15, 4, 22}, {STROKE, SKIN, 4, 22, 9, 23},
        {BOX, SKIN, 11, 24, 14, 27}, {BOX, SKIN, 19, 24, 22, 27}, {OVAL, OWN, 7, 14, 24, 26},
        {OVAL, OWN, 19, 17, 31, 24}, {OVAL, SKIN, 19, 13, 24, 19}, {BOX, DARK, 25, 19, 27, 21})},
    {{BEAST}, "hare rabbit", FIGURE({OVAL, DIM, 18, 2, 22, 15}, {OVAL, OWN, 22, 3, 26, 15},
        {OVAL, OWN, 7, 15, 23, 28}, {OVAL, OWN, 18, 12, 28, 21}, {OVAL, SKIN, 4, 19, 10, 25},
        {BOX, DARK, 24, 15, 26, 17})},
    {{BEAST}, "sheep", FIGURE({BOX, DARK, 8, 22, 11, 28}, {BOX, DARK, 18, 22, 21, 28},
        {OVAL, OWN, 3, 12, 15, 24}, {OVAL, OWN, 12, 12, 25, 24}, {OVAL, OWN, 7, 8, 21, 21},
        {OVAL, WOOD, 21, 10, 30, 18}, {BOX, DARK, 26, 12, 28, 14})},
    {{BEAST}, "deer goat", FIGURE({STROKE, WOOD, 22, 9, 18, 2}, {STROKE, WOOD, 25, 9, 27, 2},
        {BOX, DIM, 7, 20, 9, 30}, {BOX, DIM, 19, 20, 21, 30}, {OVAL, OWN, 5, 14, 23, 23},
        {BOX, OWN, 19, 11, 24, 18}, {OVAL, OWN, 20, 7, 30, 14}, {BOX, DARK, 25, 9, 27, 11})},
    {{BEAST}, "bat", FIGURE({CONE, DIM, 1, 8, 17, 19}, {CONE, DIM, 15, 8, 31, 19},
        {OVAL, OWN, 12, 10, 20, 23}, {BOX, FLAME, 14, 13, 15, 15}, {BOX, FLAME, 17, 13, 18, 15})},
    {{BEAST}, "hen heron bird chicken", FIGURE({BOX, FLAME, 14, 22, 16, 29},
        {OVAL, OWN, 6, 13, 22, 24}, {BOX, FLAME, 23, 9, 28, 11}, {OVAL, OWN, 17, 6, 25, 16},
        {BOX, DARK, 21, 9, 23, 11})},
    {{BEAST}, "spider crab ant scorpion", FIGURE({STROKE, DIM, 4, 9, 28, 26},
        {STROKE, DIM, 4, 26, 28, 9}, {STROKE, DIM, 2, 18, 30, 18}, {OVAL, OWN, 9, 11, 23, 24},
        {BOX, PALE, 13, 19, 15, 21}, {BOX, PALE, 17, 19, 19, 21})},
    {{BEAST}, "newt wyrm dragon", FIGURE({STROKE, DIM, 2, 15, 9, 22}, {CONE, DIM, 9, 8, 19, 19},
        {OVAL, OWN, 6, 16, 24, 26}, {OVAL, OWN, 19, 11, 31, 20}, {BOX, FLAME, 25, 13, 27, 15})},
    {{BEAST}, "frog", FIGURE({OVAL, DIM, 6, 20, 14, 27}, {OVAL, DIM, 18, 20, 26, 27},
        {OVAL, OWN, 9, 14, 23, 26}, {OVAL, OWN, 10, 11, 15, 17}, {OVAL, OWN, 17, 11, 22, 17},
        {BOX, DARK, 12, 13, 14, 15}, {BOX, DARK, 18, 13, 20, 15})},

    /* Ways through, in and out. An arrow on stairs and ladders says which way they lead. */
    {{DOOR, ENTRANCE}, "", FIGURE({BOX, STONE, 0, 0, 32, 32}, {OVAL, WOOD, 5, 3, 27, 21},
        {BOX, WOOD, 5, 12, 27, 32}, {BOX, OWN, 5, 12, 27, 14}, {BOX, OWN, 5, 25, 27, 27},
        {OVAL, FLAME, 21, 18, 25, 22})},
    {{LOCKED_DOOR}, "", FIGURE({BOX, STONE, 0, 0, 32, 32}, {OVAL, WOOD, 5, 3, 27, 21},
        {BOX, WOOD, 5, 12, 27, 32}, {OVAL, STONE, 12, 10, 20, 21}, {OVAL, WOOD, 14, 12, 18, 19},
        {BOX, OWN, 10, 16, 22, 26}, {BOX, DARK, 15, 19, 17, 24})},
    {{ENTRANCE}, "doorway", FIGURE({BOX, STONE, 0, 0, 32, 32}, {OVAL, OWN, 3, 1, 29, 23},
        {BOX, OWN, 3, 12, 29, 32}, {OVAL, DARK, 6, 4, 26, 20}, {BOX, DARK, 6, 12, 26, 32})},
    {{ENTRANCE}, "mouth cave", FIGURE({OVAL, STONE, 1, 2, 31, 34}, {OVAL, DARK, 8, 10, 24, 26},
        {BOX, DARK, 8, 18, 24, 32})},
    {{ENTRANCE}, "entrance mine", FIGURE({BOX, DARK, 6, 8, 26, 32}, {BOX, WOOD, 4, 8, 8, 32},
        {BOX, WOOD, 24, 8, 28, 32}, {BOX, OWN, 2, 4, 30, 9})},
    {{BUILDING}, "", FIGURE({BOX, PALE, 4, 15, 28, 31}, {CONE, OWN, 1, 2, 31, 16},
        {BOX, WOOD, 13, 20, 19, 31})},
    {{WAY_UP}, "", FIGURE({BOX, DIM, 13, 6, 30, 29}, {BOX, DIM, 8, 14, 13, 29},
        {BOX, DIM, 3, 22, 8, 29}, {BOX, OWN, 13, 6, 30, 9}, {BOX, OWN, 8, 14, 25, 17},
        {BOX, OWN, 3, 22, 20, 25}, {STROKE, FLAME, 2, 7, 6, 3}, {STROKE, FLAME, 10, 7, 6, 3})},
    {{WAY_UP}, "ladder", FIGURE({BOX, DIM, 12, 6, 24, 8}, {BOX, DIM, 12, 12, 24, 14},
        {BOX, DIM, 12, 18, 24, 20}, {BOX, DIM, 12, 24, 24, 26}, {BOX, OWN, 11, 1, 14, 31},
        {BOX, OWN, 23, 1, 26, 31}, {STROKE, FLAME, 2, 16, 5, 12}, {STROKE, FLAME, 8, 16, 5, 12})},
    {{WAY_DOWN}, "", FIGURE({BOX, STONE, 1, 1, 31, 31}, {BOX, DARK, 3, 3, 29, 29},
        {BOX, OWN, 4, 4, 28, 8}, {BOX, OWN, 7, 10, 25, 13}, {BOX, DIM, 10, 15, 22, 17},
        {STROKE, FLAME, 12, 21, 16, 25}, {STROKE, FLAME, 20, 21, 16, 25})},
    {{WAY_DOWN}, "ladder", FIGURE({OVAL, STONE, 1, 7, 31, 31}, {OVAL, DARK, 3, 9, 29, 29},
        {BOX, DIM, 11, 7, 21, 9}, {BOX, DIM, 11, 13, 21, 15}, {BOX, OWN, 9, 3, 12, 18},
        {BOX, OWN, 20, 3, 23, 18}, {STROKE, FLAME, 12, 21, 16, 25},
        {STROKE, FLAME, 20, 21, 16, 25})},
    {{TELEPORTER}, "", FIGURE({OVAL, OWN, 3, 3, 29, 29}, {OVAL, DARK, 7, 7, 25, 25},
        {OVAL, PALE, 13, 13, 19, 19})},
    {{MAT}, "", FIGURE({BOX, DIM, 3, 7, 29, 26}, {BOX, OWN, 6, 10, 26, 23},
        {BOX, PALE, 10, 15, 22, 18})},

    /* Mechanisms and signs. */
    {{GATE}, "", FIGURE({BOX, DIM, 0, 8, 32, 11}, {BOX, DIM, 0, 22, 32, 25},
        {STROKE, DIM, 4, 23, 28, 10}, {BOX, OWN, 0, 4, 4, 29}, {BOX, OWN, 28, 4, 32, 29})},
    {{GATE}, "moving", FIGURE({BOX, DIM, 0, 11, 12, 14}, {BOX, DIM, 20, 11, 32, 14},
        {BOX, OWN, 4, 6, 8, 28}, {BOX, OWN, 24, 6, 28, 28})},
    {{OPEN_GATE}, "", FIGURE({BOX, OWN, 0, 4, 4, 29}, {BOX, OWN, 28, 4, 32, 29})},
    {{LEVER}, "", FIGURE({STROKE, WOOD, 16, 24, 7, 10}, {OVAL, OWN, 3, 6, 10, 13},
        {BOX, STONE, 9, 23, 23, 28})},
    {{LEVER}, "pulled", FIGURE({STROKE, WOOD, 16, 24, 25, 10}, {OVAL, OWN, 22, 6, 29, 13},
        {BOX, STONE, 9, 23, 23, 28})},
    {{BUTTON}, "", FIGURE({BOX, STONE, 5, 9, 27, 27}, {BOX, DIM, 8, 13, 24, 24},
        {BOX, OWN, 8, 8, 24, 20})},
    {{BUTTON}, "pressed used", FIGURE({BOX, STONE, 5, 9, 27, 27}, {BOX, DIM, 8, 13, 24, 24})},
    {{OPEN_PIT}, "", FIGURE({OVAL, STONE, 2, 5, 30, 28}, {OVAL, DARK, 5, 8, 27, 25})},
    {{SHUT_PIT}, "", FIGURE({OVAL, STONE, 2, 5, 30, 28}, {OVAL, WOOD, 5, 8, 27, 25})},
    {{SIGN}, "", FIGURE({BOX, WOOD, 14, 14, 18, 30}, {BOX, OWN, 5, 5, 27, 18},
        {BOX, WOOD, 8, 9, 24, 10}, {BOX, WOOD, 8, 13, 20, 14})},
    {{SIGN}, "inscription gravestone statue", FIGURE({BOX, OWN, 6, 6, 26, 26},
        {BOX, DIM, 4, 25, 28, 29}, {BOX, DARK, 9, 10, 23, 11}, {BOX, DARK, 9, 14, 23, 15},
        {BOX, DARK, 9, 18, 19, 19})},

    /* What can be carried. */
    {{ITEM}, "", FIGURE({OVAL, OWN, 9, 12, 23, 25}, {OVAL, PALE, 12, 15, 15, 18})},
    {{ITEM}, "garnet gem crystal", FIGURE({CONE, DIM, 9, 9, 23, 24}, {CONE, OWN, 12, 9, 20, 24},
        {BOX, PALE, 15, 14, 17, 17})},
    {{ITEM}, "seashell fossil", FIGURE({OVAL, OWN, 8, 11, 24, 24}, {BOX, DIM, 13, 22, 19, 26},
        {STROKE, DIM, 16, 22, 12, 14}, {STROKE, DIM, 16, 22, 20, 14})},
    {{ITEM}, "medal", FIGURE({STROKE, LEAF, 11, 5, 16, 16}, {STROKE, LEAF, 21, 5, 16, 16},
        {OVAL, DIM, 9, 14, 23, 28}, {OVAL, OWN, 11, 16, 21, 26})},
    {{ITEM}, "rope", FIGURE({STROKE, DIM, 20, 22, 28, 27}, {OVAL, OWN, 6, 9, 26, 25},
        {OVAL, DIM, 8, 11, 24, 23}, {OVAL, OWN, 9, 12, 23, 22}, {OVAL, CLEAR, 12, 15, 20, 19})},
    {{ITEM}, "horseshoe", FIGURE({OVAL, OWN, 8, 8, 24, 26}, {OVAL, CLEAR, 12, 10, 20, 22},
        {BOX, CLEAR, 8, 8, 24, 12})},
    {{ITEM}, "feather", FIGURE({OVAL, OWN, 12, 5, 21, 22}, {BOX, DIM, 16, 9, 17, 28})},
    {{ITEM}, "spyglass", FIGURE({BOX, DIM, 5, 15, 12, 18}, {BOX, OWN, 11, 14, 19, 19},
        {BOX, FLAME, 18, 13, 20, 20}, {BOX, OWN, 20, 13, 28, 20})},
    {{ITEM}, "torch", FIGURE({STROKE, WOOD, 11, 27, 18, 14}, {CONE, OWN, 14, 2, 25, 15},
        {CONE, FLAME, 17, 8, 22, 15})},
    {{FOOD}, "", FIGURE({OVAL, OWN, 9, 12, 23, 26}, {OVAL, LEAF, 15, 8, 22, 13})},
    {{FOOD}, "loaf bread", FIGURE({OVAL, OWN, 5, 13, 27, 25}, {STROKE, DIM, 11, 19, 13, 16},
        {STROKE, DIM, 18, 19, 20, 16})},
    {{FOOD}, "cheese honeycomb", FIGURE({CONE, OWN, 6, 10, 26, 19}, {BOX, DIM, 6, 19, 26, 25},
        {OVAL, WOOD, 10, 20, 13, 23}, {OVAL, WOOD, 19, 21, 22, 24})},
    {{FOOD}, "fish", FIGURE({STROKE, DIM, 9, 18, 5, 14}, {STROKE, DIM, 9, 18, 5, 22},
        {OVAL, OWN, 8, 13, 28, 23}, {BOX, DARK, 23, 16, 25, 18})},
    {{FOOD}, "mushroom", FIGURE({BOX, SKIN, 14, 16, 18, 26}, {OVAL, OWN, 8, 9, 24, 18})},
    {{BOOK}, "", FIGURE({BOX, OWN, 9, 8, 24, 25}, {BOX, DIM, 9, 8, 12, 25},
        {BOX, PALE, 12, 22, 24, 24})},
    {{BOOK, ITEM}, "letter note scroll", FIGURE({BOX, OWN, 7, 11, 25, 24},
        {BOX, DIM, 10, 14, 22, 15}, {BOX, DIM, 10, 17, 22, 18}, {BOX, DIM, 10, 20, 17, 21})},
    {{WEAPON}, "", FIGURE({STROKE, OWN, 11, 21, 26, 6}, {STROKE, WOOD, 6, 26, 11, 21},
        {STROKE, FLAME, 8, 18, 14, 24})},
    {{WEAPON}, "stick staff club", FIGURE({STROKE, OWN, 8, 28, 21, 6},
        {STROKE, OWN, 21, 6, 26, 8})},
    {{WEAPON}, "axe", FIGURE({BOX, WOOD, 13, 5, 16, 29}, {OVAL, OWN, 15, 5, 26, 18},
        {BOX, DIM, 11, 8, 18, 14})},
    {{WEAPON}, "pickaxe", FIGURE({OVAL, OWN, 4, 5, 28, 20}, {OVAL, CLEAR, 3, 9, 29, 23},
        {BOX, WOOD, 15, 7, 18, 29})},
    {{WEAPON}, "hammer", FIGURE({BOX, WOOD, 15, 10, 18, 28}, {BOX, OWN, 9, 6, 24, 14})},
    {{WEAPON}, "rake", FIGURE({BOX, WOOD, 15, 10, 18, 30}, {BOX, OWN, 8, 8, 25, 11},
        {BOX, OWN, 8, 3, 10, 8}, {BOX, OWN, 13, 3, 15, 8}, {BOX, OWN, 18, 3, 20, 8},
        {BOX, OWN, 23, 3, 25, 8})},
    {{KEY}, "", FIGURE({BOX, OWN, 12, 15, 27, 18}, {BOX, OWN, 22, 17, 26, 22},
        {OVAL, OWN, 4, 11, 15, 22}, {OVAL, DARK, 7, 14, 12, 19})},
    {{MONEY}, "", FIGURE({OVAL, DIM, 8, 18, 20, 26}, {OVAL, OWN, 14, 15, 26, 23},
        {OVAL, OWN, 8, 11, 20, 19})},
    {{CONTAINER}, "", FIGURE({BOX, OWN, 5, 9, 27, 27}, {BOX, DIM, 5, 14, 27, 16},
        {BOX, DIM, 5, 24, 27, 27}, {BOX, FLAME, 14, 13, 18, 19})},
    {{CONTAINER}, "sack bag pouch", FIGURE({OVAL, DIM, 12, 6, 21, 13}, {OVAL, OWN, 7, 11, 25, 28})},
    {{CONTAINER}, "basket", FIGURE({OVAL, WOOD, 5, 6, 27, 28}, {OVAL, CLEAR, 7, 8, 25, 26},
        {OVAL, DIM, 4, 13, 28, 29}, {OVAL, OWN, 3, 13, 29, 21}, {OVAL, WOOD, 6, 15, 26, 19})},

    /* Plants, furniture and other fixtures. Some worlds let players carry furniture. */
    {{FIXTURE}, "", FIGURE({OVAL, OWN, 4, 7, 26, 28}, {OVAL, DIM, 17, 18, 29, 29})},
    {{FIXTURE}, "oak beech willow tree trees", FIGURE({BOX, WOOD, 13, 18, 19, 30},
        {OVAL, DIM, 2, 9, 18, 23}, {OVAL, DIM, 14, 9, 30, 23}, {OVAL, OWN, 6, 1, 26, 19})},
    {{FIXTURE}, "apple_tree", FIGURE({BOX, WOOD, 14, 18, 18, 30}, {OVAL, LEAF, 3, 2, 29, 23},
        {OVAL, OWN, 8, 9, 12, 13}, {OVAL, OWN, 18, 6, 22, 10}, {OVAL, OWN, 17, 15, 21, 19})},
    {{FIXTURE}, "gorse bush plants", FIGURE({OVAL, LEAF, 4, 15, 19, 28},
        {OVAL, LEAF, 12, 11, 28, 28}, {OVAL, OWN, 8, 19, 12, 23}, {OVAL, OWN, 17, 14, 21, 18},
        {OVAL, OWN, 20, 21, 24, 25})},
    {{FIXTURE}, "pine", FIGURE({BOX, WOOD, 14, 24, 18, 31}, {CONE, DIM, 3, 8, 29, 26},
        {CONE, OWN, 7, 1, 25, 17})},
    {{FIXTURE}, "birch sapling", FIGURE({BOX, OWN, 15, 14, 18, 30}, {OVAL, LEAF, 8, 2, 25, 20})},
    {{FIXTURE}, "burnt_tree", FIGURE({BOX, DIM, 14, 6, 18, 30}, {STROKE, DIM, 15, 19, 7, 9},
        {STROKE, DIM, 17, 15, 25, 6})},
    {{FIXTURE}, "stump", FIGURE({OVAL, DIM, 7, 21, 25, 28}, {BOX, DIM, 9, 16, 23, 24},
        {OVAL, OWN, 9, 12, 23, 20}, {OVAL, DIM, 14, 15, 18, 17})},
    {{FIXTURE}, "pile", FIGURE({OVAL, WOOD, 2, 16, 16, 29}, {OVAL, WOOD, 16, 16, 30, 29},
        {OVAL, WOOD, 9, 5, 23, 18}, {OVAL, OWN, 5, 19, 13, 26}, {OVAL, OWN, 19, 19, 27, 26},
        {OVAL, OWN, 12, 8, 20, 15})},
    {{FIXTURE}, "fence", FIGURE({BOX, DIM, 0, 11, 32, 14}, {BOX, DIM, 0, 20, 32, 23},
        {BOX, OWN, 6, 6, 10, 28}, {BOX, OWN, 22, 6, 26, 28})},
    {{FIXTURE}, "campfire hearth kiln fireplace brazier", FIGURE({OVAL, STONE, 3, 17, 29, 30},
        {CONE, OWN, 7, 3, 25, 25}, {CONE, FLAME, 12, 12, 20, 25})},
    {{FIXTURE}, "fountain", FIGURE({OVAL, STONE, 1, 3, 31, 30}, {OVAL, OWN, 5, 7, 27, 25},
        {OVAL, STONE, 13, 13, 19, 20}, {OVAL, PALE, 14, 9, 18, 16})},
    {{FIXTURE}, "well", FIGURE({OVAL, STONE, 4, 16, 28, 30}, {OVAL, OWN, 8, 19, 24, 25},
        {BOX, WOOD, 5, 8, 7, 22}, {BOX, WOOD, 25, 8, 27, 22}, {CONE, WOOD, 2, 1, 30, 10})},
    {{FIXTURE}, "tent", FIGURE({CONE, OWN, 2, 3, 30, 28}, {CONE, DARK, 12, 15, 20, 28})},
    {{FIXTURE}, "crystal stalagmite", FIGURE({CONE, DIM, 17, 12, 29, 28},
        {CONE, DIM, 3, 15, 13, 28}, {CONE, OWN, 8, 2, 22, 29})},
    {{FIXTURE}, "haystack", FIGURE({OVAL, OWN, 3, 6, 29, 44}, {BOX, CLEAR, 0, 29, 32, 32},
        {STROKE, DIM, 13, 12, 10, 22}, {STROKE, DIM, 19, 14, 22, 24})},
    {{FIXTURE}, "beehive cairn", FIGURE({OVAL, DIM, 5, 19, 27, 29}, {OVAL, OWN, 7, 12, 25, 22},
        {OVAL, DIM, 11, 6, 21, 14})},
    {{FIXTURE}, "bell", FIGURE({BOX, WOOD, 4, 3, 28, 6}, {OVAL, DIM, 14, 22, 19, 28},
        {OVAL, OWN, 10, 6, 22, 20}, {CONE, OWN, 6, 4, 26, 24})},
    {{FIXTURE}, "wheel millstone", FIGURE({OVAL, DIM, 2, 2, 30, 30}, {OVAL, OWN, 5, 5, 27, 27},
        {BOX, DIM, 15, 4, 17, 28}, {BOX, DIM, 4, 15, 28, 17}, {OVAL, DARK, 13, 13, 19, 19})},
    {{FIXTURE}, "boat wreck", FIGURE({OVAL, OWN, 1, 8, 31, 25}, {OVAL, DIM, 4, 11, 28, 21},
        {BOX, OWN, 14, 10, 18, 22})},
    {{FIXTURE}, "cart", FIGURE({OVAL, WOOD, 7, 5, 25, 16}, {BOX, OWN, 4, 11, 28, 24},
        {OVAL, DARK, 6, 21, 14, 29}, {OVAL, DARK, 18, 21, 26, 29})},
    {{FIXTURE}, "stall", FIGURE({BOX, WOOD, 4, 8, 6, 28}, {BOX, WOOD, 26, 8, 28, 28},
        {BOX, WOOD, 4, 20, 28, 26}, {BOX, OWN, 1, 3, 31, 11}, {BOX, PALE, 7, 3, 13, 11},
        {BOX, PALE, 19, 3, 25, 11})},
    {{FIXTURE}, "anvil", FIGURE({BOX, DIM, 13, 15, 21, 25}, {BOX, DIM, 9, 24, 25, 28},
        {OVAL, OWN, 2, 9, 18, 15}, {BOX, OWN, 10, 9, 29, 17})},
    {{FIXTURE}, "tomb", FIGURE({BOX, DIM, 4, 16, 28, 28}, {BOX, OWN, 3, 8, 29, 19},
        {BOX, STONE, 7, 13, 25, 15}, {BOX, STONE, 11, 10, 13, 18})},
    {{FIXTURE}, "cut_stone", FIGURE({BOX, DIM, 4, 16, 28, 28}, {BOX, OWN, 3, 8, 29, 19})},
    {{FIXTURE}, "pillar pillars standing gravestone", FIGURE({OVAL, OWN, 10, 3, 22, 13},
        {BOX, OWN, 10, 8, 22, 26}, {BOX, DIM, 7, 25, 25, 29})},
    {{FIXTURE}, "prop leg", FIGURE({STROKE, DIM, 16, 15, 7, 5}, {STROKE, DIM, 16, 15, 25, 5},
        {BOX, OWN, 13, 4, 19, 30}, {BOX, OWN, 3, 2, 29, 6})},
    {{FIXTURE, ITEM}, "lamp lantern", FIGURE({BOX, WOOD, 15, 10, 18, 29},
        {OVAL, OWN, 11, 3, 22, 14}, {OVAL, PALE, 14, 6, 19, 11})},
    {{FIXTURE, ITEM}, "rubble ore charcoal", FIGURE({OVAL, OWN, 5, 17, 16, 26},
        {OVAL, DIM, 17, 18, 27, 27}, {OVAL, OWN, 12, 9, 22, 18})},
    {{FIXTURE, ITEM}, "bones", FIGURE({STROKE, OWN, 7, 25, 25, 18}, {STROKE, OWN, 7, 18, 25, 26},
        {OVAL, OWN, 11, 7, 22, 18}, {BOX, DARK, 13, 11, 15, 14}, {BOX, DARK, 18, 11, 20, 14})},
    {{FIXTURE, ITEM}, "table counter", FIGURE({BOX, WOOD, 5, 18, 8, 28},
        {BOX, WOOD, 24, 18, 27, 28}, {BOX, OWN, 2, 8, 30, 19}, {BOX, DIM, 2, 19, 30, 21})},
    {{FIXTURE, ITEM}, "chair", FIGURE({BOX, DIM, 10, 6, 22, 18}, {BOX, WOOD, 10, 21, 12, 28},
        {BOX, WOOD, 20, 21, 22, 28}, {BOX, OWN, 9, 17, 23, 22})},
    {{FIXTURE, ITEM}, "bed", FIGURE({BOX, WOOD, 1, 7, 4, 28}, {BOX, WOOD, 28, 13, 31, 28},
        {BOX, DIM, 4, 13, 28, 24}, {BOX, OWN, 4, 11, 12, 20})},
    {{FIXTURE, ITEM}, "crate", FIGURE({BOX, DIM, 4, 5, 28, 29}, {BOX, OWN, 7, 8, 25, 26},
        {STROKE, DIM, 7, 8, 25, 26}, {STROKE, DIM, 7, 26, 25, 8})},
    {{FIXTURE, CONTAINER}, "barrel butt", FIGURE({OVAL, WOOD, 6, 1, 26, 33},
        {BOX, CLEAR, 0, 0, 32, 7}, {BOX, CLEAR, 0, 29, 32, 32}, {BOX, STONE, 6, 13, 26, 15},
        {BOX, STONE, 7, 22, 25, 24}, {OVAL, OWN, 8, 3, 24, 11})},

    /* Ground that can be walked on. */
    {{FLOOR}, "", TEXTURE(earth)},
    {{FLOOR}, "grass forest meadow trees", TEXTURE(grass)},
    {{FLOOR}, "long_grass dune_grass ferns reeds plants", TEXTURE(tufts)},
    {{FLOOR}, "heather buttercups poppies bluebells fireweed", TEXTURE(flowers)},
    {{FLOOR}, "wheat cabbages furrows lavender straw", TEXTURE(crops)},
    {{FLOOR}, "road scree stones mountains", TEXTURE(gravel)},
    {{FLOOR}, "cobbles street flagstones storeroom shop pan marble", TEXTURE(paving)},
    {{FLOOR}, "bridge boardwalk floorboards boards", TEXTURE(boards)},
    {{FLOOR}, "rails", TEXTURE(rails)},
    {{FLOOR}, "rug", TEXTURE(weave)},

    /* Water, and what fills its square and blocks the way. */
    {{WATER}, "", TEXTURE(water)},
    {{WATER}, "lilies", TEXTURE(lilies)},
    {{WATER}, "lava", TEXTURE(lava)},
    {{CLIFF}, "", TEXTURE(rock)},
    {{WALL}, "", TEXTURE(masonry)},
    {{WALL, CLIFF}, "rock crag vein", TEXTURE(rock)},
    {{WALL, CLIFF}, "mountain peak", TEXTURE(peak)},
    {{WALL, CLIFF}, "thicket hedge treetops", TEXTURE(foliage)},
    {{WALL}, "timber woodwall", TEXTURE(timbering)},
    {{WALL}, "bookshelf", TEXTURE(shelves)},
    {{WALL}, "roof thatch", TEXTURE(roof)},
    {{WALL}, "window", TEXTURE(window)},
};
/* clang-format on */

/* How well the best of `words` fits a name, or 0 if none is in it. The last word of a name says
 * what the thing is, as in `ore_cart`, so a later word fits better. Then a longer one does. */
static size_t name_fit(const char *name, const char *words)
{
    enum { LONGEST_WORD = 32 };
    size_t best = 0;
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        for (size_t at = 0; name[at]; at++)
            if (strncasecmp(name + at, words, length) == 0 &&
                (at == 0 || !isalpha((unsigned char)name[at - 1])) &&
                !isalpha((unsigned char)name[at + length]))
                best = MAX(best, (at + length) * LONGEST_WORD + length);
    }
    return best;
}

/* Returns NULL if the name has no word of any drawing for that role. */
static const struct drawing *drawing_named(enum role role, const char *name)
{
    const struct drawing *best = NULL;
    size_t best_fit = 0;
    for (const struct drawing *each = drawings; each < drawings + COUNT_OF(drawings); each++) {
        size_t fit =
            memchr(each->roles, (int)role, sizeof each->roles) ? name_fit(name, each->words) : 0;
        if (fit > best_fit) {
            best = each;
            best_fit = fit;
        }
    }
    return best;
}

static bool blocks_walking(const struct face *face)
{
    return face->traits.move_block & FB_MOVE_WALK;
}

/* No key says which way an exit leads, so its glyph or its name must. */
static enum role role_of_exit(const struct face *face)
{
    char glyph = face->symbol.glyph[0];
    if (face->width > 1 || face->height > 1)
        return BUILDING;
    if (glyph == '<' || (glyph != '>' && name_fit(face->name, "up")))
        return WAY_UP;
    if (glyph == '>' || name_fit(face->name, "down stair stairs ladder hole"))
        return WAY_DOWN;
    return glyph == '#' ? WALL : ENTRANCE;
}

/* Returns NO_ROLE if the type says nothing of how the thing looks. */
static enum role role_of_type(const struct face *face)
{
    static const uint8_t roles[UINT8_MAX + 1] = {
        [FB_TYPE_DOOR] = DOOR,
        [FB_TYPE_LOCKED_DOOR] = LOCKED_DOOR,
        [FB_TYPE_TELEPORTER] = TELEPORTER,
        [FB_TYPE_SHOP_MAT] = MAT,
        [FB_TYPE_GATE] = GATE,
        [FB_TYPE_TIMED_GATE] = GATE,
        [FB_TYPE_LEVER] = LEVER,
        [FB_TYPE_TRIGGER] = LEVER,
        [FB_TYPE_BUTTON] = BUTTON,
        [FB_TYPE_TRIGGER_BUTTON] = BUTTON,
        [FB_TYPE_PEDESTAL] = BUTTON,
        [FB_TYPE_TRIGGER_PEDESTAL] = BUTTON,
        [FB_TYPE_ALTAR] = BUTTON,
        [FB_TYPE_TRIGGER_ALTAR] = BUTTON,
        [FB_TYPE_DETECTOR] = BUTTON,
        [FB_TYPE_PIT] = OPEN_PIT,
        [FB_TYPE_TRAPDOOR] = OPEN_PIT,
        [FB_TYPE_SIGN] = SIGN,
        [FB_TYPE_FOOD] = FOOD,
        [FB_TYPE_BOOK] = BOOK,
        [FB_TYPE_WEAPON] = WEAPON,
        [FB_TYPE_KEY] = KEY,
        [FB_TYPE_SPECIAL_KEY] = KEY,
        [FB_TYPE_MONEY] = MONEY,
        [FB_TYPE_CONTAINER] = CONTAINER,
        [FB_TYPE_TREASURE] = CONTAINER,
    };
    enum role role =
        face->traits.type == FB_TYPE_EXIT ? role_of_exit(face) : roles[face->traits.type];
    if (role == GATE && !blocks_walking(face))
        return OPEN_GATE;
    return role == OPEN_PIT && !face->is_open_pit ? SHUT_PIT : role;
}

static enum role role_of_scenery(const struct face *face)
{
    uint16_t flags = face->traits.flags;
    if (flags & FB_TRAIT_WATER || face->symbol.glyph[0] == '~')
        return WATER;
    if (flags & FB_TRAIT_FLOOR)
        return blocks_walking(face) ? CLIFF : FLOOR;
    if (face->symbol.glyph[0] == '#')
        return WALL;
    if (!blocks_walking(face) || drawing_named(FIXTURE, face->name))
        return FIXTURE;
    return flags & FB_TRAIT_BLOCKS_VIEW || drawing_named(WALL, face->name) ? WALL : FIXTURE;
}

static enum role role_of(const struct face *face)
{
    enum prominence prominence = face->symbol.prominence;
    uint16_t flags = face->traits.flags;
    if (prominence == PROMINENCE_PLAYER || face->traits.type == FB_TYPE_PLAYER)
        return PLAYER;
    if (prominence == PROMINENCE_CREATURE || flags & FB_TRAIT_MONSTER) {
        bool is_nest = flags & FB_TRAIT_GENERATOR && !(flags & FB_TRAIT_MONSTER);
        return is_nest ? NEST : face->is_person ? PERSON : BEAST;
    }

    /* A floor that hides a mechanism looks like any other. */
    enum role role =
        prominence == PROMINENCE_GROUND && flags & FB_TRAIT_FLOOR ? NO_ROLE : role_of_type(face);
    if (role != NO_ROLE)
        return role;
    if (prominence == PROMINENCE_THING)
        return blocks_walking(face) ? FIXTURE : ITEM;
    return role_of_scenery(face);
}

/* The symbol's label helps where the name does not: it has a mechanism's state, and what a terminal
 * takes Crossfire's terrain for. */
static const struct drawing *drawing_for(const struct face *face)
{
    enum role role = role_of(face);
    const struct drawing *drawing = drawing_named(role, face->name);
    if (!drawing)
        drawing = drawing_named(role, face->symbol.label);
    for (const struct drawing *each = drawings; !drawing; each++)
        if (!*each->words && memchr(each->roles, (int)role, sizeof each->roles))
            drawing = each;
    return drawing;
}

/* -------------------------------------------------------------------------------------------------
 * Drawing a picture. */

/* The client accepts no picture that is more than this many squares wide or high. */
enum { WIDEST = 8 };

struct canvas {
    int width, height;
    struct rgba *pixels;
};

static bool is_solid(const struct canvas *canvas, int x, int y)
{
    return x >= 0 && x < canvas->width && y >= 0 && y < canvas->height &&
           canvas->pixels[y * canvas->width + x].alpha == 255;
}

/* An outline and a shadow make a figure stand out on any ground. */
static void add_outline(struct canvas *canvas)
{
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++) {
            if (is_solid(canvas, x, y))
                continue;
            if (is_solid(canvas, x - 1, y) || is_solid(canvas, x + 1, y) ||
                is_solid(canvas, x, y - 1) || is_solid(canvas, x, y + 1))
                canvas->pixels[y * canvas->width + x] = (struct rgba){24, 20, 18, 215};
            else if (is_solid(canvas, x - 2, y - 2))
                canvas->pixels[y * canvas->width + x] = (struct rgba){0, 0, 0, 70};
        }
    }
}

/* As in Crossfire, the last digit of a name such as `river.113` counts the frames from 1. */
static int phase_of(const struct face *face)
{
    const char *dot = strrchr(face->name, '.');
    bool is_frame = dot && strlen(dot) == strlen(".111") && dot[1] == '1' && dot[2] == '1' &&
                    dot[3] >= '1' && dot[3] <= '9';
    return is_frame ? (dot[3] - '1') % PHASES : 0;
}

static void paint(struct canvas *canvas, const struct face *face)
{
    struct rgba colour = colour_of(face->symbol.colour), *pixel = canvas->pixels;
    const struct drawing *drawing = drawing_for(face);
    texture *surface = drawing->surface;
    int phase = phase_of(face), drift = texture_drift(surface, phase);
    int bob = face->symbol.prominence == PROMINENCE_CREATURE ? phase / 2 : 0;
    for (int y = 0; y < canvas->height; y++)
        for (int x = 0; x < canvas->width; x++)
            *pixel++ = surface
                           ? surface(colour, x % TILE, (y + TILE - drift) % TILE)
                           : figure_paint(drawing->figure, colour, (x + 0.5) * TILE / canvas->width,
                                          (y + bob + 0.5) * TILE / canvas->height, phase);
    add_outline(canvas);
}

size_t tile_draw(const struct face *face, void *png, size_t room)
{
    struct canvas canvas = {TILE * MIN(face->width, WIDEST), TILE * MIN(face->height, WIDEST),
                            NULL};
    canvas.pixels = calloc((size_t)canvas.width * (size_t)canvas.height, sizeof *canvas.pixels);
    if (!canvas.pixels)
        return 0;
    paint(&canvas, face);

    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)canvas.width,
                       .height = (png_uint_32)canvas.height,
                       .format = PNG_FORMAT_RGBA};
    png_alloc_size_t size = room;
    bool written = png_image_write_to_memory(&image, png, &size, 0, canvas.pixels, 0, NULL);
    free(canvas.pixels);
    return written ? size : 0;
}
