/* Reading the `allocator:` section of a host's config file. This has a file to itself so that a
 * host that links statically needs libyaml and utf8proc only if it calls
 * fb_allocator_settings_read(). */
#include <firebreak/settings.h>

#include "common/base/config_table.h"
#include "common/base/file.h"
#include "common/base/text.h"

#include <string.h>

#define SECTION "allocator"

/* The file may hold all of the host's settings, so the limit is generous. It is there to stop the
 * reading of an endless file, such as a device. */
#define MAX_FILE_SIZE (16 * MIB)

static const struct config_key keys[] = {
    ALLOCATOR_KEYS(struct fb_allocator_settings, backend, release_after, heap),
};

static const struct config_table table = {keys, COUNT_OF(keys)};

struct host_reader {
    struct config_reader reader;
    const struct fb_registry *registry;
};

static bool parse(const struct config_reader *reader, const struct config_rule *rule,
                  const char *text, void *value, struct fb_error *cause)
{
    const struct host_reader *host = CONTAINER_OF(reader, const struct host_reader, reader);
    if (rule->type != CONFIG_BACKEND)
        return fbi_config_parse_number(rule, text, value, cause);
    char name[PATH_MAX];
    const struct fb_backend **backend = value;
    return fbi_config_resolve_backend(text, reader->where, name, cause) &&
           (*backend = fb_registry_find(host->registry, name, cause));
}

static size_t edits_between(const char *a, const char *b)
{
    struct suggestion suggestion = {.wanted = a};
    fbi_suggestion_consider(&suggestion, b);
    return suggestion.distance;
}

/* Whether a section's name is like `allocator`, as `alloc` and `allocation` are. The host may
 * really have such a section, so is_ours() also looks at the keys in it. */
static bool resembles_section(const char *name)
{
    return edits_between(name, SECTION) <= 3 || strncasecmp(name, "alloc", strlen("alloc")) == 0;
}

static bool is_key_of_section(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcasecmp(name, keys[i].name + strlen(SECTION ".")) == 0)
            return true;
    return false;
}

/* Whether the entry is in the `allocator:` section, or was probably meant to be. */
static bool is_ours(const struct yaml_entry *entry)
{
    size_t length = strcspn(entry->key, ".");
    char first[64] = "";
    memcpy(first, entry->key, MIN(length, sizeof first - 1));
    if (edits_between(first, SECTION) <= 1)
        return true;
    if (entry->shape != SHAPE_VALUE)
        return false;
    if (entry->key[length] == '.')
        return resembles_section(first) && is_key_of_section(entry->key + length + 1);

    /* A key that has lost its indentation, or one such as `allocator_backend`. */
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (edits_between(entry->key, keys[i].name) <= 1)
            return true;
    return !fbi_yaml_is_null(entry->value) && is_key_of_section(entry->key);
}

static bool wants(void *context UNUSED, const struct yaml_entry *entry)
{
    return is_ours(entry) || (entry->shape == SHAPE_SECTION && !strchr(entry->key, '.') &&
                              resembles_section(entry->key));
}

static bool visit(void *reader, const struct yaml_entry *entry)
{
    return !is_ours(entry) || fbi_config_fill(reader, entry);
}

bool fb_allocator_settings_read(struct fb_allocator_settings *settings, const char *file,
                                const struct fb_registry *registry, struct fb_error *error)
{
    const struct fb_registry built_in = {0};
    struct fb_allocator_settings next = fb_allocator_defaults();
    struct config_origin origins[COUNT_OF(keys)] = {0};
    struct host_reader host = {{&table, &next, origins, file, true, parse, error},
                               registry ? registry : &built_in};
    struct yaml_visitor visitor = {visit, wants, &host.reader};

    struct fb_buffer text = {0};
    bool ok = fbi_read_file(file, &text, MAX_FILE_SIZE, error) &&
              fbi_yaml_walk(file, fb_buffer_text(&text), text.length, "", &visitor, error);
    fb_buffer_free(&text);
    if (!ok)
        return false;

    struct fb_error cause;
    if (!fb_heap_options_check(&next.heap, &cause))
        return fbi_config_blame_heap(&table, origins, &next.heap, cause.message, error);
    *settings = next;
    return true;
}
