#include "server/net/draw.h"

#include "common/base/util.h"
#include "server/base/text.h"
#include "server/game/looks.h"
#include "server/game/view.h"

#include <string.h>

#define PLAIN "\x1b[0m"

enum {
    TERMINAL_WIDTH = 79,
    LONGEST_LABEL = TERMINAL_WIDTH - 2 * VIEW_SIDE - 5,
    MOST_ENTRIES = 63, /* In a legend. Anything further is drawn, but not explained. */
    LONGEST_SQUARE = sizeof "\x1b[38;5;255m##",
    NO_COLOUR = 0,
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

/* A thousand players may each be sent a view every tick, so a square is drawn without printf(), and
 * a kind's look is worked out once per view. */
struct picture {
    struct look squares[VIEW_SIDE][VIEW_SIDE]; /* By y and then x. */
    struct look legend[MOST_ENTRIES];
    size_t entries;
    struct {
        const struct fb_kind *kind;
        struct look look;
    } known[64];
};

static bool drawn_alike(const struct look *a, const struct look *b)
{
    return memcmp(a->glyph, b->glyph, sizeof a->glyph) == 0 && a->colour == b->colour;
}

static void add_to_legend(struct picture *picture, const struct look *look)
{
    for (size_t i = 0; i < picture->entries; i++)
        if (drawn_alike(&picture->legend[i], look) &&
            (picture->legend[i].label == look->label ||
             strcmp(picture->legend[i].label, look->label) == 0))
            return;
    if (picture->entries == MOST_ENTRIES)
        return;
    size_t at = picture->entries++;
    for (; at > 0 && picture->legend[at - 1].prominence > look->prominence; at--)
        picture->legend[at] = picture->legend[at - 1];
    picture->legend[at] = *look;
}

static struct look look_of(struct picture *picture, const struct view *view,
                           const struct fb_object *object)
{
    /* How these look depends on more than their kind. */
    bool special = object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT);
    size_t slot = (uintptr_t)object->kind * UINT64_C(0x9E3779B97F4A7C15) >> 58;
    if (!special && picture->known[slot].kind == object->kind)
        return picture->known[slot].look;

    struct look look = looks_of(view->looks, object, view->viewer);
    add_to_legend(picture, &look);
    picture->known[slot].kind = special ? NULL : object->kind;
    picture->known[slot].look = look;
    return look;
}

static void compose(struct picture *picture, const struct view *view)
{
    picture->entries = 0;
    memset(picture->known, 0, sizeof picture->known);
    for (int x = 0; x <= 2 * view->radius_x; x++) {
        for (int y = 0; y <= 2 * view->radius_y; y++) {
            const struct view_square *square = &view->squares[x][y];
            picture->squares[y][x] = square->seen && square->shown
                                         ? look_of(picture, view, square->shown)
                                         : (struct look){.glyph = "  ", .colour = NO_COLOUR};
        }
    }
}

/* Writes at most LONGEST_SQUARE bytes. `*pen` is the colour in force, or NULL for no colours. */
static char *put_look(char *at, const struct look *look, uint8_t *pen)
{
    if (pen && look->colour != NO_COLOUR && look->colour != *pen) {
        *pen = look->colour;
        at = mempcpy(at, "\x1b[38;5;", 7);
        if (*pen >= 100)
            *at++ = (char)('0' + *pen / 100);
        *at++ = (char)('0' + *pen / 10 % 10);
        *at++ = (char)('0' + *pen % 10);
        *at++ = 'm';
    }
    return mempcpy(at, look->glyph, sizeof look->glyph);
}

static void draw_looks(struct fb_buffer *out, const struct look *looks, size_t count, bool colour)
{
    char row[VIEW_SIDE * LONGEST_SQUARE + sizeof PLAIN], *at = row;
    uint8_t pen = NO_COLOUR;
    for (size_t i = 0; i < count; i++)
        at = put_look(at, &looks[i], colour ? &pen : NULL);
    if (pen != NO_COLOUR)
        at = stpcpy(at, PLAIN);
    fb_buffer_append(out, row, (size_t)(at - row));
}

static size_t label_length(const struct look *look)
{
    /* Never in the middle of a UTF-8 character. */
    size_t length = strnlen(look->label, LONGEST_LABEL);
    while (length > 0 && (look->label[length] & 0xC0) == 0x80)
        length--;
    return length;
}

static void draw_entry(struct fb_buffer *out, const struct look *look, bool colour)
{
    char label[LONGEST_LABEL + 2] = " ";
    memcpy(label + 1, look->label, label_length(look));
    fb_buffer_puts(out, "  ");
    draw_looks(out, look, 1, colour);
    text_append_safe(out, label, " ");
}

void draw_view(struct fb_buffer *out, const struct view *view, bool colour)
{
    struct picture picture;
    compose(&picture, view);

    size_t entry = 0;
    for (int y = 0; y <= 2 * view->radius_y; y++) {
        draw_looks(out, picture.squares[y], 2 * (size_t)view->radius_x + 1, colour);
        if (entry < picture.entries)
            draw_entry(out, &picture.legend[entry++], colour);
        fb_buffer_puts(out, "\r\n");
    }

    /* What did not fit beside the view goes under it. */
    while (entry < picture.entries) {
        for (size_t width = 0; entry < picture.entries; entry++) {
            width += 5 + label_length(&picture.legend[entry]);
            if (width > TERMINAL_WIDTH)
                break;
            draw_entry(out, &picture.legend[entry], colour);
        }
        fb_buffer_puts(out, "\r\n");
    }
}
