#include "server/net/draw.h"

#include "common/base/util.h"
#include "server/base/text.h"
#include "server/view/view.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN "\x1b[0m"

enum {
    TERMINAL_WIDTH = 79,
    ENTRY_MARGIN = 5,  /* What a legend's entry takes besides its label. */
    MOST_STAMPS = 128, /* Different things in one view. Any further are left blank. */
    BLANK = 0,         /* The stamp for what cannot be seen. */
    /* A town has dozens of doors in view. The legend names the nearest, and fits the screen. */
    MOST_WAYS_NAMED = 10,
    ROW_SIZE = 32, /* VIEW_SIDE in whole words. */
    INK_SIZE = 16, /* Room for a colour's escape sequence. */
};

_Static_assert(2 * VIEW_SIDE + ENTRY_MARGIN + LONGEST_LABEL <= TERMINAL_WIDTH, "the legend fits");
_Static_assert((int)VIEW_SIDE < ROW_SIZE, "a row and its end fit a word of bits");

void draw_text(struct fb_buffer *out, enum tone tone, const char *text, bool colour)
{
    static const char *const styles[] = {
        [TONE_PLAIN] = NULL,
        [TONE_TITLE] = "\x1b[1m",
        [TONE_SPEECH] = "\x1b[38;5;117m",
        [TONE_READING] = "\x1b[38;5;222m",
        [TONE_REFUSAL] = "\x1b[38;5;209m",
        [TONE_NOTICE] = "\x1b[38;5;245m",
    };
    const char *style = colour ? styles[tone] : NULL;
    if (style)
        fb_buffer_puts(out, style);
    text_append_safe(out, text, "\r\n");
    fb_buffer_puts(out, style ? PLAIN "\r\n" : "\r\n");
}

/* A thousand players may each be sent a view every tick. So each different thing in a view is
 * worked out once, as a stamp, and a run of equal squares is drawn at once, with no branch. */
struct stamp {
    char ink[INK_SIZE]; /* The escape sequence for its colour. */
    uint8_t ink_size;
    uint8_t colour, prominence;
    uint8_t distance; /* Of its nearest square, unless it is ground. */
    const struct symbol *symbol;
};

struct picture {
    bool colour;
    uint8_t squares[VIEW_SIDE][ROW_SIZE]; /* Stamps, by y and then x. */
    size_t count;
    struct stamp stamps[MOST_STAMPS];
    struct known {
        uint16_t summary;
        uint8_t stamp;
        bool stands_out;
    } known[128]; /* By summary: a hash table that forgets on a clash. */
};

static uint8_t add_stamp(struct picture *picture, const struct symbol *symbol)
{
    struct stamp *stamp = &picture->stamps[picture->count];
    *stamp = (struct stamp){.colour = symbol->colour,
                            .prominence = symbol->prominence,
                            .distance = UINT8_MAX,
                            .symbol = symbol};
    if (picture->colour && picture->count != BLANK) {
        static const char start[] = "\x1b[38;5;";
        char *at = stamp->ink + sizeof start - 1;
        memcpy(stamp->ink, start, sizeof start);
        if (symbol->colour >= 100)
            *at++ = (char)('0' + symbol->colour / 100);
        *at++ = (char)('0' + symbol->colour / 10 % 10);
        *at++ = (char)('0' + symbol->colour % 10);
        *at++ = 'm';
        stamp->ink_size = (uint8_t)(at - stamp->ink);
    }
    return (uint8_t)picture->count++;
}

static uint8_t stamp_for(struct picture *picture, const struct symbol *symbol)
{
    if (!symbol->glyph[0])
        return BLANK;
    for (size_t i = BLANK + 1; i < picture->count; i++)
        if (picture->stamps[i].colour == symbol->colour &&
            memcmp(picture->stamps[i].symbol, symbol, sizeof *symbol) == 0)
            return (uint8_t)i;
    return picture->count < MOST_STAMPS ? add_stamp(picture, symbol) : BLANK;
}

static void compose_column(struct picture *picture, const struct view *view, int x)
{
    uint32_t seen = view->seen.columns[x];
    if (x == view->radius_x)
        seen &= ~(UINT32_C(1) << view->radius_y);

    for (int y = 0; seen; y++, seen >>= 1) {
        uint16_t summary = (uint16_t)(view->squares[x][y] * (seen & 1));
        struct known *known = &picture->known[summary % COUNT_OF(picture->known)];
        if (UNLIKELY(known->summary != summary)) {
            uint8_t stamp = stamp_for(picture, &view->summaries[summary].symbol);
            *known = (struct known){summary, stamp,
                                    picture->stamps[stamp].prominence != PROMINENCE_GROUND};
        }
        picture->squares[y][x] = known->stamp;
        if (UNLIKELY(known->stands_out)) {
            struct stamp *stamp = &picture->stamps[known->stamp];
            int distance = abs(x - view->radius_x) + abs(y - view->radius_y);
            stamp->distance = (uint8_t)MIN(stamp->distance, distance);
        }
    }
}

static void compose(struct picture *picture, const struct view *view, bool colour)
{
    /* The legend lists the blank stamp in place of the ways that it leaves out. */
    static const struct symbol blank = {"  ", 0, PROMINENCE_GROUND, "and others further off"};
    picture->colour = colour;
    picture->count = 0;
    memset(picture->squares, BLANK, sizeof picture->squares);
    memset(picture->known, 0, sizeof picture->known);
    add_stamp(picture, &blank);
    uint8_t own = add_stamp(picture, &own_symbol);
    picture->stamps[own].distance = 0;
    for (int x = 0; x <= 2 * view->radius_x; x++)
        compose_column(picture, view, x);
    picture->squares[view->radius_y][view->radius_x] = own;
}

static uint64_t load_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/* A bit for each square whose stamp differs from the one before it. */
static uint32_t find_changes(const uint8_t row[ROW_SIZE])
{
    _Static_assert(MOST_STAMPS <= 0x80, "adding 0x7F to a stamp cannot carry into the next");
    const uint64_t ones = UINT64_C(0x0101010101010101), gather = UINT64_C(0x0102040810204080);
    uint32_t changes = 0;
    uint64_t before = row[0];
    for (size_t i = 0; i < ROW_SIZE; i += sizeof(uint64_t)) {
        uint64_t word = load_word(row + i);
        uint64_t differs = ((word ^ (word << 8 | before)) + 0x7F * ones) >> 7 & ones;
        changes |= (uint32_t)(differs * gather >> 56) << i;
        before = word >> 56;
    }
    return changes;
}

/* The most that draw_run() writes, of which all past the run is overwritten or left out. */
enum { RUN_ROOM = INK_SIZE + 2 * ROW_SIZE };

/* Returns the end of the run. `pen` is the colour in use, or -1. */
static char *draw_run(char *at, const struct stamp *stamp, int pen, size_t length)
{
    uint16_t glyph, glyphs[ROW_SIZE];
    memcpy(&glyph, stamp->symbol->glyph, sizeof glyph);
    for (size_t i = 0; i < ROW_SIZE; i++)
        glyphs[i] = glyph;
    size_t ink_size = (size_t)(stamp->colour != pen) * stamp->ink_size;
    memcpy(at, stamp->ink, INK_SIZE);
    memcpy(at + ink_size, glyphs, sizeof glyphs);
    return at + ink_size + length * sizeof glyph;
}

static char *end_colour(char *at, const struct picture *picture)
{
    memcpy(at, PLAIN, sizeof PLAIN);
    return picture->colour ? at + sizeof PLAIN - 1 : at;
}

static void draw_row(struct fb_buffer *out, const struct picture *picture, int y, int width)
{
    char text[VIEW_SIDE * INK_SIZE + RUN_ROOM], *at = text;
    const uint8_t *row = picture->squares[y];
    uint32_t row_end = UINT32_C(1) << width;
    uint32_t ends = (find_changes(row) & (row_end - 1)) | row_end;
    int pen = -1;
    for (size_t x = 0; ends; ends &= ends - 1) {
        const struct stamp *stamp = &picture->stamps[row[x]];
        size_t end = lowest_bit(ends);
        int colour = stamp->colour;
        at = draw_run(at, stamp, pen, end - x);
        pen = colour;
        x = end;
    }
    fb_buffer_append(out, text, (size_t)(end_colour(at, picture) - text));
}

struct legend {
    uint8_t stamps[MOST_STAMPS];
    size_t count;
};

static bool comes_before(const struct stamp *a, const struct stamp *b)
{
    return a->prominence != b->prominence ? a->prominence < b->prominence
                                          : a->distance < b->distance;
}

static void make_legend(struct legend *legend, const struct picture *picture)
{
    uint8_t order[MOST_STAMPS];
    for (size_t i = 0; i + 1 < picture->count; i++) {
        size_t at = i;
        for (; at > 0 && comes_before(&picture->stamps[i + 1], &picture->stamps[order[at - 1]]);
             at--)
            order[at] = order[at - 1];
        order[at] = (uint8_t)(i + 1);
    }

    size_t ways = 0;
    legend->count = 0;
    for (size_t i = 0; i + 1 < picture->count; i++) {
        bool is_way = picture->stamps[order[i]].prominence == PROMINENCE_WAY;
        ways += is_way;
        if (!is_way || ways <= MOST_WAYS_NAMED)
            legend->stamps[legend->count++] = order[i];
        else if (ways == MOST_WAYS_NAMED + 1)
            legend->stamps[legend->count++] = BLANK;
    }
}

static void draw_entry(struct fb_buffer *out, const struct picture *picture, uint8_t index)
{
    char text[2 + RUN_ROOM] = "  ";
    char *end = end_colour(draw_run(text + 2, &picture->stamps[index], -1, 1), picture);
    *end++ = ' ';
    fb_buffer_append(out, text, (size_t)(end - text));
    text_append_safe(out, picture->stamps[index].symbol->label, " ");
}

void draw_view(struct fb_buffer *out, const struct view *view, bool colour)
{
    struct picture picture;
    struct legend legend;
    compose(&picture, view, colour);
    make_legend(&legend, &picture);

    size_t entry = 0;
    for (int y = 0; y <= 2 * view->radius_y; y++) {
        draw_row(out, &picture, y, 2 * view->radius_x + 1);
        if (entry < legend.count)
            draw_entry(out, &picture, legend.stamps[entry++]);
        fb_buffer_append(out, "\r\n", 2);
    }

    /* What did not fit beside the view goes under it. */
    while (entry < legend.count) {
        for (size_t width = 0; entry < legend.count; entry++) {
            width += ENTRY_MARGIN + strlen(picture.stamps[legend.stamps[entry]].symbol->label);
            if (width > TERMINAL_WIDTH)
                break;
            draw_entry(out, &picture, legend.stamps[entry]);
        }
        fb_buffer_append(out, "\r\n", 2);
    }
}
