/* Choosing the symbol that stands for an object on a terminal.
 *
 * A mechanism's state comes first, then the object's `glyph` and `colour`, and then a guess from
 * its type, its traits and the words in its archetype's name. */
#include "server/view/symbols.h"

#include "common/base/util.h"
#include "server/base/text.h"
#include "server/view/things.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The colours are chosen to be readable on a dark terminal, and to keep the ground quieter than
 * what is on it. */
enum colour {
    WHITE = 231,
    GREY = 250,
    DARK_GREY = 243,
    RED = 203,
    ORANGE = 208,
    YELLOW = 220,
    BROWN = 137,
    SAND = 186,
    GREEN = 71,
    DARK_GREEN = 28,
    CYAN = 80,
    BLUE = 33,
    DARK_BLUE = 26,
    MAGENTA = 171,
    PINK = 218,
};

const struct symbol own_symbol = {"@ ", WHITE, PROMINENCE_PLAYER, "you"};

struct symbols {
    size_t count;
    struct symbol by_archetype[]; /* A symbol has no glyph until it has been worked out. */
};

struct symbols *symbols_create(const struct fb_archetypes *archetypes)
{
    size_t count = fb_archetypes_count(archetypes);
    struct symbols *symbols = calloc(1, sizeof *symbols + count * sizeof(struct symbol));
    if (symbols)
        symbols->count = count;
    return symbols;
}

void symbols_free(struct symbols *symbols)
{
    free(symbols);
}

static void set_label(struct symbol *symbol, const char *label)
{
    size_t length = text_prefix_size(label, LONGEST_LABEL);
    memset(symbol->label, 0, sizeof symbol->label);
    memcpy(symbol->label, label, length);
}

static struct symbol make_symbol(const char *glyph, enum colour colour, enum prominence prominence,
                                 const char *label)
{
    struct symbol symbol = {{glyph[0], glyph[1]}, (uint8_t)colour, (uint8_t)prominence, ""};
    set_label(&symbol, label);
    return symbol;
}

static char printable(char c)
{
    return c > ' ' && c <= '~' ? c : ' ';
}

/* -------------------------------------------------------------------------------------------------
 * Guessing a symbol. */

static bool name_has_any(const struct fb_object *object, const char *words)
{
    const char *name = object->kind->archetype->name;
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (memmem(name, strlen(name), words, length))
            return true;
    }
    return false;
}

static bool blocks(const struct fb_object *object)
{
    return fb_object_traits(object)->move_block & FB_MOVE_WALK;
}

static bool is_set(const struct fb_object *object, enum fb_key key)
{
    return fb_object_int(object, key) != 0;
}

/* Returns the symbol of the first rule that has a word of the archetype's name, and that agrees
 * with the object on whether it blocks. Returns NULL if there is none. */
static const struct symbol *guess_terrain(const struct fb_object *object)
{
    enum passage { OPEN, SOLID, EITHER };
    static const struct {
        const char *words;
        enum passage passage;
        struct symbol symbol;
    } rules[] = {
        {"lava volcano", EITHER, {"~~", RED, PROMINENCE_GROUND, "lava"}},
        {"bridge pier ford", OPEN, {"==", BROWN, PROMINENCE_GROUND, "bridge"}},
        {"shallow", EITHER, {"~ ", CYAN, PROMINENCE_GROUND, "shallows"}},
        {"sea lake river moat pond water falls", SOLID, {"~~", BLUE, PROMINENCE_GROUND, "water"}},
        {"mountain", SOLID, {"/\\", WHITE, PROMINENCE_GROUND, "peak"}},
        {"hedge tree", SOLID, {"&&", GREEN, PROMINENCE_GROUND, "hedge"}},
        {"mountain", OPEN, {"^^", GREY, PROMINENCE_GROUND, "mountains"}},
        {"road path paved", OPEN, {": ", SAND, PROMINENCE_GROUND, "road"}},
        {"cobble", OPEN, {". ", GREY, PROMINENCE_GROUND, "cobbles"}},
        {"woodfloor woodl", OPEN, {". ", BROWN, PROMINENCE_GROUND, "boards"}},
        {"hills dunes", OPEN, {"^ ", BROWN, PROMINENCE_GROUND, "hills"}},
        {"tree woods forest evergreen jungle palm",
         OPEN,
         {"& ", DARK_GREEN, PROMINENCE_GROUND, "trees"}},
        {"swamp marsh", OPEN, {"\" ", CYAN, PROMINENCE_GROUND, "marsh"}},
        {"brush fern flower farm", OPEN, {"\" ", GREEN, PROMINENCE_GROUND, "plants"}},
        {"grass steppe", OPEN, {", ", GREEN, PROMINENCE_GROUND, "grass"}},
        {"beach desert sand wasteland", OPEN, {". ", SAND, PROMINENCE_GROUND, "sand"}},
        {"snow glacier drifts cloud fog", OPEN, {". ", WHITE, PROMINENCE_GROUND, "snow or cloud"}},
    };
    enum passage passage = blocks(object) ? SOLID : OPEN;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if ((rules[i].passage == passage || rules[i].passage == EITHER) &&
            name_has_any(object, rules[i].words))
            return &rules[i].symbol;
    return NULL;
}

static struct symbol guess_scenery(const struct fb_object *object)
{
    const struct symbol *terrain = guess_terrain(object);
    if (terrain)
        return *terrain;
    if (fb_object_is(object, FB_TRAIT_WATER))
        return blocks(object) ? make_symbol("~~", BLUE, PROMINENCE_GROUND, "water")
                              : make_symbol("~ ", CYAN, PROMINENCE_GROUND, "shallows");
    if (blocks(object))
        return fb_object_is(object, FB_TRAIT_BLOCKS_VIEW)
                   ? make_symbol("##", GREY, PROMINENCE_GROUND, "wall")
                   : make_symbol("[]", DARK_GREY, PROMINENCE_GROUND, "obstacle");
    return fb_object_is(object, FB_TRAIT_FLOOR)
               ? make_symbol(". ", DARK_GREY, PROMINENCE_GROUND, "floor")
               : make_symbol("o ", BROWN, PROMINENCE_GROUND, "fixture");
}

static struct symbol guess_item(uint8_t type)
{
    switch (type) {
    case FB_TYPE_FOOD:
        return make_symbol("% ", ORANGE, PROMINENCE_THING, "something to eat");
    case FB_TYPE_MONEY:
        return make_symbol("$ ", YELLOW, PROMINENCE_THING, "money");
    case FB_TYPE_WEAPON:
        return make_symbol(") ", CYAN, PROMINENCE_THING, "a weapon");
    case FB_TYPE_BOOK:
        return make_symbol("? ", WHITE, PROMINENCE_THING, "something to read");
    default:
        return make_symbol("* ", MAGENTA, PROMINENCE_THING, "something to take");
    }
}

static struct symbol guess_creature(const struct fb_object *creature, const char *name)
{
    bool peaceful =
        fb_object_int(creature, FB_KEY_UNAGGRESSIVE) || fb_object_int(creature, FB_KEY_FRIENDLY);
    char glyph[] = {isalpha((unsigned char)name[0]) ? name[0] : '?', ' '};
    return make_symbol(glyph, peaceful ? PINK : RED, PROMINENCE_CREATURE, name);
}

/* An entrance shows the initials of the last two words of its name, because those differ more than
 * the first words do: "Scorn Gem Shop" is GS, and "House of Healing" is HH. A name of one word
 * gives its first two letters. */
static struct symbol guess_way_in(const char *name)
{
    char glyph[] = {'>', ' '};
    size_t words = 0;
    for (const char *word = name; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        bool is_filler = words > 0 && length <= 3 && islower((unsigned char)word[0]);
        if (isalnum((unsigned char)word[0]) && !is_filler) {
            char initial = (char)toupper((unsigned char)word[0]);
            glyph[0] = words == 0 ? initial : glyph[words > 1];
            glyph[1] = words++ == 0 ? printable(word[1]) : initial;
        }
        word += length;
    }
    return make_symbol(glyph, YELLOW, PROMINENCE_WAY, name);
}

/* Only the first walkable part of a building shows its initials, so that it reads as one block. */
static bool is_lettered(const struct fb_object *object, const struct fb_object *head)
{
    if (object == head || !blocks(head))
        return object == head;
    const struct fb_archetype *part = head->kind->archetype->next_part;
    while (part && part->kind->traits.move_block & FB_MOVE_WALK)
        part = part->next_part;
    return part == object->kind->archetype;
}

static struct symbol guess_exit(const struct fb_object *object, const struct fb_object *head)
{
    if (blocks(object))
        return make_symbol("##", ORANGE, PROMINENCE_GROUND, "building");
    if (!fb_object_text(head, FB_KEY_SLAYING))
        return make_symbol("::", DARK_GREY, PROMINENCE_GROUND, "closed way");
    return is_lettered(object, head) ? guess_way_in(fb_object_name(head))
                                     : make_symbol("::", ORANGE, PROMINENCE_GROUND, "way in");
}

static struct symbol guess_symbol(const struct fb_object *object, const struct fb_object *head)
{
    uint8_t type = fb_object_traits(head)->type;
    if (type == FB_TYPE_EXIT)
        return guess_exit(object, head);
    if (type == FB_TYPE_DOOR || type == FB_TYPE_LOCKED_DOOR)
        return type == FB_TYPE_DOOR ? make_symbol("++", BROWN, PROMINENCE_WAY, "door")
                                    : make_symbol("++", RED, PROMINENCE_WAY, "locked door");
    if (type == FB_TYPE_GATE || type == FB_TYPE_TIMED_GATE)
        return make_symbol("||", CYAN, PROMINENCE_WAY, "gate");
    if (type == FB_TYPE_SHOP_MAT)
        return make_symbol("$$", YELLOW, PROMINENCE_WAY, "shop mat");
    if (type == FB_TYPE_TELEPORTER && !fb_object_is(head, FB_TRAIT_FLOOR))
        return make_symbol("{}", MAGENTA, PROMINENCE_WAY, "teleporter");
    if (type == FB_TYPE_SIGN)
        return make_symbol("! ", YELLOW, PROMINENCE_THING, "sign");
    if (fb_object_is(head, FB_TRAIT_ALIVE) && !fb_object_is(head, FB_TRAIT_BLOCKS_VIEW))
        return guess_creature(head, fb_object_name(head));
    if (fb_object_is(head, FB_TRAIT_ALIVE))
        return make_symbol("##", BROWN, PROMINENCE_GROUND, "barrier");
    if (blocks(object) && is_set(head, FB_KEY_CAN_ROLL))
        return make_symbol("O ", GREY, PROMINENCE_THING, "something to push");
    return thing_can_be_taken(object) ? guess_item(type) : guess_scenery(object);
}

/* -------------------------------------------------------------------------------------------------
 * States, and symbols that a map chooses. */

static void apply_colour(struct symbol *symbol, const char *name)
{
    static const struct {
        const char *name;
        uint8_t colour;
    } colours[] = {
        {"white", WHITE},   {"grey", GREY},       {"dark_grey", DARK_GREY},   {"red", RED},
        {"orange", ORANGE}, {"yellow", YELLOW},   {"brown", BROWN},           {"sand", SAND},
        {"green", GREEN},   {"cyan", CYAN},       {"dark_green", DARK_GREEN}, {"blue", BLUE},
        {"pink", PINK},     {"magenta", MAGENTA}, {"dark_blue", DARK_BLUE},
    };
    for (size_t i = 0; name && i < COUNT_OF(colours); i++)
        if (strcmp(colours[i].name, name) == 0)
            symbol->colour = colours[i].colour;
}

bool symbol_is_open_pit(const struct fb_object *object)
{
    uint8_t type = fb_object_traits(object)->type;
    return type == FB_TYPE_PIT ? fb_object_int(object, FB_KEY_WC) <= 0
                               : type == FB_TYPE_TRAPDOOR && is_set(object, FB_KEY_VALUE);
}

/* The symbol for the state that a mechanism is in, or NULL if that state has no special symbol. */
static const struct symbol *symbol_of_state(const struct fb_object *object)
{
    static const struct symbol open_gate = {"' ", CYAN, PROMINENCE_GROUND, "open gate"},
                               moving_gate = {"|'", CYAN, PROMINENCE_WAY, "moving gate"},
                               lever = {"\\_", YELLOW, PROMINENCE_THING, "lever"},
                               pulled_lever = {"_/", YELLOW, PROMINENCE_THING, "pulled lever"},
                               button = {"=-", YELLOW, PROMINENCE_THING, "button"},
                               pressed_button = {"_-", YELLOW, PROMINENCE_THING, "pressed button"},
                               altar = {"TT", WHITE, PROMINENCE_THING, "altar"},
                               used_altar = {"TT", DARK_GREY, PROMINENCE_THING, "used altar"},
                               open_pit = {"()", RED, PROMINENCE_WAY, "open pit"},
                               shut_pit = {"--", BROWN, PROMINENCE_GROUND, "shut pit"};
    bool is_floor = fb_object_is(object, FB_TRAIT_FLOOR);
    switch (fb_object_traits(object)->type) {
    case FB_TYPE_GATE:
    case FB_TYPE_TIMED_GATE:
        if (!blocks(object))
            return &open_gate;
        return is_set(object, FB_KEY_SIGNALLED) && fb_object_float(object, FB_KEY_SPEED) != 0
                   ? &moving_gate
                   : NULL;
    case FB_TYPE_LEVER:
    case FB_TYPE_TRIGGER:
        return is_set(object, FB_KEY_VALUE) ? &pulled_lever : &lever;
    case FB_TYPE_BUTTON:
    case FB_TYPE_PEDESTAL:
    case FB_TYPE_TRIGGER_BUTTON:
    case FB_TYPE_TRIGGER_PEDESTAL:
    case FB_TYPE_DETECTOR:
        return is_set(object, FB_KEY_VALUE) ? &pressed_button : &button;
    case FB_TYPE_ALTAR:
        return is_set(object, FB_KEY_VALUE) ? &used_altar : &altar;
    case FB_TYPE_TRIGGER_ALTAR:
        return is_set(object, FB_KEY_TICKS_LEFT) ? &used_altar : &altar;
    case FB_TYPE_PIT:
        return symbol_is_open_pit(object) ? &open_pit : is_floor ? NULL : &shut_pit;
    case FB_TYPE_TRAPDOOR:
        return symbol_is_open_pit(object) ? &open_pit : NULL;
    default:
        return NULL;
    }
}

const struct symbol *symbol_of_change(const struct fb_object *object)
{
    const struct symbol *state = symbol_of_state(object);
    const struct fb_object plain = {.kind = object->kind->archetype->kind};
    return state && state != symbol_of_state(&plain) ? state : NULL;
}

static struct symbol choose_symbol(const struct fb_object *object, const struct fb_object *head)
{
    /* An object's own `glyph` is used only while the object is in its archetype's state. */
    const struct symbol *state =
        fb_object_custom(object, "glyph") ? symbol_of_change(object) : symbol_of_state(object);
    if (state) {
        /* Maps tell levers and buttons apart by colour, so those keep their own `colour`. */
        struct symbol symbol = *state;
        if (symbol.colour == YELLOW)
            apply_colour(&symbol, fb_object_custom(object, "colour"));
        return symbol;
    }

    struct symbol symbol = guess_symbol(object, head);
    const char *glyph = fb_object_custom(object, "glyph");
    if (glyph) {
        symbol.glyph[0] = printable(glyph[0]);
        symbol.glyph[1] = printable(glyph[1]);
        set_label(&symbol, fb_object_name(head));
    }
    apply_colour(&symbol, fb_object_custom(object, "colour"));
    return symbol;
}

struct symbol symbol_of(struct symbols *symbols, const struct fb_object *object)
{
    if (object->flags & FB_OBJECT_TRANSIENT)
        return make_symbol("@ ", CYAN, PROMINENCE_PLAYER, "another player");
    if (object->flags & FB_OBJECT_TAIL)
        return choose_symbol(object, object->head);
    const struct fb_archetype *archetype = object->kind->archetype;
    if (object->kind != archetype->kind)
        return choose_symbol(object, object);

    assert(archetype->index < symbols->count);
    struct symbol *known = &symbols->by_archetype[archetype->index];
    if (!known->glyph[0])
        *known = choose_symbol(object, object);
    return *known;
}
