/* key.h - the names of an object's attributes. Any thread. */
#ifndef FIREBREAK_KEY_H
#define FIREBREAK_KEY_H

#ifdef __cplusplus
extern "C" {
#endif

enum fb_key {
    FB_KEY_CUSTOM, /* Any key that is not built in. It is known by its name. */
    FB_KEY_ARCH,   /* On a placeholder, the archetype that the file asked for. */
#define FB_KEY(constant, spelling, type) FB_KEY_##constant,
#include <firebreak/keys.def>
#undef FB_KEY
    FB_KEY_COUNT
};

/* The bits of a move mask. */
enum fb_move {
    FB_MOVE_WALK = 1,
    FB_MOVE_FLY_LOW = 2,
    FB_MOVE_FLY_HIGH = 4,
    FB_MOVE_SWIM = 8,
    FB_MOVE_BOAT = 16,
    FB_MOVE_ALL = 31,
};

/* Values of the `type` key that have a meaning here. */
enum fb_type {
    FB_TYPE_PLAYER = 1,
    FB_TYPE_TREASURE = 4,
    FB_TYPE_FOOD = 6,
    FB_TYPE_BOOK = 8,
    FB_TYPE_WEAPON = 15,
    FB_TYPE_PEDESTAL = 17,
    FB_TYPE_ALTAR = 18,
    FB_TYPE_LOCKED_DOOR = 20,
    FB_TYPE_SPECIAL_KEY = 21,
    FB_TYPE_DOOR = 23,
    FB_TYPE_KEY = 24,
    FB_TYPE_TIMED_GATE = 26,
    FB_TYPE_TRIGGER = 27,
    FB_TYPE_MAGIC_EAR = 29,
    FB_TYPE_TRIGGER_BUTTON = 30,
    FB_TYPE_TRIGGER_ALTAR = 31,
    FB_TYPE_TRIGGER_PEDESTAL = 32,
    FB_TYPE_MONEY = 36,
    FB_TYPE_MOVER = 40,
    FB_TYPE_TELEPORTER = 41,
    FB_TYPE_CREATOR = 42,
    FB_TYPE_DETECTOR = 51,
    FB_TYPE_TRIGGER_MARKER = 52,
    FB_TYPE_MARKER = 55,
    FB_TYPE_SPELL_WALL = 62,
    FB_TYPE_CHECKER = 64,
    FB_TYPE_EXIT = 66,
    FB_TYPE_SHOP_FLOOR = 68,
    FB_TYPE_SHOP_MAT = 69,
    FB_TYPE_DUPLICATOR = 83,
    FB_TYPE_GATE = 91,
    FB_TYPE_BUTTON = 92,
    FB_TYPE_LEVER = 93,
    FB_TYPE_PIT = 94,
    FB_TYPE_TRAPDOOR = 95,
    FB_TYPE_SIGN = 98,
    FB_TYPE_FORCE = 114,
    FB_TYPE_CONTAINER = 122,
};

/* The key as a file spells it. */
const char *fb_key_name(enum fb_key key);

#ifdef __cplusplus
}
#endif

#endif
