#include "test/unit/support_loader.h"

struct reading reading;

static void note_warning(void *context UNUSED, const struct fb_warning *warning)
{
    fb_buffer_printf(&reading.warnings, "%s:%u: [%s] %s\n", warning->file, warning->line,
                     warning->code, warning->message);
}

static const struct fb_warning_sink sink = {.warn = note_warning};

void unload(void)
{
    fb_map_free(reading.map);
    reading.map = NULL;
    fb_buffer_truncate(&reading.warnings, 0);
    EXPECT(fb_heap_is_empty(reading.heap));
}

static void close_loader(void)
{
    unload();
    fb_loader_close(reading.loader);
    reading.loader = NULL;
}

static void open_loader(const struct fb_line_observer *observer)
{
    struct fb_loader_options options = {
        .folder = reading.folder, .heap = reading.heap, .warnings = sink, .observer = observer};
    reading.loader = fb_loader_open(&options, &reading.error);
    EXPECT_MSG(reading.loader, "%s", reading.error.message);
}

static const struct fb_archetypes *open_folder(void)
{
    reading.folder = fb_folder_open("world", &sink, &reading.error);
    if (!reading.folder)
        return NULL;
    open_loader(NULL);
    return fb_folder_archetypes(reading.folder);
}

void reading_setup(void)
{
    struct fb_heap_options options = fb_heap_defaults();
    reading = (struct reading){0};
    reading.heap = fb_heap_create(faulty_backend(), &options, &reading.error);
    write_archetypes();
    EXPECT_MSG(reading.heap && open_folder(), "%s", reading.error.message);
}

void reading_teardown(void)
{
    close_loader();
    fb_folder_close(reading.folder);
    fb_heap_destroy(reading.heap);
    fb_buffer_free(&reading.warnings);
}

const struct fb_archetypes *use_archetypes(const char *text)
{
    close_loader();
    fb_folder_close(reading.folder);
    write_file("world/archetypes", text);
    return open_folder();
}

void use_observer(const struct fb_line_observer *observer)
{
    close_loader();
    open_loader(observer);
}

struct fb_map *try_load_path(const char *path)
{
    unload();
    reading.map = fb_loader_load(reading.loader, path, &reading.error);
    if (reading.map)
        expect_sound(reading.map);
    else
        EXPECT(fb_heap_is_empty(reading.heap));
    return reading.map;
}

struct fb_map *try_load(const char *bytes, size_t count)
{
    write_bytes("world/map", bytes, count);
    return try_load_path("/map");
}

struct fb_map *load(const char *text)
{
    EXPECT_MSG(try_load(text, strlen(text)), "%s", reading.error.message);
    return reading.map;
}

struct fb_object *load_object(const char *archetype, const char *lines)
{
    return fb_map_top(load(format(HEADER "arch %s\n%s\nend\n", archetype, lines)), 0, 0);
}

const char *refusal(const char *text)
{
    EXPECT_MSG(!try_load(text, strlen(text)), "this was accepted:\n%.300s", text);
    EXPECT_MSG(reading.error.status == FB_MALFORMED, "%s", reading.error.message);
    return reading.error.message;
}

const char *warnings(void)
{
    return fb_buffer_text(&reading.warnings);
}

const char *outcome(const char *text)
{
    const struct fb_map *map = try_load(text, strlen(text));
    if (!map)
        return format("%s%s\n", warnings(), reading.error.message);
    return format("%s%zu objects\n%s", warnings(), map->objects, map_text(map));
}
