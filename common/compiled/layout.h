/* layout.h - a compiled map: what parsing its file gave, in a form that needs no parsing.
 *
 *     struct compiled_header
 *     its strings     each with a NUL: the header's lines, the name, the four tile paths as spelt
 *     marks           the map's bitmaps, for each of `compiled_marks`
 *     plain kinds     an archetype's index, in two bytes, for each
 *     other kinds     a struct compiled_kind for each, and then its attributes as in memory
 *     padding         to a multiple of four bytes, so that no record lies across two blocks
 *     records         the objects, square by square and from the bottom up
 *     file order      a count in four bytes, and that many struct stretch
 *     warnings        for each: its line in four bytes, and its code and message with their NULs
 *
 * Kinds are numbered in that order. Numbers are in the machine's own byte order. */
#ifndef COMMON_COMPILED_LAYOUT_H
#define COMMON_COMPILED_LAYOUT_H

#include "common/map/map.h"

/* Raise this when the layout changes, or when the parser makes something different of some text.
 * Copies with another number are ignored, as are copies that were made by another release or with
 * other keys, archetypes or artifacts. */
enum { COMPILED_FORMAT = 4 };

static const enum mark compiled_marks[] = {MARK_HEAD, MARK_ACTOR, MARK_TREASURE};

struct compiled_header {
    int32_t width, height, enter_x, enter_y;
    int32_t reset_timeout, darkness, difficulty;
    uint32_t fixed_reset, is_unique;
    uint32_t group_at, group_length; /* Within the header's lines. */
    uint32_t string_bytes, warning_bytes;
    uint32_t plain_kinds, other_kinds;
};

struct compiled_kind {
    struct fb_traits traits;
    uint16_t archetype, artifact;
    uint32_t count;
    uint32_t size; /* Of what follows. */
};

/* Nearly every object is one of these. Its `code` is its kind's number plus FIRST_KIND, times two,
 * plus one if it is on the square after the last object's. Lower codes are commands. */
struct record {
    uint16_t code;
    int16_t value; /* The object's elevation, or the command's operand. */
};

enum command {
    NEXT_COLUMN, /* Go to the first square of the next column. */
    SKIP_ROWS,   /* Go down as many squares as the operand says. */
    LONG_OBJECT, /* A struct long_record follows. */
    END_OF_MAP,
    FIRST_KIND
};

enum { SHORT_KINDS = (UINT16_MAX + 1) / 2 - FIRST_KIND };

/* An object that holds others or is held, or whose kind has too high a number for a record. What it
 * holds follows it, from the bottom up. */
struct long_record {
    uint32_t kind, holds;
    int16_t x, y; /* These count only for an object that is held. */
    int16_t elevation, unused;
};

/* Some objects that follow each other both in the file and in the records. Only objects that lie on
 * squares are counted. The stretches, one after another, give the file's order. */
struct stretch {
    uint32_t first, count;
};

#endif
