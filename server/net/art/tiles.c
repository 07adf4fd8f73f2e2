/* Drawing a picture for a face that has none, from its name, its traits and its symbol's colour.
 *
 * Ground and walls get a texture, which fills the square. Anything else gets a figure made of a few
 * shapes, on a clear background. Words in the face's name choose the texture or the figure. */
#include "common/base/util.h"
#include "server/net/art/pictures.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Colours and names. */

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

/* Whether the face's name, or a part of it after an underscore, is one of the `words`. */
static bool face_is_any(const struct face *face, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        for (const char *part = face->name; part; part = strchr(part, '_')) {
            part += *part == '_';
            if (strncmp(part, words, length) == 0 && strchr("._", part[length]))
                return true;
        }
    }
    return false;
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
enum ink { OWN, DIM, WOOD, LEAF, STONE, SKIN, DARK, PALE, FLAME };

/* A stroke runs between the two points, and any other form fills the box between them. */
struct shape {
    uint8_t form, ink;
    uint8_t left, top, right, bottom;
};

#define FIGURE(...) ((const struct shape[]){__VA_ARGS__, {END, OWN, 0, 0, 0, 0}})

/* A figure is chosen by a word of the face's name. These first rows also serve as defaults. */
enum { PERSON, BEAST, DOOR, SIGN, TRINKET, LUMP };

static const struct {
    const char *words;
    const struct shape *shapes;
} figures[] = {
    [PERSON] = {"player", FIGURE({BOX, WOOD, 12, 22, 15, 30}, {BOX, WOOD, 17, 22, 20, 30},
                                 {OVAL, DIM, 7, 12, 25, 22}, {BOX, OWN, 11, 12, 21, 24},
                                 {BOX, WOOD, 11, 19, 21, 21}, {OVAL, WOOD, 11, 1, 21, 11},
                                 {OVAL, SKIN, 12, 4, 20, 13}, {BOX, DARK, 14, 7, 15, 9},
                                 {BOX, DARK, 17, 7, 18, 9})},
    [BEAST] = {"", FIGURE({STROKE, DIM, 3, 13, 8, 18}, {BOX, DIM, 8, 21, 11, 28},
                          {BOX, DIM, 18, 21, 21, 28}, {OVAL, OWN, 6, 13, 24, 24},
                          {CONE, DIM, 20, 5, 25, 12}, {OVAL, OWN, 19, 9, 30, 18},
                          {BOX, DARK, 25, 12, 27, 14})},
    [DOOR] = {"door doorway", FIGURE({BOX, STONE, 0, 0, 32, 32}, {OVAL, WOOD, 5, 3, 27, 21},
                                     {BOX, WOOD, 5, 12, 27, 32}, {BOX, OWN, 5, 12, 27, 14},
                                     {BOX, OWN, 5, 25, 27, 27}, {OVAL, FLAME, 21, 18, 25, 22})},
    [SIGN] = {"sign signpost", FIGURE({BOX, WOOD, 14, 14, 18, 30}, {BOX, OWN, 5, 5, 27, 18},
                                      {BOX, WOOD, 8, 9, 24, 10}, {BOX, WOOD, 8, 13, 20, 14})},
    [TRINKET] = {"", FIGURE({OVAL, OWN, 9, 12, 23, 25}, {OVAL, PALE, 12, 15, 15, 18})},
    [LUMP] = {"", FIGURE({OVAL, OWN, 4, 7, 26, 28}, {OVAL, DIM, 17, 18, 29, 29})},
    {"oak beech willow great_tree", FIGURE({BOX, WOOD, 13, 18, 19, 30}, {OVAL, DIM, 2, 9, 18, 23},
                                           {OVAL, DIM, 14, 9, 30, 23}, {OVAL, OWN, 6, 1, 26, 19})},
    {"apple_tree gorse",
     FIGURE({BOX, WOOD, 14, 18, 18, 30}, {OVAL, LEAF, 3, 2, 29, 23}, {OVAL, OWN, 8, 9, 12, 13},
            {OVAL, OWN, 18, 6, 22, 10}, {OVAL, OWN, 17, 15, 21, 19})},
    {"pine",
     FIGURE({BOX, WOOD, 14, 24, 18, 31}, {CONE, DIM, 3, 8, 29, 26}, {CONE, OWN, 7, 1, 25, 17})},
    {"birch sapling", FIGURE({BOX, OWN, 15, 14, 18, 30}, {OVAL, LEAF, 8, 2, 25, 20})},
    {"burnt_tree",
     FIGURE({BOX, DIM, 14, 6, 18, 30}, {STROKE, DIM, 15, 19, 7, 9}, {STROKE, DIM, 17, 15, 25, 6})},
    {"open_gate", FIGURE({BOX, OWN, 0, 6, 4, 28}, {BOX, OWN, 28, 6, 32, 28})},
    {"moving_gate", FIGURE({BOX, DIM, 0, 11, 12, 14}, {BOX, DIM, 20, 11, 32, 14},
                           {BOX, OWN, 4, 6, 8, 28}, {BOX, OWN, 24, 6, 28, 28})},
    {"pulled_lever", FIGURE({STROKE, WOOD, 16, 24, 25, 10}, {OVAL, OWN, 22, 6, 29, 13},
                            {BOX, STONE, 9, 23, 23, 28})},
    {"lever handle",
     FIGURE({STROKE, WOOD, 16, 24, 7, 10}, {OVAL, OWN, 3, 6, 10, 13}, {BOX, STONE, 9, 23, 23, 28})},
    {"pressed_button used_altar", FIGURE({BOX, STONE, 5, 9, 27, 27}, {BOX, DIM, 8, 13, 24, 24})},
    {"button plate pedestal altar",
     FIGURE({BOX, STONE, 5, 9, 27, 27}, {BOX, DIM, 8, 13, 24, 24}, {BOX, OWN, 8, 8, 24, 20})},
    {"shut_pit trapdoor", FIGURE({OVAL, STONE, 2, 5, 30, 28}, {OVAL, WOOD, 5, 8, 27, 25})},
    {"pit", FIGURE({OVAL, STONE, 2, 5, 30, 28}, {OVAL, DARK, 5, 8, 27, 25})},
    {"fence gate", FIGURE({BOX, DIM, 0, 11, 32, 14}, {BOX, DIM, 0, 20, 32, 23},
                          {BOX, OWN, 6, 6, 10, 28}, {BOX, OWN, 22, 6, 26, 28})},
    {"lamp torch lantern",
     FIGURE({BOX, WOOD, 15, 10, 18, 29}, {OVAL, OWN, 11, 3, 22, 14}, {OVAL, PALE, 14, 6, 19, 11})},
    {"campfire hearth kiln", FIGURE({OVAL, STONE, 3, 17, 29, 30}, {CONE, OWN, 7, 3, 25, 25},
                                    {CONE, FLAME, 12, 12, 20, 25})},
    {"well fountain butt", FIGURE({OVAL, STONE, 1, 3, 31, 30}, {OVAL, OWN, 5, 7, 27, 25},
                                  {OVAL, STONE, 13, 13, 19, 20}, {OVAL, PALE, 14, 9, 18, 16})},
    {"tent haystack cairn beehive bell crystal stalagmite",
     FIGURE({CONE, OWN, 2, 3, 30, 28}, {CONE, DIM, 12, 15, 20, 28})},
    {"table counter stall chair anvil bed",
     FIGURE({BOX, WOOD, 5, 18, 8, 28}, {BOX, WOOD, 24, 18, 27, 28}, {BOX, OWN, 2, 8, 30, 19},
            {BOX, DIM, 2, 19, 30, 21})},
    {"crate chest barrel cart tomb cut",
     FIGURE({BOX, OWN, 5, 9, 27, 27}, {BOX, DIM, 5, 14, 27, 16}, {BOX, DIM, 5, 24, 27, 27},
            {BOX, FLAME, 14, 13, 18, 19})},
    {"pillar standing gravestone prop leg inscription",
     FIGURE({OVAL, OWN, 10, 3, 22, 13}, {BOX, OWN, 10, 8, 22, 26}, {BOX, DIM, 7, 25, 25, 29})},
    {"boat wreck",
     FIGURE({OVAL, OWN, 1, 8, 31, 25}, {OVAL, DIM, 4, 11, 28, 21}, {BOX, OWN, 14, 10, 18, 22})},
    {"entrance mouth", FIGURE({OVAL, STONE, 1, 2, 31, 31}, {OVAL, DARK, 8, 9, 24, 30})},
    {"stairs ladder",
     FIGURE({BOX, DARK, 3, 3, 29, 29}, {BOX, OWN, 5, 23, 27, 27}, {BOX, OWN, 7, 16, 25, 20},
            {BOX, DIM, 9, 10, 23, 13}, {BOX, DIM, 11, 5, 21, 7})},
    {"rubble bones stump pile ore charcoal",
     FIGURE({OVAL, OWN, 5, 17, 16, 26}, {OVAL, DIM, 17, 18, 27, 27}, {OVAL, OWN, 12, 9, 22, 18})},
    {"apple bilberry", FIGURE({OVAL, OWN, 9, 12, 23, 26}, {OVAL, LEAF, 15, 8, 22, 13})},
    {"mushroom", FIGURE({BOX, SKIN, 14, 16, 18, 26}, {OVAL, OWN, 8, 9, 24, 18})},
    {"book logbook letter",
     FIGURE({BOX, OWN, 9, 8, 24, 25}, {BOX, DIM, 9, 8, 12, 25}, {BOX, PALE, 12, 22, 24, 24})},
    {"sword stick spyglass feather",
     FIGURE({STROKE, OWN, 11, 21, 26, 6}, {STROKE, WOOD, 6, 26, 11, 21},
            {STROKE, FLAME, 8, 18, 14, 24})},
    {"axe pickaxe hammer rake", FIGURE({STROKE, WOOD, 7, 27, 22, 9}, {OVAL, OWN, 16, 5, 28, 15})},
    {"key", FIGURE({BOX, OWN, 12, 15, 27, 18}, {BOX, OWN, 22, 17, 26, 22},
                   {OVAL, OWN, 4, 11, 15, 22}, {OVAL, DARK, 7, 14, 12, 19})},
    {"sack basket", FIGURE({OVAL, DIM, 12, 6, 21, 13}, {OVAL, OWN, 7, 11, 25, 28})},
    {"coin",
     FIGURE({OVAL, DIM, 8, 18, 20, 26}, {OVAL, OWN, 14, 15, 26, 23}, {OVAL, OWN, 8, 11, 20, 19})},
    {"medal", FIGURE({STROKE, LEAF, 11, 5, 16, 16}, {STROKE, LEAF, 21, 5, 16, 16},
                     {OVAL, DIM, 9, 14, 23, 28}, {OVAL, OWN, 11, 16, 21, 26})},
    {"mat",
     FIGURE({BOX, DIM, 3, 7, 29, 26}, {BOX, OWN, 6, 10, 26, 23}, {BOX, PALE, 10, 15, 22, 18})},
    {"bat",
     FIGURE({CONE, DIM, 1, 8, 17, 19}, {CONE, DIM, 15, 8, 31, 19}, {OVAL, OWN, 12, 10, 20, 23},
            {BOX, FLAME, 14, 13, 15, 15}, {BOX, FLAME, 17, 13, 18, 15})},
    {"hen heron",
     FIGURE({BOX, FLAME, 14, 22, 16, 29}, {OVAL, OWN, 6, 13, 22, 24}, {BOX, FLAME, 23, 9, 28, 11},
            {OVAL, OWN, 17, 6, 25, 16}, {BOX, DARK, 21, 9, 23, 11})},
    {"spider crab",
     FIGURE({STROKE, DIM, 4, 9, 28, 26}, {STROKE, DIM, 4, 26, 28, 9}, {STROKE, DIM, 2, 18, 30, 18},
            {OVAL, OWN, 9, 11, 23, 24}, {BOX, PALE, 13, 19, 15, 21}, {BOX, PALE, 17, 19, 19, 21})},
    {"newt wyrm frog",
     FIGURE({STROKE, DIM, 2, 15, 9, 22}, {CONE, DIM, 9, 8, 19, 19}, {OVAL, OWN, 6, 16, 24, 26},
            {OVAL, OWN, 19, 11, 31, 20}, {BOX, FLAME, 25, 13, 27, 15})},
};

static size_t default_figure(const struct face *face)
{
    switch (face->symbol.prominence) {
    case PROMINENCE_PLAYER:
        return PERSON;
    case PROMINENCE_CREATURE:
        return face->symbol.glyph[0] == 'p' || face->symbol.glyph[0] == '@' ? PERSON : BEAST;
    case PROMINENCE_WAY:
        return DOOR;
    case PROMINENCE_THING:
        return face->traits.type == FB_TYPE_SIGN ? SIGN : TRINKET;
    default:
        return LUMP;
    }
}

static const struct shape *figure_for(const struct face *face)
{
    size_t fallback = default_figure(face);
    for (size_t i = 0; i < COUNT_OF(figures) && fallback != PERSON; i++)
        if (face_is_any(face, figures[i].words))
            return figures[i].shapes;
    return figures[fallback].shapes;
}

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

static struct rgba grass(struct rgba colour, int x, int y)
{
    bool is_blade = paint_noise(x, (y + x % 3) / 3, 14) == 0;
    struct rgba blend = {(uint8_t)((colour.red + 2 * TURF.red) / 3),
                         (uint8_t)((colour.green + 2 * TURF.green) / 3),
                         (uint8_t)((colour.blue + 2 * TURF.blue) / 3), 255};
    return grain(blend, is_blade ? 98 : 80, x, y);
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

static struct rgba masonry(struct rgba colour, int x, int y)
{
    return blocks(colour, x, y, 16, 8, 38);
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

/* Returns NULL if the face is neither ground nor wall. */
static texture *texture_for(const struct face *face)
{
    static const struct {
        const char *words;
        texture *paint;
    } named[] = {
        {"grass forest ferns reeds meadow", grass},
        {"heather buttercups poppies bluebells fireweed", flowers},
        {"wheat cabbages furrows lavender straw", crops},
        {"cobbles street flagstones storeroom shop_floor pan", paving},
        {"bridge boardwalk floorboards rails timber bookshelf", boards},
        {"roof thatch", roof},
        {"window", window},
        {"rock crag vein", rock},
        {"mountain peak", peak},
        {"thicket hedge treetops", foliage},
    };
    if (face->symbol.prominence != PROMINENCE_GROUND)
        return NULL;
    if (face->traits.flags & FB_TRAIT_WATER || face->symbol.glyph[0] == '~')
        return water;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (face_is_any(face, named[i].words))
            return named[i].paint;
    if (face->symbol.glyph[0] == '#')
        return masonry;
    return face->traits.flags & FB_TRAIT_FLOOR ? earth : NULL;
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
    texture *surface = texture_for(face);
    const struct shape *figure = figure_for(face);
    int phase = phase_of(face), drift = texture_drift(surface, phase);
    int bob = face->symbol.prominence == PROMINENCE_CREATURE ? phase / 2 : 0;
    for (int y = 0; y < canvas->height; y++)
        for (int x = 0; x < canvas->width; x++)
            *pixel++ = surface ? surface(colour, x % TILE, (y + TILE - drift) % TILE)
                               : figure_paint(figure, colour, (x + 0.5) * TILE / canvas->width,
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
