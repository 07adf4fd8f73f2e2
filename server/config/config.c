/* The table of config keys, and filling in a config from its sources. */
#include "server/config/config.h"

#include <firebreak/backend.h>

#include "common/base/util.h"
#include "server/base/system.h"
#include "server/base/text.h"
#include "server/config/paths.h"
#include "server/config/value.h"
#include "server/config/yaml.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DAY INT64_C(86400000)
#define LOTS (INT64_C(1) << 50)
#define FIELD(member) offsetof(struct config, member), sizeof(((struct config *)0)->member)

enum { MAX_FILE_SIZE = 256 * 1024 };

static const struct key {
    const char *name;
    size_t offset, size;
    struct config_rule rule;
    enum { LIVE, NEEDS_RESTART } change;
} keys[] = {
    {"world.path", FIELD(world_path), {.type = CONFIG_PATH}, NEEDS_RESTART},
    {"world.start.map", FIELD(start_map), {.type = CONFIG_MAP}, LIVE},
    {"world.start.x", FIELD(start_x), {CONFIG_SQUARE, true, 0, FB_MAX_MAP_SIDE}, LIVE},
    {"world.start.y", FIELD(start_y), {CONFIG_SQUARE, true, 0, FB_MAX_MAP_SIDE}, LIVE},
    {"state", FIELD(state), {.type = CONFIG_PATH}, NEEDS_RESTART},
    {"tick", FIELD(tick), {CONFIG_DURATION, false, 1, 60000}, LIVE},
    {"listen.telnet", FIELD(telnet), {.type = CONFIG_ADDRESS}, NEEDS_RESTART},
    {"listen.crossfire", FIELD(crossfire), {.type = CONFIG_ADDRESS}, NEEDS_RESTART},
    {"listen.http", FIELD(http), {.type = CONFIG_ADDRESS}, NEEDS_RESTART},
    {"allocator.backend",
     offsetof(struct config, backend),
     sizeof(void *),
     {.type = CONFIG_BACKEND},
     LIVE},
    {"allocator.release_after",
     FIELD(policy.release_after),
     {CONFIG_DURATION, true, 0, 365 * DAY},
     LIVE},
    {"allocator.reserve", FIELD(heap.reserve), {CONFIG_BYTES, true, 0, INT64_C(1) << 32}, LIVE},
    {"allocator.block_size",
     FIELD(heap.block_size),
     {CONFIG_BYTES, false, 8 * KIB, 64 * KIB},
     LIVE},
    {"allocator.batch", FIELD(heap.batch), {CONFIG_BLOCKS, false, 1, 4096}, LIVE},
    {"allocator.high", FIELD(heap.high), {CONFIG_BLOCKS, false, 1, 65536}, LIVE},
    {"swap.timeout", FIELD(policy.timeout), {CONFIG_DURATION, true, 0, 365 * DAY}, LIVE},
    {"swap.max_objects", FIELD(policy.max_objects), {CONFIG_COUNT, true, 1, LOTS}, LIVE},
    {"swap.max_objects_low", FIELD(policy.max_objects_low), {CONFIG_COUNT, true, 1, LOTS}, LIVE},
    {"swap.max_memory", FIELD(policy.max_bytes), {CONFIG_BYTES, true, 1, LOTS}, LIVE},
    {"swap.reset", FIELD(policy.reset), {.type = CONFIG_SWITCH}, LIVE},
    {"swap.checkpoint", FIELD(policy.checkpoint), {CONFIG_DURATION, false, 0, DAY}, LIVE},
    {"game.monsters", FIELD(monsters), {.type = CONFIG_SWITCH}, LIVE},
    {"limits.connections", FIELD(max_connections), {CONFIG_COUNT, false, 1, 1000000}, LIVE},
    {"limits.login_timeout", FIELD(login_timeout), {CONFIG_DURATION, false, 1, DAY}, LIVE},
};

static_assert(COUNT_OF(keys) <= CONFIG_MAX_KEYS, "each key needs room for its origin");

static const struct key *find_key(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i].name, name) == 0)
            return &keys[i];
    return NULL;
}

/* The first key in the section `name`, or NULL if there is no such section. */
static const struct key *find_section(const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strncmp(keys[i].name, name, length) == 0 && keys[i].name[length] == '.')
            return &keys[i];
    return NULL;
}

static bool fail_at(struct config_origin origin, const char *key, const char *cause,
                    struct fb_error *error)
{
    if (origin.line > 0)
        return fb_fail(error, FB_INVALID, "%s:%u: %s: %s", origin.where, origin.line, key, cause);
    if (origin.where)
        return fb_fail(error, FB_INVALID, "%s: %s: %s", origin.where, key, cause);
    return fb_fail(error, FB_INVALID, "%s: %s", key, cause);
}

bool config_fail(const struct config *config, const char *key, struct fb_error *error,
                 const char *format, ...)
{
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail_at(config->origins[find_key(key) - keys], key, cause, error);
}

bool config_is_set(const struct config *config, const char *key)
{
    return config->origins[find_key(key) - keys].where != NULL;
}

bool config_is_overridden(const struct config *config, const char *key)
{
    return config_is_set(config, key) && config->origins[find_key(key) - keys].line == 0;
}

/* Suggests a key of the same name in another section, or else the nearest key or section. */
static void refuse_unknown(const char *name, char *cause, size_t size)
{
    char sections[COUNT_OF(keys)][32];
    const char *dot = strrchr(name, '.'), *leaf = dot ? dot + 1 : name;
    struct suggestion whole = {.wanted = name};
    const char *misplaced = NULL;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        dot = strrchr(keys[i].name, '.');
        suggestion_consider(&whole, keys[i].name);
        if (strcmp(dot ? dot + 1 : keys[i].name, leaf) == 0)
            misplaced = keys[i].name;
        snprintf(sections[i], sizeof sections[i], "%.*s", dot ? (int)(dot - keys[i].name) : 0,
                 keys[i].name);
        if (dot)
            suggestion_consider(&whole, sections[i]);
    }
    snprintf(cause, size, "unknown key; did you mean `%s`?", misplaced ? misplaced : whole.best);
}

struct filling {
    struct config *config;
    const char *where;
    bool is_file;
    struct fb_error *error;
};

static bool fill(void *context, const struct yaml_entry *entry)
{
    struct filling *filling = context;
    struct config_origin origin = {filling->where, filling->is_file ? entry->line : 0};
    const struct key *key = find_key(entry->key), *member = find_section(entry->key);
    struct fb_error cause = {0};
    if (member &&
        (entry->shape == SHAPE_SECTION || (entry->shape == SHAPE_VALUE && !*entry->value)))
        return true;

    if (member) {
        fb_fail(&cause, FB_INVALID, "this is a section; did you mean `%s`?", member->name);
    } else if (!key) {
        refuse_unknown(entry->key, cause.message, sizeof cause.message);
    } else if (entry->shape != SHAPE_VALUE) {
        fb_fail(&cause, FB_INVALID, "expected a single value, not a %s",
                entry->shape == SHAPE_LIST ? "list" : "section");
    } else if (filling->is_file && filling->config->origins[key - keys].line > 0) {
        fb_fail(&cause, FB_INVALID, "already set on line %u",
                filling->config->origins[key - keys].line);
    } else if (config_parse_value(&key->rule, entry->value,
                                  filling->is_file ? filling->where : NULL,
                                  (char *)filling->config + key->offset, &cause)) {
        filling->config->origins[key - keys] = origin;
        return true;
    }
    return fail_at(origin, entry->key, cause.message, filling->error);
}

static bool apply_file(struct config *config, const char *file, struct fb_error *error)
{
    struct fb_buffer text = {0};
    struct filling filling = {config, file, true, error};
    bool ok = system_read_file(file, &text, MAX_FILE_SIZE, error) &&
              config_walk_yaml(file, fb_buffer_text(&text), text.length, "", fill, &filling, error);
    fb_buffer_free(&text);
    if (!ok)
        error->status = FB_INVALID;
    return ok;
}

static bool apply_override(struct config *config, const struct config_override *override,
                           struct fb_error *error)
{
    char key[128];
    struct yaml_entry entry = {.key = override->key, .value = override->text};
    if (!entry.key) {
        const char *equals = strchr(override->text, '=');
        if (!equals)
            return fb_fail(error, FB_INVALID, "%s %s: expected KEY=VALUE, as in swap.timeout=10s",
                           override->option, override->text);
        snprintf(key, sizeof key, "%.*s", (int)(equals - override->text), override->text);
        entry = (struct yaml_entry){.key = key, .value = equals + 1};
    }

    /* A whole section may be given as YAML would have it: world.start={map: /town, x: 1, y: 2} */
    struct filling filling = {config, override->option, false, error};
    if (entry.value[0] == '{' && find_section(entry.key))
        return config_walk_yaml(override->option, entry.value, strlen(entry.value), entry.key, fill,
                                &filling, error);
    return fill(&filling, &entry);
}

static bool check_together(struct config *config, struct fb_error *error)
{
    const struct fb_policy *policy = &config->policy;
    if (policy->max_objects && policy->max_objects_low > policy->max_objects)
        return config_fail(config, "swap.max_objects_low", error,
                           "it is above swap.max_objects; the nearest valid value is %zu",
                           policy->max_objects);

    struct fb_error cause;
    if (fb_heap_options_check(&config->heap, &cause))
        return true;
    const char *culprit = config->heap.batch <= config->heap.high    ? "allocator.block_size"
                          : config_is_set(config, "allocator.batch") ? "allocator.batch"
                                                                     : "allocator.high";
    return config_fail(config, culprit, error, "%s", cause.message);
}

static void set_defaults(struct config *config)
{
    memset(config, 0, sizeof *config);
    strcpy(config->world_path, DEFAULT_WORLD);
    strcpy(config->start_map, "/town");
    strcpy(config->state, "state");
    config->start_x = config->start_y = -1;
    config->tick = 120;
    config->backend = fb_backend_at(0);
    config->heap = fb_heap_defaults();
    config->policy = fb_policy_defaults();
    config->monsters = true;
    config->max_connections = 2048;
    config->login_timeout = 60000;

    struct fb_error never;
    config_parse_value(&find_key("listen.telnet")->rule, "127.0.0.1:4000", NULL, &config->telnet,
                       &never);
    config_parse_value(&find_key("listen.crossfire")->rule, DEFAULT_CROSSFIRE_ADDRESS, NULL,
                       &config->crossfire, &never);
    config_parse_value(&find_key("listen.http")->rule, DEFAULT_HTTP_ADDRESS, NULL, &config->http,
                       &never);
}

/* With no world in the current folder, the default is the installed one. Its folder is read-only,
 * so the state then defaults to the user's XDG state folder. */
static bool use_installed_world(struct config *config, struct fb_error *error)
{
    if (holds_archetypes(DEFAULT_WORLD, ".") || !holds_archetypes(INSTALLED_WORLD, "."))
        return true;
    if (!config_is_set(config, "world.path"))
        strcpy(config->world_path, INSTALLED_WORLD);

    struct fb_error cause;
    return config_is_set(config, "state") ||
           xdg_state_folder(config->world_path, config->state, &cause) ||
           config_fail(config, "state", error, "%s", cause.message);
}

bool config_load(struct config *config, const struct config_source *source, struct fb_error *error)
{
    set_defaults(config);
    const char *file = source->file;
    if (!file && access(DEFAULT_CONFIG_FILE, F_OK) == 0)
        file = DEFAULT_CONFIG_FILE;
    if (file && !apply_file(config, file, error))
        return false;
    for (size_t i = 0; i < source->override_count; i++)
        if (!apply_override(config, &source->overrides[i], error))
            return false;
    return use_installed_world(config, error) && check_together(config, error);
}

void config_compare(const struct config *current, struct config *next, struct fb_buffer *changed,
                    struct fb_buffer *need_restart)
{
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const char *before = (const char *)current + key->offset;
        char *after = (char *)next + key->offset;
        if (memcmp(before, after, key->size) == 0)
            continue;
        struct fb_buffer *list = key->change == LIVE ? changed : need_restart;
        fb_buffer_printf(list, "%s%s", list->length > 0 ? ", " : "", key->name);
        if (key->change == NEEDS_RESTART)
            memcpy(after, before, key->size);
    }
}
