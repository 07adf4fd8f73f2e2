#include "server/net/draw.h"

#include "common/base/util.h"
#include "server/base/text.h"
#include "server/game/looks.h"
#include "server/game/view.h"

#include <stdlib.h>
#include <string.h>

#define PLAIN "\x1b[0m"

enum {
    TERMINAL_WIDTH = 79,
    LONGEST_LABEL = TERMINAL_WIDTH - 2 * VIEW_SIDE - 5,
    MOST_STAMPS = 128, /* Different things in one view. Any further are left blank. */
    BLANK = 0,         /* The stamp for what cannot be seen. */
    /* A town has dozens of doors in view. The legend names the nearest, and fits the screen. */
    MOST_WAYS_NAMED = 10,
};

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
    struct look look;
    int distance;     /* Of its nearest square. */
    char inked[16];   /* The escape sequence for its colour, and then its glyph. */
    uint8_t glyph_at; /* Within that. */
};

struct picture {
    bool colour;
    uint8_t squares[VIEW_SIDE][VIEW_SIDE]; /* Stamps, by y and then x. */
    size_t count;
    struct stamp stamps[MOST_STAMPS + 1]; /* With one to spare, as copies run past a stamp's end. */
    const struct fb_kind *kinds[64];      /* A hash table that forgets on a clash, */
    uint8_t stamps_of_kinds[64];          /* and its values. */
};

static uint8_t add_stamp(struct picture *picture, struct look look)
{
    struct stamp *stamp = &picture->stamps[picture->count];
    *stamp = (struct stamp){.look = look, .distance = INT32_MAX};
    char *at = stamp->inked;
    if (picture->colour && picture->count != BLANK) {
        at = stpcpy(at, "\x1b[38;5;");
        for (int unit = look.colour >= 100 ? 100 : 10; unit > 0; unit /= 10)
            *at++ = (char)('0' + look.colour / unit % 10);
        *at++ = 'm';
    }
    stamp->glyph_at = (uint8_t)(at - stamp->inked);
    memcpy(at, look.glyph, sizeof look.glyph);
    return (uint8_t)picture->count++;
}

static uint8_t stamp_for_look(struct picture *picture, struct look look)
{
    for (size_t i = BLANK + 1; i < picture->count; i++) {
        const struct look *other = &picture->stamps[i].look;
        if (memcmp(other->glyph, look.glyph, sizeof look.glyph) == 0 &&
            other->colour == look.colour && strcmp(other->label, look.label) == 0)
            return (uint8_t)i;
    }
    return picture->count < MOST_STAMPS ? add_stamp(picture, look) : BLANK;
}

static uint8_t stamp_for(struct picture *picture, const struct view *view,
                         const struct fb_object *object)
{
    /* How these look depends on more than their kind. */
    bool special = object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT);
    size_t slot = (uintptr_t)object->kind * UINT64_C(0x9E3779B97F4A7C15) >> 58;
    if (UNLIKELY(special || picture->kinds[slot] != object->kind)) {
        picture->kinds[slot] = special ? NULL : object->kind;
        picture->stamps_of_kinds[slot] =
            stamp_for_look(picture, looks_of(view->looks, object, view->viewer));
    }
    return picture->stamps_of_kinds[slot];
}

static void compose(struct picture *picture, const struct view *view, bool colour)
{
    picture->colour = colour;
    picture->count = 0;
    memset(picture->squares, BLANK, sizeof picture->squares);
    memset(picture->kinds, 0, sizeof picture->kinds);
    add_stamp(picture, (struct look){.glyph = "  "});
    for (int x = 0; x <= 2 * view->radius_x; x++) {
        for (int y = 0; y <= 2 * view->radius_y; y++) {
            const struct view_square *square = &view->squares[x][y];
            uint8_t index =
                square->seen && square->shown ? stamp_for(picture, view, square->shown) : BLANK;
            picture->squares[y][x] = index;
            struct stamp *stamp = &picture->stamps[index];
            if (UNLIKELY(stamp->look.prominence != PROMINENCE_GROUND))
                stamp->distance =
                    MIN(stamp->distance, abs(x - view->radius_x) + abs(y - view->radius_y));
        }
    }
}

static void draw_stamps(struct fb_buffer *out, const struct picture *picture,
                        const uint8_t *indices, size_t count)
{
    char row[(VIEW_SIDE + 1) * sizeof picture->stamps->inked], *at = row;
    int pen = -1;
    for (size_t i = 0; i < count; i++) {
        const struct stamp *stamp = &picture->stamps[indices[i]];
        size_t skip = (size_t)(stamp->look.colour == pen) * stamp->glyph_at;
        memcpy(at, (const char *)stamp + offsetof(struct stamp, inked) + skip, sizeof stamp->inked);
        at += stamp->glyph_at + sizeof stamp->look.glyph - skip;
        pen = stamp->look.colour;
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
    return a->look.prominence != b->look.prominence ? a->look.prominence < b->look.prominence
                                                    : a->distance < b->distance;
}

static void make_legend(struct legend *legend, struct picture *picture)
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
        struct look *look = &picture->stamps[order[i]].look;
        bool is_way = look->prominence == PROMINENCE_WAY;
        if (is_way && ways == MOST_WAYS_NAMED)
            look->label = "and others further off";
        if (!is_way || ways++ <= MOST_WAYS_NAMED)
            legend->stamps[legend->count++] = order[i];
    }
}

static size_t label_length(const char *label)
{
    /* Never in the middle of a UTF-8 character. */
    size_t length = strnlen(label, LONGEST_LABEL);
    while (length > 0 && (label[length] & 0xC0) == 0x80)
        length--;
    return length;
}

static void draw_entry(struct fb_buffer *out, const struct picture *picture, uint8_t index)
{
    const char *label = picture->stamps[index].look.label;
    char text[LONGEST_LABEL + 2] = " ";
    memcpy(text + 1, label, label_length(label));
    fb_buffer_puts(out, "  ");
    draw_stamps(out, picture, &index, 1);
    text_append_safe(out, text, " ");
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
            width += 5 + label_length(picture.stamps[legend.stamps[entry]].look.label);
            if (width > TERMINAL_WIDTH)
                break;
            draw_entry(out, &picture, legend.stamps[entry]);
        }
        fb_buffer_puts(out, "\r\n");
    }
}
