#include "server/net/art/tiles.h"

#include "common/base/util.h"
#include "server/net/art/paint.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

/* The client takes no picture of more squares than this either way. */
enum { WIDEST = 8 };

struct canvas {
    int width, height;
    struct rgba *pixels;
};

struct rgba paint_shade(struct rgba colour, int percent)
{
    return (struct rgba){(uint8_t)MIN(colour.red * percent / 100, 255),
                         (uint8_t)MIN(colour.green * percent / 100, 255),
                         (uint8_t)MIN(colour.blue * percent / 100, 255), colour.alpha};
}

int paint_noise(int x, int y, int range)
{
    uint32_t mixed = (uint32_t)x * 0x9E3779B1U ^ (uint32_t)y * 0x85EBCA77U;
    mixed = (mixed ^ mixed >> 15) * 0xC2B2AE3DU;
    return (int)((mixed >> 16) % (uint32_t)range);
}

bool face_is_any(const struct face *face, const char *words)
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

/* Of xterm's palette, which ends in a cube of six levels and then a ramp of greys. A terminal's
 * colours are garish over a whole tile, so they are drawn a little towards grey. */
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

static bool is_solid(const struct canvas *canvas, int x, int y)
{
    return x >= 0 && x < canvas->width && y >= 0 && y < canvas->height &&
           canvas->pixels[y * canvas->width + x].alpha == 255;
}

/* An outline and a shadow make a figure stand out on any ground. */
static void set_off(struct canvas *canvas)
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
    set_off(canvas);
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
