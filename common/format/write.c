/* Maps and objects, as text. Checkpoints are written on the loop, so this avoids printf(). */
#include "common/format/reader.h"

enum dialect { MAP_FILE, STORED };

static void write_line(struct fb_buffer *out, const char *key, const char *value)
{
    fb_buffer_puts(out, key);
    fb_buffer_append(out, " ", *value != '\0');
    fb_buffer_puts(out, value);
    fb_buffer_append(out, "\n", 1);
}

static void write_number(struct fb_buffer *out, const char *key, int16_t number)
{
    char digits[SHORT_DIGITS];
    write_line(out, key, spell_short(number, digits));
}

static void write_attributes(struct fb_buffer *out, const struct kind *kind)
{
    for (size_t i = 0; i < kind->count; i++) {
        const struct attribute *attribute = &kind->attributes[i];
        const char *name = attribute_name(kind, attribute);
        if (fbi_key_type(attribute->key) == VALUE_TEXT) {
            write_line(out, name, "");
            fb_buffer_puts(out, attribute_text(kind, attribute));
            fb_buffer_puts(out, "end");
            write_line(out, name, "");
        } else if (attribute->key != FB_KEY_ARCH) {
            write_line(out, name, attribute_text(kind, attribute));
        }
    }
}

static void write_position(struct fb_buffer *out, const struct fb_object *object,
                           enum dialect dialect)
{
    /* A stored square has its position in its row. */
    bool on_square = !(object->flags & FB_OBJECT_HELD) && object->map;
    if (on_square && dialect == STORED)
        return;
    const struct fb_archetype *archetype = object->kind->archetype;
    if (object->x != (on_square ? archetype->x : 0))
        write_number(out, "x", object->x);
    if (object->y != (on_square ? archetype->y : 0))
        write_number(out, "y", object->y);
}

static void write_start(struct fb_buffer *out, const struct fb_object *object, enum dialect dialect)
{
    write_line(out, "arch", fb_object_archetype_name(object));
    if (!kind_is_plain(object->kind))
        write_attributes(out, kind_of(object->kind));
    write_position(out, object, dialect);
    if (object->elevation != FB_NO_ELEVATION)
        write_number(out, "elevation", object->elevation);
    if (dialect == STORED && object->flags & FB_OBJECT_PLACED)
        write_line(out, PLACED_MARK, "");
}

void fbi_write_object_start(struct fb_buffer *out, const struct fb_object *object)
{
    write_start(out, object, STORED);
}

void fbi_write_object_end(struct fb_buffer *out)
{
    fb_buffer_append(out, "end\n", 4);
}

static void write_list(struct fb_buffer *out, struct fb_object *top, enum dialect dialect)
{
    for (const struct fb_object *object = fb_object_bottom(top); object; object = object->above) {
        if (object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT))
            continue;
        write_start(out, object, dialect);
        write_list(out, object->inventory, dialect);
        fbi_write_object_end(out);
    }
}

void fbi_write_objects(struct fb_buffer *out, struct fb_object *top)
{
    write_list(out, top, STORED);
}

void fb_map_write(const struct fb_map *map, struct fb_buffer *out)
{
    write_line(out, "arch", "map");
    fb_buffer_puts(out, map_of(map)->header);
    write_line(out, "end", "");
    for (int x = 0; x < map->width; x++)
        for (int y = 0; y < map->height; y++)
            write_list(out, fb_map_top(map, x, y), MAP_FILE);
}
