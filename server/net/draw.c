#include "server/net/draw.h"

#include "common/base/util.h"
#include "server/base/text.h"
#include "server/view/view.h"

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
};

_Static_assert(2 * VIEW_SIDE + ENTRY_MARGIN + LONGEST_LABEL <= TERMINAL_WIDTH, "the legend fits");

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
 * worked out once, as a stamp, and drawing a square is one copy with no branch. */
struct stamp {
    char inked[16];   /* The escape sequence for its colour, and then its glyph. */
    uint8_t glyph_at; /* Within that. */
    uint8_t colour, prominence;
    uint8_t distance; /* Of its nearest square, unless it is ground. */
    const struct symbol *symbol;
};

struct picture {
    bool colour;
    uint8_t squares[VIEW_SIDE][VIEW_SIDE]; /* Stamps, by y and then x. */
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
    char *at = stamp->inked;
    if (picture->colour && picture->count != BLANK) {
        at = stpcpy(at, "\x1b[38;5;");
        for (int unit = symbol->colour >= 100 ? 100 : 10; unit > 0; unit /= 10)
            *at++ = (char)('0' + symbol->colour / unit % 10);
        *at++ = 'm';
    }
    stamp->glyph_at = (uint8_t)(at - stamp->inked);
    memcpy(at, symbol->glyph, sizeof symbol->glyph);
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
    int height = 2 * view->radius_y + 1;
    uint32_t seen = view->seen.columns[x];
    if (x == view->radius_x)
        seen &= ~(UINT32_C(1) << view->radius_y);

    for (int y = 0; y < height; y++, seen >>= 1) {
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
    static const struct symbol blank = {"  ", 0, PROMINENCE_GROUND, ""};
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

static void draw_stamps(struct fb_buffer *out, const struct picture *picture,
                        const uint8_t *indices, size_t count)
{
    char row[(VIEW_SIDE + 1) * sizeof picture->stamps->inked], *at = row;
    int pen = -1;
    for (size_t i = 0; i < count; i++) {
        /* The copy may run past `inked`, but not past the stamp, and the excess is overwritten. */
        const struct stamp *stamp = &picture->stamps[indices[i]];
        size_t skip = (size_t)(stamp->colour == pen) * stamp->glyph_at;
        memcpy(at, (const char *)stamp + skip, sizeof stamp->inked);
        at += stamp->glyph_at + sizeof stamp->symbol->glyph - skip;
        pen = stamp->colour;
    }
    if (picture->colour)
        at = stpcpy(at, PLAIN);
    fb_buffer_append(out, row, (size_t)(at - row));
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

static void make_legend(struct legend *legend, struct picture *picture)
{
    static const struct symbol others = {.label = "and others further off"};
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
        struct stamp *stamp = &picture->stamps[order[i]];
        bool is_way = stamp->prominence == PROMINENCE_WAY;
        if (is_way && ways == MOST_WAYS_NAMED)
            stamp->symbol = &others;
        if (!is_way || ways++ <= MOST_WAYS_NAMED)
            legend->stamps[legend->count++] = order[i];
    }
}

static void draw_entry(struct fb_buffer *out, const struct picture *picture, uint8_t index)
{
    fb_buffer_puts(out, "  ");
    draw_stamps(out, picture, &index, 1);
    fb_buffer_puts(out, " ");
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
        draw_stamps(out, &picture, picture.squares[y], 2 * (size_t)view->radius_x + 1);
        if (entry < legend.count)
            draw_entry(out, &picture, legend.stamps[entry++]);
        fb_buffer_puts(out, "\r\n");
    }

    /* What did not fit beside the view goes under it. */
    while (entry < legend.count) {
        for (size_t width = 0; entry < legend.count; entry++) {
            width += ENTRY_MARGIN + strlen(picture.stamps[legend.stamps[entry]].symbol->label);
            if (width > TERMINAL_WIDTH)
                break;
            draw_entry(out, &picture, legend.stamps[entry]);
        }
        fb_buffer_puts(out, "\r\n");
    }
}
