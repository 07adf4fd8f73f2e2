/* Ground, water, walls and roofs. Ground is kept dim, so that what stands on it shows. */
#include "server/net/art/paint.h"

#include "common/base/util.h"

#include <stdlib.h>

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

/* Courses of blocks, each lit from above and a little unlike the next. */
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

int texture_drift(texture *surface, int phase)
{
    return surface == water ? phase * WAVE_LENGTH / PHASES : 0;
}

texture *texture_for(const struct face *face)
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
