/* How objects and squares look to a graphical client: which objects are animated, the number of
 * each face, and the layers of pictures on a square. */
#include "server/view/faces.h"

#include "common/base/containers.h"
#include "common/base/util.h"
#include "server/view/things.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Which objects are animated all the time, as water and monsters are. */

static void note_is_animated(void *is_stopped, const struct fb_attribute *attribute)
{
    if (attribute->key == FB_KEY_IS_ANIMATED)
        *(bool *)is_stopped = attribute->integer == 0;
}

/* Only `is_animated 0` stops an animation. Most animated objects have no `is_animated` line. */
static bool is_stopped(const struct fb_object *head)
{
    bool is_so = false;
    fb_archetype_each_attribute(head->kind->archetype, note_is_animated, &is_so);
    fb_object_each_difference(head, note_is_animated, &is_so);
    return is_so;
}

/* How many ticks each frame of the object's `animation` is shown, or 0 if the animation does not
 * run by itself. A gate's frames, for example, show how far it is open. */
static uint8_t frame_ticks_of(const struct fb_object *object)
{
    const struct fb_object *head = thing_head(object);
    int type = fb_object_traits(head)->type;
    if (!fb_object_text(object, FB_KEY_ANIMATION) || object->flags & FB_OBJECT_TRANSIENT ||
        type == FB_TYPE_GATE || type == FB_TYPE_TIMED_GATE || type == FB_TYPE_PIT ||
        type == FB_TYPE_DETECTOR || is_stopped(head))
        return 0;
    double ticks = (double)fb_object_int(head, FB_KEY_ANIM_SPEED);
    double speed = fabs(fb_object_float(head, FB_KEY_SPEED));
    if (ticks <= 0 && speed > 0)
        ticks = MAX(1, 1 / speed);
    return (uint8_t)MAX(0, MIN(ticks, UINT8_MAX));
}

static void note_animation_key(void *is_own, const struct fb_attribute *attribute)
{
    enum fb_key key = attribute->key;
    *(bool *)is_own |= key == FB_KEY_ANIMATION || key == FB_KEY_ANIM_SPEED ||
                       key == FB_KEY_IS_ANIMATED || key == FB_KEY_SPEED;
}

/* Whether the object's animation may differ from its archetype's. */
static bool has_own_animation(const struct fb_object *object)
{
    const struct fb_object *head = thing_head(object);
    bool is_own = false;
    if (head->kind != head->kind->archetype->kind && fb_object_text(object, FB_KEY_ANIMATION))
        fb_object_each_difference(head, note_animation_key, &is_own);
    return is_own;
}

/* -------------------------------------------------------------------------------------------------
 * Numbering faces. */

struct numbered_face {
    struct face face;
    uint16_t number;
    UT_hash_handle hh;

    /* The face's name. For an animated face there follow a NUL, the animation's name, another NUL
     * and `frame_ticks`. */
    char key[];
};

struct faces {
    struct symbols *symbols;
    const struct fb_archetype *player; /* Players' bodies are drawn with its face. May be NULL. */
    struct numbered_face *by_name;
    struct fb_buffer key; /* The key of the last search, kept to spare an allocation. */
    uint16_t count, motions;
    struct numbered_face *by_number[LAST_FACE + 1];
    uint16_t by_archetype[]; /* 0 until it has been looked up. */
};

struct faces *faces_create(const struct fb_archetypes *archetypes, struct symbols *symbols)
{
    struct faces *faces =
        calloc(1, sizeof *faces + fb_archetypes_count(archetypes) * sizeof *faces->by_archetype);
    if (!faces)
        return NULL;
    faces->symbols = symbols;
    faces->player = fb_archetype_find(archetypes, "player");
    if (!faces->player)
        faces->player = fb_archetype_find(archetypes, "human_player");
    return faces;
}

void faces_free(struct faces *faces)
{
    if (!faces)
        return;
    HASH_CLEAR(hh, faces->by_name);
    for (size_t number = 1; number <= faces->count; number++)
        free(faces->by_number[number]);
    fb_buffer_free(&faces->key);
    free(faces);
}

const struct face *faces_at(const struct faces *faces, uint16_t number)
{
    return &faces->by_number[number]->face;
}

static const char *face_name(const struct fb_kind *kind)
{
    const char *name = fb_object_text(&(struct fb_object){.kind = kind}, FB_KEY_FACE);
    return name ? name : kind->archetype->name;
}

static bool is_one_picture(const struct fb_object *head)
{
    const struct fb_archetype *first = head->kind->archetype, *second = first->next_part;
    return fb_object_is(head, FB_TRAIT_HAS_PARTS) && second &&
           strcmp(face_name(first->kind), face_name(second->kind)) == 0;
}

static struct corner face_corner(const struct fb_object *object)
{
    const struct fb_object *head = thing_head(object);
    if (!is_one_picture(head))
        return (struct corner){0, 0};
    const struct fb_archetype *own = object->kind->archetype;
    int dx = 0, dy = 0;
    for (const struct fb_archetype *part = head->kind->archetype; part; part = part->next_part) {
        dx = MAX(dx, part->x - own->x);
        dy = MAX(dy, part->y - own->y);
    }
    return (struct corner){(uint8_t)MIN(dx, UINT8_MAX), (uint8_t)MIN(dy, UINT8_MAX)};
}

/* The entry has copies of the face's strings. Returns NULL if the table is full or memory ran
 * out. */
static struct numbered_face *add_face(struct faces *faces, const struct fb_buffer *key,
                                      const struct face *face)
{
    struct numbered_face *entry =
        faces->count < LAST_FACE ? calloc(1, sizeof *entry + key->length + 1) : NULL;
    if (!entry)
        return NULL;
    memcpy(entry->key, key->data, key->length);
    HASH_ADD_KEYPTR(hh, faces->by_name, entry->key, key->length, entry);
    if (!HASH_ADDED(entry)) {
        free(entry);
        return NULL;
    }
    entry->face = *face;
    entry->face.name = entry->key;
    entry->face.animation = face->animation ? strchr(entry->key, '\0') + 1 : NULL;
    entry->face.motion = face->animation ? ++faces->motions : 0;
    entry->number = ++faces->count;
    faces->by_number[entry->number] = entry;
    return entry;
}

/* The bundled world marks people with a glyph. Crossfire's have a race, or can hold a weapon. */
static bool is_person(const struct fb_object *head)
{
    const char *glyph = fb_object_custom(head, "glyph"), *race = fb_object_text(head, FB_KEY_RACE);
    if (glyph)
        return *glyph == 'p' || *glyph == '@';
    return (race && strcmp(race, "human") == 0) || fb_object_int(head, FB_KEY_CAN_USE_WEAPON);
}

/* If the face is new and `object` is not NULL, the rest of `face` is filled in from the object. */
static uint16_t number_of(struct faces *faces, struct face face, const struct fb_object *object)
{
    struct fb_buffer *key = &faces->key;
    fb_buffer_truncate(key, 0);
    fb_buffer_append(key, face.name, strlen(face.name) + (face.animation != NULL));
    if (face.animation) {
        fb_buffer_append(key, face.animation, strlen(face.animation) + 1);
        fb_buffer_append(key, &face.frame_ticks, 1);
    }
    if (key->failed || strcmp(face.name, BLANK_FACE) == 0)
        return 0;
    struct numbered_face *entry;
    HASH_FIND(hh, faces->by_name, key->data, key->length, entry);
    if (entry)
        return entry->number;

    if (object) {
        struct corner corner = face_corner(object);
        face.symbol = symbol_of(faces->symbols, object);
        face.traits = *fb_object_traits(object);
        face.is_person = is_person(thing_head(object));
        face.is_open_pit = symbol_is_open_pit(object);
        face.width = corner.dx + 1;
        face.height = corner.dy + 1;
    }
    entry = add_face(faces, key, &face);
    return entry ? entry->number : 0;
}

uint16_t faces_frame(struct faces *faces, const struct face *face, const char *name)
{
    struct face frame = *face;
    frame.name = name;
    frame.animation = NULL;
    return number_of(faces, frame, NULL);
}

static uint16_t number_by_name(struct faces *faces, const char *name,
                               const struct fb_object *object)
{
    struct face face = {.name = name, .frame_ticks = frame_ticks_of(object)};
    face.animation = face.frame_ticks ? fb_object_text(object, FB_KEY_ANIMATION) : NULL;
    return number_of(faces, face, object);
}

/* A mechanism with no animation has no face for its other states, so each state gets a face that
 * the server draws. The face is named after the state and the colour, as in `open_gate.80`. */
static uint16_t number_by_state(struct faces *faces, const struct symbol *state,
                                const struct fb_object *object)
{
    char name[sizeof state->label + sizeof ".255"];
    snprintf(name, sizeof name, "%s.%d", state->label, symbol_of(faces->symbols, object).colour);
    for (char *space; (space = strchr(name, ' '));)
        *space = '_';
    return number_by_name(faces, name, object);
}

uint16_t faces_number(struct faces *faces, const struct fb_object *object)
{
    if (object->flags & FB_OBJECT_TAIL && is_one_picture(object->head))
        object = object->head;
    const struct fb_kind *kind = object->kind;
    if (object->flags & FB_OBJECT_TRANSIENT) {
        if (!faces->player)
            return number_by_name(faces, "player", object);
        kind = faces->player->kind;
    }

    const struct fb_archetype *archetype = kind->archetype;
    if ((kind != archetype->kind && face_name(kind) != face_name(archetype->kind)) ||
        has_own_animation(object))
        return number_by_name(faces, face_name(kind), object);
    const struct symbol *state = kind != archetype->kind ? symbol_of_change(object) : NULL;
    if (state && !fb_object_text(object, FB_KEY_ANIMATION))
        return number_by_state(faces, state, object);
    uint16_t *known = &faces->by_archetype[archetype->index];
    if (!*known)
        *known = number_by_name(faces, face_name(kind), object);
    return *known;
}

/* -------------------------------------------------------------------------------------------------
 * Light, and the layers of a square. */

/* Crossfire has the same limit, and its maps are lit to suit it. */
enum { FARTHEST_GLOW = 4 };

static int64_t own_glow(const struct fb_object *object)
{
    return fb_object_int(object, FB_KEY_GLOW_RADIUS);
}

uint8_t glow_of(const struct fb_object *object)
{
    int64_t glow = own_glow(object);
    if (object->flags & FB_OBJECT_TRANSIENT && glow == 0)
        for (const struct fb_object *item = object->inventory; item; item = item->below)
            glow = MAX(glow, own_glow(item));
    return (uint8_t)MAX(0, MIN(glow, FARTHEST_GLOW));
}

/* The cache is the body's own `glow_radius`: 0 if nothing is cached, and -1 if the body carries no
 * light. */
void glow_remember(struct fb_world *world, struct fb_object *body)
{
    if (own_glow(body) != 0 || !body->inventory)
        return;
    int glow = glow_of(body);
    char value[8];
    snprintf(value, sizeof value, "%d", glow > 0 ? glow : -1);
    fb_object_set(world, body, FB_KEY_GLOW_RADIUS, value);
}

void glow_forget(struct fb_world *world, struct fb_object *body)
{
    if (own_glow(body) != 0)
        fb_object_set(world, body, FB_KEY_GLOW_RADIUS, "0");
}

/* Returns the highest free layer of those that suit the object, or NULL. */
static uint16_t *layer_for(struct layers *layers, const struct fb_object *object)
{
    int lowest = LAYER_FIXTURES, highest = LAYER_ITEMS - 1;
    if (fb_object_is(object, FB_TRAIT_FLOOR)) {
        lowest = highest = LAYER_FLOOR;
    } else if (object->flags & FB_OBJECT_TRANSIENT || fb_object_is(object, FB_TRAIT_MONSTER)) {
        lowest = highest = LAYER_CREATURE;
    } else if (thing_can_be_taken(object)) {
        lowest = LAYER_ITEMS;
        highest = LAYER_CREATURE - 1;
    }
    for (int layer = highest; layer >= lowest; layer--)
        if (!layers->faces[layer])
            return &layers->faces[layer];
    return NULL;
}

struct layers layers_of(struct faces *faces, const struct fb_object *top)
{
    struct layers layers = {0};
    bool under_floor = false;
    int left = PILE_DEPTH;
    for (const struct fb_object *object = top; object; object = thing_below(object, &left)) {
        uint8_t glow = glow_of(object);
        layers.glow = MAX(layers.glow, glow);
        bool is_body = object->flags & FB_OBJECT_TRANSIENT;
        if (!is_body && !thing_is_shown(object))
            continue;

        if (under_floor && !is_body) {
            /* Some floors, such as woods, are partly clear and are laid on another. */
            if (fb_object_is(object, FB_TRAIT_FLOOR) && !layers.faces[LAYER_FIXTURES]) {
                layers.faces[LAYER_FIXTURES] = layers.faces[LAYER_FLOOR];
                layers.faces[LAYER_FLOOR] = faces_number(faces, object);
            }
            continue;
        }
        under_floor |= fb_object_is(object, FB_TRAIT_FLOOR);
        struct corner corner = face_corner(object);
        uint16_t *layer = layer_for(&layers, object);
        if (corner.dx || corner.dy)
            layers.corner = corner;
        else if (layer)
            *layer = faces_number(faces, object);
    }
    return layers;
}
