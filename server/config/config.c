/* Loading the server's settings.
 *
 * The table `keys` gives each key's type, its limits and its place in struct config. config_load()
 * sets the defaults, applies the file and then the overrides, and last checks the keys that depend
 * on each other. It records where each key was set, so that an error can point there. */
#include "server/config/config.h"

#include <firebreak/backend.h>

#include "common/base/file.h"
#include "server/base/text.h"

#include <assert.h>
#include <ctype.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

/* -------------------------------------------------------------------------------------------------
 * Lists of web origins. */

#define ORIGIN_SEPARATORS " \t\n,'\""
#define ORIGIN_EXAMPLE "as in https://mud.example.org or http://localhost:8080"

/* The length of the host name or address at the start of `text`, without any port. */
static size_t host_length(const char *text)
{
    if (*text == '[') {
        size_t length = 1 + strspn(text + 1, "0123456789abcdefABCDEF:.");
        return length > 1 && text[length] == ']' ? length + 1 : 0;
    }
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("-._", text[length])))
        length++;
    return length;
}

/* A browser sends an origin in lower case, with no final slash and no default port. */
static bool append_origin(char *list, char *origin, struct fb_error *error)
{
    if (strchr(origin, '*'))
        return fb_fail(error, FB_INVALID, "`%s` has a wildcard; name each site, " ORIGIN_EXAMPLE,
                       origin);
    for (char *letter = origin; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    bool is_secure = strncmp(origin, "https://", strlen("https://")) == 0;
    if (!is_secure && strncmp(origin, "http://", strlen("http://")) != 0)
        return fb_fail(error, FB_INVALID,
                       "`%s` does not begin with http:// or https://; write it " ORIGIN_EXAMPLE,
                       origin);

    char *host = strchr(origin, '/') + 2, *path = strchr(host, '/');
    if (path && path[1])
        return fb_fail(error, FB_INVALID, "`%s` has a path; did you mean `%.*s`?", origin,
                       (int)(path - origin), origin);
    if (path)
        *path = '\0';
    char *end = host + host_length(host);
    long usual = is_secure ? 443 : 80, port = usual;
    if (end == host || (*end && (*end != ':' || !text_to_long(end + 1, 1, UINT16_MAX, &port))))
        return fb_fail(error, FB_INVALID, "`%s` has a bad host or port; write it " ORIGIN_EXAMPLE,
                       origin);
    *end = '\0';

    size_t used = strlen(list), room = ORIGINS_SIZE - used;
    int length = port == usual ? snprintf(list + used, room, "%s ", origin)
                               : snprintf(list + used, room, "%s:%ld ", origin, port);
    return (size_t)length < room || fb_fail(error, FB_INVALID, "the list is too long");
}

/* `text` is `off`, or origins with spaces or commas between them, perhaps in square brackets. */
static bool parse_origins(const char *text, char list[ORIGINS_SIZE], struct fb_error *error)
{
    memset(list, 0, ORIGINS_SIZE);
    if (fbi_config_is_off(text))
        return true;
    size_t length = strlen(text), brackets = *text == '[' && text[length - 1] == ']';
    char words[ORIGINS_SIZE], *rest;
    if (length >= sizeof words)
        return fb_fail(error, FB_INVALID, "the list is too long");
    snprintf(words, sizeof words, "%.*s", (int)(length - 2 * brackets), text + brackets);
    for (char *word = strtok_r(words, ORIGIN_SEPARATORS, &rest); word;
         word = strtok_r(NULL, ORIGIN_SEPARATORS, &rest))
        if (!append_origin(list, word, error))
            return false;
    return true;
}

bool origins_include(const char *list, const char *origin)
{
    for (size_t length; *list; list += length + 1) {
        length = strcspn(list, " ");
        if (length == strlen(origin) && strncasecmp(list, origin, length) == 0)
            return true;
    }
    return false;
}

bool origins_include_host(const char *list, const char *host)
{
    size_t length = host_length(host);
    if (host[length] &&
        (host[length] != ':' || !text_to_long(host + length + 1, 0, UINT16_MAX, &(long){0})))
        return false;
    while ((list = strstr(list, "://"))) {
        list += strlen("://");
        if (host_length(list) == length && strncasecmp(list, host, length) == 0)
            return true;
    }
    return false;
}

/* -------------------------------------------------------------------------------------------------
 * Parsing values. */

static bool is_on(const char *text)
{
    return !strcasecmp(text, "on") || !strcasecmp(text, "yes") || !strcasecmp(text, "true");
}

static bool is_near(const char *text, const char *word)
{
    struct suggestion suggestion = {.wanted = text};
    fbi_suggestion_consider(&suggestion, word);
    return suggestion.distance <= 1;
}

static bool parse_switch(const char *text, bool *value, struct fb_error *error)
{
    *value = is_on(text);
    if (*value || fbi_config_is_off(text))
        return true;
    /* A word such as `of` is as near to `on` as to `off`, and gets no suggestion. */
    bool near_on = is_near(text, "on") || is_near(text, "yes") || is_near(text, "true");
    bool near_off = is_near(text, "off") || is_near(text, "no") || is_near(text, "false");
    return fb_fail(error, FB_INVALID, "`%s` is neither on nor off%s", text,
                   near_on == near_off ? ""
                   : near_on           ? "; did you mean `on`?"
                                       : "; did you mean `off`?");
}

static bool parse_auto(const char *text, enum config_auto *value, struct fb_error *error)
{
    *value = is_on(text) ? CONFIG_IS_ON : fbi_config_is_off(text) ? CONFIG_IS_OFF : CONFIG_IS_AUTO;
    return *value != CONFIG_IS_AUTO || strcasecmp(text, "auto") == 0 ||
           fb_fail(error, FB_INVALID, "`%s` is none of `auto`, `on` and `off`%s", text,
                   is_near(text, "auto") ? "; did you mean `auto`?" : "");
}

static bool parse_gates(const char *text, bool *need_signals, struct fb_error *error)
{
    *need_signals = strcasecmp(text, "signal") == 0;
    if (*need_signals || strcasecmp(text, "walk") == 0)
        return true;
    return fb_fail(error, FB_INVALID, "`%s` is neither `walk` nor `signal`%s", text,
                   is_near(text, "walk")     ? "; did you mean `walk`?"
                   : is_near(text, "signal") ? "; did you mean `signal`?"
                                             : "");
}

static bool parse_level(const char *text, enum log_level *level, struct fb_error *error)
{
    struct suggestion suggestion = {.wanted = text};
    for (enum log_level each = LOG_DEBUG; each <= LOG_ERROR; each++) {
        if (strcasecmp(text, log_level_name(each)) == 0) {
            *level = each;
            return true;
        }
        fbi_suggestion_consider(&suggestion, log_level_name(each));
    }
    struct short_text hint = {""};
    if (fbi_suggestion_is_close(&suggestion))
        hint = fbi_short_text("; did you mean `%s`?", suggestion.best);
    return fb_fail(error, FB_INVALID, "`%s` is none of `debug`, `info`, `warning` and `error`%s",
                   text, hint.text);
}

static bool is_ipv6(const char *text)
{
    return uv_ip6_addr(text, 0, &(struct sockaddr_in6){0}) == 0;
}

/* The message does not suggest a single address, because the choice decides who can connect. */
static bool refuse_host(const char *text, const char *host, long port, struct fb_error *error)
{
    if (is_ipv6(host))
        return fb_fail(error, FB_INVALID,
                       "an IPv6 address goes in brackets and quotes: write '[%s]:%ld'", host, port);
    if (is_ipv6(text))
        return fb_fail(error, FB_INVALID, "`%s` has no port; give one as in '[%s]:4000'", text,
                       text);
    return fb_fail(error, FB_INVALID,
                   "`%s` is not an IP address, and names are not looked up; `127.0.0.1:%ld` is for "
                   "this machine only, and `0.0.0.0:%ld` for anyone",
                   *host ? host : text, port, port);
}

/* HOST:PORT, [IPv6]:PORT, or a port alone, which is on loopback. No name is looked up. */
static bool parse_address(const char *text, listen_address *value, struct fb_error *error)
{
    memset(value, 0, sizeof *value);
    if (fbi_config_is_off(text))
        return true;

    char host[64] = "127.0.0.1";
    const char *colon = strrchr(text, ':');
    bool is_v6 = colon && text[0] == '[' && colon[-1] == ']';
    if (colon && strncmp(text, "localhost:", strlen("localhost:")) != 0)
        snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * is_v6, text + is_v6);
    long port;
    if (!text_to_long(colon ? colon + 1 : text, 0, UINT16_MAX, &port))
        return fb_fail(error, FB_INVALID,
                       "`%s` has no port from 0 to 65535; give one as in 127.0.0.1:4000, or `off`",
                       text);
    if ((is_v6 ? uv_ip6_addr(host, (int)port, (struct sockaddr_in6 *)value)
               : uv_ip4_addr(host, (int)port, (struct sockaddr_in *)value)) != 0)
        return refuse_host(text, host, port, error);
    return true;
}

/* Other keys take `off`, but as a path it would quietly make a folder called `off`. */
static bool parse_path(const char *text, const char *file, char *value, struct fb_error *error)
{
    if (!expand_path(text, file, value, error))
        return false;
    bool means_none = fbi_config_is_off(text) || strcasecmp(text, "none") == 0;
    return !means_none || access(value, F_OK) == 0 ||
           fb_fail(error, FB_INVALID,
                   "this cannot be turned off; for a folder of that name, write `./%s`", text);
}

static bool parse_cache(const char *text, const char *file, struct cache_setting *value,
                        struct fb_error *error)
{
    memset(value, 0, sizeof *value);
    value->place = is_on(text)                                                ? CACHE_IN_STATE
                   : fbi_config_is_off(text) || strcasecmp(text, "none") == 0 ? CACHE_OFF
                                                                              : CACHE_AT_PATH;
    return value->place != CACHE_AT_PATH || expand_path(text, file, value->path, error);
}

/* The name goes into the log, the metrics and JSON, which are all UTF-8. */
static bool is_plain_text(const char *text)
{
    struct fb_buffer safe = {0};
    text_append_safe(&safe, text, " ");
    bool is_plain = strcmp(fb_buffer_text(&safe), text) == 0;
    fb_buffer_free(&safe);
    return is_plain;
}

static bool parse_backend(const char *text, const char *file, const struct fb_backend **backend,
                          struct fb_error *error)
{
    /* The libraries that have been named by path, so that a reload finds the same backend. */
    static struct fb_registry opened;
    char name[PATH_MAX];
    if (!(strchr(text, '/') && strpbrk(text, "~$")
              ? expand_path(text, file, name, error)
              : fbi_config_resolve_backend(text, file, name, error)))
        return false;
    if (fbi_config_names_library(name) && !is_plain_text(name))
        return fb_fail(error, FB_INVALID,
                       "a library's path must be UTF-8, with no control characters");
    *backend = fb_registry_find(&opened, name, error);
    if (*backend && fbi_config_names_library(name))
        fb_registry_add(&opened, *backend, &(struct fb_error){0});
    return *backend != NULL;
}

static bool parse_memory(struct config_rule rule, const char *text, size_t *bytes,
                         struct fb_error *error)
{
    rule.type = CONFIG_BYTES;
    *bytes = AUTO_MEMORY;
    if (strcasecmp(text, "auto") == 0)
        return true;
    if (is_near(text, "auto"))
        return fb_fail(error, FB_INVALID, "`%s` is not a size; did you mean `auto`?", text);
    return fbi_config_parse_number(&rule, text, bytes, error);
}

bool config_parse_value(const struct config_rule *rule, const char *text, const char *file,
                        void *value, struct fb_error *error)
{
    if (!*text)
        return fb_fail(error, FB_INVALID, "the value is missing");
    switch (rule->type) {
    case CONFIG_PATH:
        memset(value, 0, PATH_MAX);
        return (rule->may_be_off && fbi_config_is_off(text)) ||
               parse_path(text, file, value, error);
    case CONFIG_MAP:
        memset(value, 0, FB_MAX_PATH);
        return fb_path_resolve("/", text, value) ||
               fb_fail(error, FB_INVALID, "the map path is too long");
    case CONFIG_SWITCH:
        return parse_switch(text, value, error);
    case CONFIG_AUTO:
        return parse_auto(text, value, error);
    case CONFIG_ORIGINS:
        return parse_origins(text, value, error);
    case CONFIG_GATES:
        return parse_gates(text, value, error);
    case CONFIG_LEVEL:
        return parse_level(text, value, error);
    case CONFIG_CACHE:
        return parse_cache(text, file, value, error);
    case CONFIG_ADDRESS:
        return parse_address(text, value, error);
    case CONFIG_BACKEND:
        return parse_backend(text, file, value, error);
    case CONFIG_MEMORY:
        return parse_memory(*rule, text, value, error);
    default:
        return fbi_config_parse_number(rule, text, value, error);
    }
}

/* -------------------------------------------------------------------------------------------------
 * The table of keys. */

#define LOTS (INT64_C(1) << 50)
#define FIELD(member) CONFIG_FIELD(struct config, member)

enum { MAX_FILE_SIZE = 256 * 1024 };

static const struct config_key keys[] = {
    {"world.path", FIELD(world_path), {.type = CONFIG_PATH}, CONFIG_NEEDS_RESTART},
    {"world.archetypes", FIELD(archetypes), {CONFIG_PATH, true, 0, 0}, CONFIG_NEEDS_RESTART},
    {"world.cache", FIELD(cache), {.type = CONFIG_CACHE}, CONFIG_NEEDS_RESTART},
    {"world.treasure", FIELD(treasure), {.type = CONFIG_SWITCH}, CONFIG_NEEDS_RESTART},
    {"world.start.map", FIELD(start_map), {.type = CONFIG_MAP}, CONFIG_LIVE},
    {"world.start.x", FIELD(start_x), {CONFIG_SQUARE, true, 0, FB_MAX_MAP_SIDE}, CONFIG_LIVE},
    {"world.start.y", FIELD(start_y), {CONFIG_SQUARE, true, 0, FB_MAX_MAP_SIDE}, CONFIG_LIVE},
    {"state", FIELD(state), {.type = CONFIG_PATH}, CONFIG_NEEDS_RESTART},
    {"tick", FIELD(tick), {CONFIG_DURATION, false, 1, 60000}, CONFIG_LIVE},
    {"listen.telnet", FIELD(telnet), {.type = CONFIG_ADDRESS}, CONFIG_NEEDS_RESTART},
    {"listen.crossfire", FIELD(crossfire), {.type = CONFIG_ADDRESS}, CONFIG_NEEDS_RESTART},
    {"listen.http", FIELD(http), {.type = CONFIG_ADDRESS}, CONFIG_NEEDS_RESTART},
    {"listen.dashboard", FIELD(dashboard), {.type = CONFIG_ADDRESS}, CONFIG_NEEDS_RESTART},
    {"play.enabled", FIELD(play), {CONFIG_AUTO, true, 0, 0}, CONFIG_NEEDS_RESTART},
    {"play.origins", FIELD(play_origins), {CONFIG_ORIGINS, true, 0, 0}, CONFIG_NEEDS_RESTART},
    ALLOCATOR_KEYS(struct config, backend, policy.release_after, heap),
    {"swap.timeout", FIELD(policy.timeout), {CONFIG_DURATION, true, 0, 365 * DAY}, CONFIG_LIVE},
    {"swap.max_objects", FIELD(policy.max_objects), {CONFIG_COUNT, true, 1, LOTS}, CONFIG_LIVE},
    {"swap.max_objects_low",
     FIELD(policy.max_objects_low),
     {CONFIG_COUNT, true, 1, LOTS},
     CONFIG_LIVE},
    {"swap.max_memory", FIELD(policy.max_bytes), {CONFIG_MEMORY, true, 1, LOTS}, CONFIG_LIVE},
    {"swap.reset", FIELD(policy.reset), {.type = CONFIG_SWITCH}, CONFIG_LIVE},
    {"swap.checkpoint", FIELD(policy.checkpoint), {CONFIG_DURATION, false, 0, DAY}, CONFIG_LIVE},
    {"game.monsters", FIELD(monsters), {.type = CONFIG_SWITCH}, CONFIG_LIVE},
    {"game.gates", FIELD(gates_need_signals), {.type = CONFIG_GATES}, CONFIG_LIVE},
    {"limits.connections", FIELD(max_connections), {CONFIG_COUNT, false, 1, 1000000}, CONFIG_LIVE},
    {"limits.login_timeout", FIELD(login_timeout), {CONFIG_DURATION, false, 1, DAY}, CONFIG_LIVE},
    {"log.level", FIELD(log_level), {.type = CONFIG_LEVEL}, CONFIG_LIVE},
};

static_assert(COUNT_OF(keys) <= CONFIG_MAX_KEYS, "each key needs room for its origin");

static const struct config_table table = {keys, COUNT_OF(keys)};

static const struct config_key *find_key(const char *name)
{
    return fbi_config_find_key(&table, name);
}

bool config_fail(const struct config *config, const char *key, struct fb_error *error,
                 const char *format, ...)
{
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fbi_config_fail_at(config->origins[find_key(key) - keys], key, cause, error);
}

bool config_is_set(const struct config *config, const char *key)
{
    return config->origins[find_key(key) - keys].where != NULL;
}

struct short_text config_size_text(size_t bytes)
{
    return bytes % MIB == 0   ? fbi_short_text("%zuMiB", bytes / MIB)
           : bytes % KIB == 0 ? fbi_short_text("%zuKiB", bytes / KIB)
                              : fbi_short_text("%zu", bytes);
}

bool config_is_set_by(const struct config *config, const char *key, const char *option)
{
    return config_is_set(config, key) &&
           strcmp(config->origins[find_key(key) - keys].where, option) == 0;
}

bool config_is_overridden(const struct config *config, const char *key)
{
    return config_is_set(config, key) && config->origins[find_key(key) - keys].line == 0;
}

bool address_is_loopback(const listen_address *address)
{
    if (address->ss_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;
    const struct in6_addr *v6 = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(v6) ||
           (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr[12] == IN_LOOPBACKNET);
}

bool config_allows_play(const struct config *config)
{
    return config->http.ss_family != AF_UNSPEC &&
           (config->play == CONFIG_IS_AUTO ? address_is_loopback(&config->http)
                                           : config->play == CONFIG_IS_ON);
}

/* -------------------------------------------------------------------------------------------------
 * Loading. */

static bool parse_for_reader(const struct config_reader *reader, const struct config_rule *rule,
                             const char *text, void *value, struct fb_error *cause)
{
    return config_parse_value(rule, text, reader->is_file ? reader->where : NULL, value, cause);
}

static bool apply_file(struct config *config, const char *file, struct fb_error *error)
{
    struct fb_buffer text = {0};
    struct config_reader reader = {&table,           config, config->origins, file, true,
                                   parse_for_reader, error};
    struct yaml_visitor visitor = {.visit = fbi_config_fill, .context = &reader};
    bool ok = fbi_read_file(file, &text, MAX_FILE_SIZE, error) &&
              fbi_yaml_walk(file, fb_buffer_text(&text), text.length, "", &visitor, error);
    fb_buffer_free(&text);
    if (!ok)
        error->status = FB_INVALID;
    return ok;
}

static bool apply_override(struct config *config, const struct config_override *override,
                           struct fb_error *error)
{
    char key[128];
    struct yaml_entry entry = {.key = override->key, .value = override->text, .is_literal = true};
    if (!entry.key) {
        const char *equals = strchr(override->text, '=');
        if (!equals)
            return fb_fail(error, FB_INVALID, "%s %s: expected KEY=VALUE, as in swap.timeout=10s",
                           override->option, override->text);
        snprintf(key, sizeof key, "%.*s", (int)(equals - override->text), override->text);
        entry = (struct yaml_entry){.key = key, .value = equals + 1};
    }

    /* A whole section may be given as YAML would have it: world.start={map: /town, x: 1, y: 2} */
    struct config_reader reader = {
        &table, config, config->origins, override->option, false, parse_for_reader, error};
    struct yaml_visitor visitor = {.visit = fbi_config_fill, .context = &reader};
    if (entry.value[0] == '{' && fbi_config_find_section(&table, entry.key))
        return fbi_yaml_walk(override->option, entry.value, strlen(entry.value), entry.key,
                             &visitor, error);
    return fbi_config_fill(&reader, &entry);
}

static bool check_together(struct config *config, struct fb_error *error)
{
    const struct fb_policy *policy = &config->policy;
    if (policy->max_objects && policy->max_objects_low > policy->max_objects)
        return config_fail(config, "swap.max_objects_low", error,
                           "it is above swap.max_objects; the nearest valid value is %zu",
                           policy->max_objects);

    struct fb_error cause;
    return fb_heap_options_check(&config->heap, &cause) ||
           fbi_config_blame_heap(&table, config->origins, &config->heap, cause.message, error);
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
    config->policy.max_bytes = AUTO_MEMORY;
    config->treasure = true;
    config->monsters = true;
    config->max_connections = 2048;
    config->login_timeout = 60000;
    config->log_level = LOG_INFO;

    struct fb_error never;
    parse_address("127.0.0.1:4000", &config->telnet, &never);
    parse_address(DEFAULT_CROSSFIRE_ADDRESS, &config->crossfire, &never);
    parse_address(DEFAULT_HTTP_ADDRESS, &config->http, &never);
}

/* With no world in the current folder, the default is the installed one. Its folder is read-only,
 * so the state then defaults to the user's XDG state folder. */
static bool use_installed_world(struct config *config, struct fb_error *error)
{
    bool has_bare_maps = *config->archetypes && strcmp(config->world_path, DEFAULT_WORLD) == 0 &&
                         access(DEFAULT_WORLD, F_OK) == 0;
    if (has_bare_maps || holds_archetypes(DEFAULT_WORLD, ".") ||
        !holds_archetypes(INSTALLED_WORLD, "."))
        return true;
    if (!config_is_set(config, "world.path"))
        strcpy(config->world_path, INSTALLED_WORLD);

    struct fb_error cause;
    return config_is_set(config, "state") ||
           xdg_state_folder(config->world_path, config->state, config->state_alias, &cause) ||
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
    bool lacks_world = !config_is_set(config, "world.path") && !*config->archetypes &&
                       !holds_archetypes(DEFAULT_WORLD, ".");
    bool is_recalled = source->recalls_world && lacks_world && config_is_set(config, "state") &&
                       config_recall_world(config);
    if (!is_recalled && !use_installed_world(config, error))
        return false;
    config->identity = config_identify_world(config);
    return check_together(config, error);
}

void config_compare(const struct config *current, struct config *next, struct fb_buffer *changed,
                    struct fb_buffer *need_restart)
{
    for (const struct config_key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const char *before = (const char *)current + key->offset;
        char *after = (char *)next + key->offset;
        if (memcmp(before, after, key->size) == 0 &&
            !config_leads_elsewhere(current, key->name, &next->identity))
            continue;
        struct fb_buffer *list = key->change == CONFIG_LIVE ? changed : need_restart;
        fb_buffer_printf(list, "%s%s", list->length > 0 ? ", " : "", key->name);
        if (key->change == CONFIG_NEEDS_RESTART)
            memcpy(after, before, key->size);
    }
    next->identity = current->identity;
}
