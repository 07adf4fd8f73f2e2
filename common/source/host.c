/* Sources that the host adds, and the builder through which they make maps. firebreak/source.h has
 * the contract. Every argument is checked, so that a host cannot make a map that the store could
 * not read back. */
#include "common/source/source.h"

#include "common/base/containers.h"
#include "common/base/hash.h"
#include "common/format/reader.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

struct fb_builder {
    struct builder builder;
    struct read_context context; /* Its `error` points to the field below. */
    const char *path;
    const struct map_request *request;
    bool used_seed;
    struct fb_error error; /* The first failure, or FB_OK. */
};

static bool has_failed(const struct fb_builder *builder)
{
    return builder->error.status != FB_OK;
}

bool fb_builder_start(struct fb_builder *builder, const char *header)
{
    if (has_failed(builder))
        return false;
    if (builder->builder.map)
        return fb_fail(&builder->error, FB_INVALID, "%s: the map is started twice", builder->path);
    return fbi_read_header_text(&builder->context, builder->path,
                                (struct span){header, strlen(header)}, &builder->builder);
}

const char *fb_builder_parameters(const struct fb_builder *builder)
{
    return builder->request->parameters;
}

uint64_t fb_builder_seed(struct fb_builder *builder)
{
    builder->used_seed = true;
    return builder->request->seed;
}

static bool is_ready(struct fb_builder *builder)
{
    return !has_failed(builder) &&
           (builder->builder.map || fb_fail(&builder->error, FB_INVALID,
                                            "%s: the map has not been started", builder->path));
}

static bool is_ready_for(struct fb_builder *builder, const struct fb_object *object)
{
    return is_ready(builder) && (object || fb_fail(&builder->error, FB_INVALID,
                                                   "%s: the object is NULL", builder->path));
}

static struct fb_object *make_object(struct fb_builder *builder, const char *name)
{
    const struct fb_archetype *archetype = fb_archetype_find(builder->context.archetypes, name);
    if (!archetype)
        fb_fail(&builder->error, FB_INVALID, "%s: unknown archetype `%s`", builder->path, name);
    else if (!builder_ensure_spare(&builder->builder))
        fb_fail_memory(&builder->error);
    else
        return builder_take(&builder->builder, archetype->kind, FB_NO_ELEVATION);
    return NULL;
}

const struct fb_object *fb_builder_put(struct fb_builder *builder, const char *archetype, int x,
                                       int y)
{
    if (!is_ready(builder))
        return NULL;
    const struct fb_map *map = &builder->builder.map->public;
    if (!fb_map_contains(map, x, y)) {
        fb_fail(&builder->error, FB_INVALID, "%s: `%s` at %d,%d is outside the %d by %d map",
                builder->path, archetype, x, y, map->width, map->height);
        return NULL;
    }
    struct fb_object *object = make_object(builder, archetype);
    if (object)
        builder_place(&builder->builder, object, x, y);
    return object;
}

static unsigned depth_of(const struct fb_object *object)
{
    unsigned depth = 1;
    for (; object->flags & FB_OBJECT_HELD; object = object->holder)
        depth++;
    return depth;
}

const struct fb_object *fb_builder_give(struct fb_builder *builder, const char *archetype,
                                        const struct fb_object *holder)
{
    if (!is_ready_for(builder, holder))
        return NULL;

    /* A square with deeper nesting could be stored, but not read back. */
    if (depth_of(holder) == MAX_NESTING) {
        fb_fail(&builder->error, FB_INVALID, "%s: objects are nested more than %d deep",
                builder->path, MAX_NESTING);
        return NULL;
    }
    struct fb_object *object = make_object(builder, archetype);
    if (object)
        object_hold((struct fb_object *)holder, object);
    return object;
}

bool fb_builder_set(struct fb_builder *builder, const struct fb_object *object, enum fb_key key,
                    const char *value)
{
    if (!is_ready_for(builder, object))
        return false;
    if (key <= FB_KEY_ARCH || key >= FB_KEY_COUNT || key == FB_KEY_X || key == FB_KEY_Y ||
        fbi_key_type(key) == VALUE_TEXT)
        return fb_fail(
            &builder->error, FB_INVALID,
            "%s: a source can set only built-in keys, other than positions and text blocks",
            builder->path);

    /* The value must read back from the store as it is. */
    const char *name = fb_key_name(key);
    struct setting setting = {.key = key, .value = {value, strlen(value)}};
    if (!value[strspn(value, " \t")] || strpbrk(value, "\r\n") ||
        strlen(name) + 1 + setting.value.length > MAX_LINE)
        return fb_fail(&builder->error, FB_INVALID,
                       "%s: the value of `%s` is blank, or does not fit on one line", builder->path,
                       name);
    if (!fbi_setting_parse(&setting))
        return fb_fail(&builder->error, FB_INVALID, "%s: `%.*s` is not a valid `%s`", builder->path,
                       SPAN_ARGS(setting.value), name);
    return fbi_builder_set(&builder->builder, (struct fb_object *)object, &setting) ||
           fb_fail_memory(&builder->error);
}

/* -------------------------------------------------------------------------------------------------
 * The source, which calls the host's functions. */

static bool has_map(const struct source *source, const char *path)
{
    const struct fb_source *host = &CONTAINER_OF(source, struct host_source, source)->host;
    return !host->has || host->has(host->context, path);
}

/* The version is hashed, because a `source_hash` of 0 means none and a host may well begin with
 * version 0. */
static uint64_t hash_of(uint64_t version)
{
    uint64_t bytes = htole64(version);
    return XXH3_64bits(&bytes, sizeof bytes);
}

static struct map *build_map(const struct source *source, const struct map_request *request,
                             char name[PATH_MAX], const struct read_context *context)
{
    const struct fb_source *host = &CONTAINER_OF(source, struct host_source, source)->host;
    const char *path = request->original;
    stpcpy(name, path);
    if (!request->parameters && !has_map(source, path)) {
        fb_fail(context->error, FB_NOT_FOUND, "%s: its source has no such map", path);
        return NULL;
    }

    struct fb_builder builder = {.context = *context, .path = request->path, .request = request};
    builder.context.error = &builder.error;
    struct fb_error host_error; /* The default, in case the host fails without saying why. */
    fb_fail(&host_error, FB_INVALID, "%s: its source failed", path);
    uint64_t version = 0;

    profile_enter(context->profile, FB_PHASE_PARSE);
    fbi_builder_begin(&builder.builder, &context->origin, context->profile);
    bool built =
        host->build(host->context, path, &builder, &version, &host_error) && is_ready(&builder);
    fbi_builder_end(&builder.builder);

    struct map *map = builder.builder.map;
    if (!built) {
        *context->error = has_failed(&builder) ? builder.error : host_error;
        fbi_map_free(map);
        return NULL;
    }
    map->source_hash = hash_of(version);
    map->used_seed = builder.used_seed;
    return map;
}

bool fb_folder_add_source(struct fb_folder *folder, const char *prefix,
                          const struct fb_source *source, struct fb_error *error)
{
    char resolved[FB_MAX_PATH];
    if (prefix[0] != '/' || !fb_path_resolve("/", prefix, resolved))
        return fb_fail(error, FB_INVALID,
                       "a source's prefix must begin with `/` and be at most %d bytes long",
                       FB_MAX_PATH - 1);
    if (!source->build)
        return fb_fail(error, FB_INVALID, "the source for %s has no `build` function", resolved);
    struct host_source *added;
    LL_FOREACH (folder->added, added)
        if (strcmp(added->prefix, resolved) == 0)
            return fb_fail(error, FB_INVALID, "%s has a source already", resolved);

    added = calloc(1, sizeof *added + strlen(resolved) + 1);
    if (!added)
        return fb_fail_memory(error);
    added->source = (struct source){has_map, build_map};
    added->host = *source;
    stpcpy(added->prefix, resolved);
    LL_PREPEND(folder->added, added);
    return true;
}
