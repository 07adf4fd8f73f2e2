/* config.h - the server's settings: their defaults, then a YAML file, then `--set` overrides.
 * firebreak.yaml lists every key.
 *
 * A config is plain data, which may be copied and needs no freeing. Only the main thread may load
 * one or parse a value, and any thread may call the other functions. A function that fails returns
 * false or NULL, and fills in `error`. */
#ifndef SERVER_CONFIG_CONFIG_H
#define SERVER_CONFIG_CONFIG_H

#include <firebreak/buffer.h>
#include <firebreak/error.h>
#include <firebreak/world.h>

#include "common/base/config_table.h"
#include "server/base/log.h"

#include <limits.h>
#include <sys/socket.h>

enum { ORIGINS_SIZE = 2048 };

/* If one of these default ports is taken, the server listens on a free port instead. */
#define DEFAULT_CROSSFIRE_ADDRESS "127.0.0.1:13327"
#define DEFAULT_HTTP_ADDRESS "127.0.0.1:4080"

/* `swap.max_memory: auto`. To a world it is no limit, until the server puts its own in the place.
 */
#define AUTO_MEMORY SIZE_MAX

#define DEFAULT_WORLD "maps"
#define DEFAULT_CONFIG_FILE "firebreak.yaml"

/* An `ss_family` of AF_UNSPEC is a listener that is off. */
typedef struct sockaddr_storage listen_address;

struct cache_setting {
    enum { CACHE_IN_STATE, CACHE_AT_PATH, CACHE_OFF } place;
    char path[PATH_MAX];
};

/* Where the settings come from. It borrows its strings, which must outlive any reload. */
struct config_source {
    const char *file; /* Or NULL, for DEFAULT_CONFIG_FILE if there is one. */
    struct config_override {
        const char *option; /* As typed, for messages: "--set" or "--world". */
        const char *key;    /* Or NULL, if the text is KEY=VALUE. */
        const char *text;
    } overrides[64];
    size_t override_count;
    bool recalls_world; /* The default world is the last that was served from the state folder. */
};

enum config_auto { CONFIG_IS_AUTO, CONFIG_IS_ON, CONFIG_IS_OFF };

/* Identifies a file or a folder. All zeroes means that it does not exist. */
struct file_identity {
    uint64_t device, inode, birth;
};

/* The files that world.path and world.archetypes led to when the config was loaded. Deploying a new
 * release of the maps can change these while the keys keep their values. */
struct world_identity {
    struct file_identity folder, maps, archetypes, archetypes_folder;
};

struct config {
    char world_path[PATH_MAX];
    char archetypes[PATH_MAX]; /* Empty if they are in the world's folder. */
    struct world_identity identity;
    struct cache_setting cache;
    char start_map[FB_MAX_PATH];
    int start_x, start_y; /* Or -1. */
    char state[PATH_MAX];
    char state_alias[PATH_MAX]; /* Or empty; see xdg_state_folder(). */
    int64_t tick;
    listen_address telnet, crossfire, http, dashboard;
    bool any_port_will_do; /* Use a free port if the given one is taken. No key sets this. */
    enum config_auto play;
    char play_origins[ORIGINS_SIZE]; /* A list for origins_include(). */
    const struct fb_backend *backend;
    struct fb_heap_options heap;
    struct fb_policy policy;
    bool treasure;
    bool monsters, gates_need_signals;
    size_t max_connections;
    int64_t login_timeout;
    enum log_level log_level;

    struct config_origin origins[CONFIG_MAX_KEYS];
};

/* -------------------------------------------------------------------------------------------------
 * config.c: loading a config, and comparing two. */

/* On failure the error names the file and line or the option, the cause, and the nearest choice. */
bool config_load(struct config *config, const struct config_source *source, struct fb_error *error);

/* Whether `key` was given a value, and does not merely have its default. */
bool config_is_set(const struct config *config, const char *key);

/* Whether this option gave `key` its value. */
bool config_is_set_by(const struct config *config, const char *key, const char *option);

/* Whether `key` was given a value on the command line. */
bool config_is_overridden(const struct config *config, const char *key);

/* Whether listen.http lets browsers play. By default it does so only on a loopback address. */
bool config_allows_play(const struct config *config);

bool address_is_loopback(const listen_address *address);

/* Fails with FB_INVALID, blaming the place where `key` was set. */
bool config_fail(const struct config *config, const char *key, struct fb_error *error,
                 const char *format, ...) FB_PRINTF(4, 5);

/* Lists in `changed` the keys whose values differ, separated by commas. Keys that cannot change on
 * a running server are listed in `need_restart` instead, and get their current values back in
 * `next`. world.path and world.archetypes also count as changed if they now lead to other files. */
void config_compare(const struct config *current, struct config *next, struct fb_buffer *changed,
                    struct fb_buffer *need_restart);

/* Stores what `text` means in `value`. A relative path is taken from the folder of `file`, unless
 * that is NULL. On failure the error gives the cause and what would be valid. */
bool config_parse_value(const struct config_rule *rule, const char *text, const char *file,
                        void *value, struct fb_error *error);

/* A size as a config has it, exactly: `105MiB`, `250000KiB` or `1001`. */
struct short_text config_size_text(size_t bytes);

/* For a list of web origins, such as `https://mud.example.org`. The list is text: each origin as a
 * browser would send it, followed by a space. origins_include_host() tells whether a `Host` header
 * names the host of any origin in the list, on any port. */
bool origins_include(const char *list, const char *origin);
bool origins_include_host(const char *list, const char *host);

/* -------------------------------------------------------------------------------------------------
 * paths.c: the folders and maps that a config names. */

/* Replaces a leading `~` or `~USER`, and each `$NAME` or `${NAME}`, as a shell would. A path that
 * is then relative is taken from the folder of `file`, unless that is NULL. Fails with FB_INVALID
 * if a user or a variable is unknown. All of `path` is written, so that two can be compared as
 * bytes. */
bool expand_path(const char *text, const char *file, char path[PATH_MAX], struct fb_error *error);

/* Whether the file `folder`/`inner`/archetypes exists. */
bool holds_archetypes(const char *folder, const char *inner);

/* Sets `state` to the world's state folder under $XDG_STATE_HOME, or else under $HOME. If neither
 * is set, `state` is unchanged. Fails with FB_INVALID if the path is too long.
 *
 * If `world_path` has a symbolic link in it, `alias` is set too, and the caller makes `alias` a
 * link to the state folder. The same `world_path` then finds the same state, even after its link
 * has been pointed at a new release. */
bool xdg_state_folder(const char *world_path, char state[PATH_MAX], char alias[PATH_MAX],
                      struct fb_error *error);

/* config_record_world() writes the world's paths into the state folder, if it can.
 * config_recall_world() sets them from there, and returns whether it did. */
void config_record_world(const struct config *config);
bool config_recall_world(struct config *config);

/* Looks up what the world's paths lead to now. config_load() puts this in the config. */
struct world_identity config_identify_world(const struct config *config);

/* Whether `key` is one of the world's paths, and leads elsewhere in `now` than in the config. */
bool config_leads_elsewhere(const struct config *config, const char *key,
                            const struct world_identity *now);

/* Fails with FB_IO if world.path or world.archetypes leads elsewhere now than when the config was
 * loaded. What has been read since then may be a mixture of two worlds. */
bool config_check_same_world(const struct config *config, struct fb_error *error);

/* Opens the world's folder, or fails with FB_INVALID if the config names none. */
struct fb_folder *config_open_folder(const struct config *config,
                                     const struct fb_warning_sink *warnings,
                                     struct fb_error *error);

/* Like config_open_folder(), but also reads the treasure lists, unless `world.treasure` is off. */
struct fb_folder *config_open_folder_to_play(const struct config *config,
                                             const struct fb_warning_sink *warnings,
                                             struct fb_error *error);

/* Sets `path` to the cache's folder. Returns false if `world.cache` is off. */
bool config_cache_folder(const struct config *config, char path[PATH_MAX]);

/* Makes `folder` use the config's cache, unless `world.cache` is off. */
bool config_use_cache(const struct config *config, struct fb_folder *folder,
                      struct fb_error *error);

/* The options for a world on `folder`, with no hooks. They borrow from the config. */
struct fb_world_options config_world_options(const struct config *config,
                                             const struct fb_folder *folder);

/* Fails unless the start map exists. If it is the default, `/town`, and the world has only Scorn,
 * the config is changed to start in Scorn. With `suggest` the error names the map with the nearest
 * path, which means opening every file. */
bool config_check_start(struct config *config, const struct fb_folder *folder, bool suggest,
                        struct fb_error *error);

/* Appends "; did you mean `PATH`?" for the map nearest to `path`, if there are any. With
 * `or_folder`, PATH may be a folder of maps. */
void config_suggest_map(const struct fb_folder *folder, const char *path, bool or_folder,
                        struct fb_buffer *out);

#endif
