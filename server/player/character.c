/* The characters: their places, their bodies, and their records in the store.
 *
 * A change only puts the character on the list `unsaved`. When the world captures a checkpoint it
 * calls characters_save(), which adds a record for each character on that list. So a character and
 * the squares that it changed are committed together. */
#include "server/player/character.h"

#include <firebreak/lifetime.h>
#include <firebreak/player.h>

#include "server/view/faces.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void make_key(const char *name, char key[MAX_NAME + 1])
{
    size_t length = strnlen(name, MAX_NAME);
    for (size_t i = 0; i < length; i++)
        key[i] = (char)tolower((unsigned char)name[i]);
    key[length] = '\0';
}

struct character *character_find(struct characters *characters, const char *name)
{
    /* The key of a longer name would be cut, and could then be somebody else's. */
    if (strlen(name) > MAX_NAME)
        return NULL;
    char key[MAX_NAME + 1] = "";
    make_key(name, key);
    struct character *character;
    HASH_FIND_STR(characters->by_key, key, character);
    return character;
}

static void free_character(struct character *character)
{
    free(character->secret);
    free(character->level);
    fb_buffer_free(&character->packed);
    free(character);
}

static struct character *new_character(struct characters *characters, const char *name,
                                       const char *secret)
{
    struct character *character = calloc(1, sizeof *character);
    if (!character)
        return NULL;
    snprintf(character->name, sizeof character->name, "%s", name);
    make_key(name, character->key);
    character->secret = strdup(secret);
    if (character->secret)
        HASH_ADD_STR(characters->by_key, key, character);
    if (HASH_ADDED(character))
        return character;
    free_character(character);
    return NULL;
}

struct character *character_add(struct characters *characters, const char *name, const char *secret)
{
    struct character *character = new_character(characters, name, secret);
    if (character)
        character_changed(characters, character);
    return character;
}

struct character *character_add_guest(struct characters *characters)
{
    /* With a space in it, this is no name that a new character can take. */
    char name[MAX_NAME + 1];
    do
        snprintf(name, sizeof name, "guest %u", ++characters->guests_so_far);
    while (character_find(characters, name));
    return new_character(characters, name, "");
}

bool character_is_guest(const struct character *character)
{
    return character->secret[0] == '\0';
}

/* -------------------------------------------------------------------------------------------------
 * Places and changes. */

static void set_site(struct character *character, struct fb_site *site)
{
    if (site == character->place.site)
        return;
    fb_site_ref(site);
    fb_site_unref(character->place.site);
    character->place.site = site;
}

static void set_seen_reset(struct character *character, int64_t number)
{
    character->seen_reset = number;
    character->entry_is_new = !character_is_guest(character);
}

void character_set_place(struct character *character, struct fb_place place)
{
    set_site(character, place.site);
    character->place = place;
    if (character_missed_reset(character))
        set_seen_reset(character, fb_site_last_reset(place.site));
}

static bool is_tiled(const struct fb_map *map)
{
    for (int edge = 0; map && edge < FB_EDGES; edge++)
        if (map->tiles[edge])
            return true;
    return false;
}

/* Coming back to a map undoes the way that led from it. */
static void forget_entrances_from(struct character *character, const struct fb_site *site)
{
    for (size_t i = 0; i < character->entrance_count; i++)
        if (character->entrances[i].site == site)
            character->entrance_count = i;
}

/* A level is never tiled, so an entrance's site lasts without a reference. */
void character_note_journey(struct character *character, const struct fb_site *destination,
                            bool is_by_exit)
{
    struct fb_place from = character->place, *entrances = character->entrances;
    if (destination == from.site)
        return;
    if (!is_by_exit) {
        character->entrance_count = 0;
    } else if (is_tiled(fb_site_map(from.site))) {
        forget_entrances_from(character, from.site);
        if (character->entrance_count == MAX_ENTRANCES)
            memmove(entrances, entrances + 1, --character->entrance_count * sizeof *entrances);
        entrances[character->entrance_count++] = from;
    }
    forget_entrances_from(character, destination);
}

bool character_missed_reset(const struct character *character)
{
    const struct fb_site *site = character->place.site;
    return character->seen_reset < (site ? fb_site_last_reset(site) : 0);
}

void character_return(struct characters *characters, struct character *character)
{
    struct fb_site *site = character->level
                               ? fb_world_find_site(characters->world, NULL, character->level)
                               : character->place.site;
    bool has_ended = character->level ? !site || fb_site_lifetime(site) != FB_LIFETIME_LEVEL
                                      : site && fb_site_lifetime(site) == FB_LIFETIME_GONE;
    set_site(character, has_ended ? NULL : site);
    if (has_ended)
        set_seen_reset(character, -1);
    free(character->level);
    character->level = NULL;
}

void character_moved(struct characters *characters, struct character *character)
{
    if (!character->unsaved)
        LL_PREPEND2(characters->unsaved, character, next_unsaved);
    character->unsaved = true;
    struct fb_object *body = fb_object_resolve(characters->world, character->body);
    if (body)
        fb_world_expect_holder(characters->world, body);
}

bool character_set_secret(struct characters *characters, struct character *character,
                          const char *secret)
{
    char *copy = strdup(secret);
    if (!copy)
        return false;
    free(character->secret);
    character->secret = copy;
    character->secret_is_new = true;
    character_moved(characters, character);
    return true;
}

void character_set_banned(struct characters *characters, struct character *character,
                          bool is_banned)
{
    character->is_banned = is_banned;
    character->entry_is_new = true;
    character_moved(characters, character);
}

void character_set_last_visit(struct characters *characters, struct character *character,
                              int64_t wall)
{
    if (character_is_guest(character))
        return;
    character->last_visit = wall;
    character->entry_is_new = true;
    character_moved(characters, character);
}

void character_changed(struct characters *characters, struct character *character)
{
    character_moved(characters, character);
    struct fb_object *body = fb_object_resolve(characters->world, character->body);
    if (body)
        glow_forget(characters->world, body);
}

/* -------------------------------------------------------------------------------------------------
 * Bodies. */

/* Returns a body that is nowhere yet, and sets `handle` to it. */
static struct fb_object *make_body(struct fb_world *world, const char *name,
                                   struct fb_handle *handle)
{
    const struct fb_archetype *blank = fb_archetype_at(fb_world_archetypes(world), 0);
    struct fb_object *body = fb_object_create(world, blank, FB_OBJECT_TRANSIENT);
    if (!body)
        return NULL;
    *handle = fb_object_handle(world, body);
    if (fb_object_resolve(world, *handle) && fb_object_set(world, body, FB_KEY_NAME, name) &&
        fb_object_set(world, body, FB_KEY_ALIVE, "1"))
        return body;
    fb_object_destroy(world, body);
    return NULL;
}

static void warn_of_unknown(struct characters *characters, const struct character *character,
                            const struct fb_object *body)
{
    const struct fb_object *first = NULL;
    size_t count = 0;
    for (const struct fb_object *each = body; (each = fb_object_walk(body, each));)
        if (fb_object_is(each, FB_TRAIT_PLACEHOLDER) && count++ == 0)
            first = each;
    if (first)
        log_write(
            characters->log, LOG_WARNING,
            "%s carries %zu of unknown archetype, such as `%s`; they are kept, but do nothing",
            character->name, count, fb_object_archetype_name(first));
}

struct fb_object *character_embody(struct characters *characters, struct character *character)
{
    struct fb_object *body = fb_object_resolve(characters->world, character->body);
    if (body)
        return body;
    body = make_body(characters->world, character->name, &character->body);
    if (!body)
        return NULL;

    struct fb_error error;
    if (!fb_object_unpack(characters->world, body, fb_buffer_text(&character->packed), &error)) {
        log_write(characters->log, LOG_ERROR, "cannot restore %s: %s", character->name,
                  error.message);
        fb_object_destroy(characters->world, body);
        return NULL;
    }
    fb_buffer_free(&character->packed);
    character->packed_is_saved = false;
    warn_of_unknown(characters, character, body);
    return body;
}

void character_renew_body(struct characters *characters, struct character *character)
{
    struct fb_world *world = characters->world;
    struct fb_object *old = fb_object_resolve(world, character->body);
    struct fb_handle handle;
    struct fb_object *body = old ? make_body(world, character->name, &handle) : NULL;
    if (!body)
        return;
    fb_object_put(world, body, old->map, old->x, old->y);
    for (struct fb_object *item = fb_object_bottom(old->inventory), *next; item; item = next) {
        next = item->above;
        fb_object_give(world, item, body);
    }
    fb_object_destroy(world, old);
    character->body = handle;
    if (body->inventory)
        character_changed(characters, character);
}

/* -------------------------------------------------------------------------------------------------
 * Saving and leaving. */

/* A marker's marks are not dropped: a detector would find one on the ground, and nobody could pick
 * it up. */
static void drop_everything(struct fb_world *world, struct fb_object *body)
{
    for (struct fb_object *item = fb_object_bottom(body->inventory), *next; item; item = next) {
        next = item->above;
        if (fb_object_traits(item)->type != FB_TYPE_FORCE ||
            !fb_object_is(item, FB_TRAIT_INVISIBLE))
            fb_object_drop(world, item, body->map, body->x, body->y);
    }
}

/* Adds the character's record to the next checkpoint. `body` is NULL if it has none. Returns false
 * if memory ran out. */
static bool save_character(struct fb_world *world, struct character *character,
                           struct fb_object *body)
{
    /* A guest is stored only so that a crash cannot lose what the guest was carrying. */
    if (character_is_guest(character) && (body ? !body->inventory : !character->packed.length)) {
        if (character->stored && !fb_world_forget_player(world, character->name))
            return false;
        character->stored = false;
        return true;
    }

    struct fb_player_record record = {
        .name = character->name,
        .secret = character->secret,
        .map = character->place.site ? fb_site_path(character->place.site)
               : character->level    ? character->level
                                     : "",
        .x = character->place.x,
        .y = character->place.y,
        .inventory = fb_buffer_text(&character->packed),
    };
    if (character->stored && !character->secret_is_new &&
        (body ? body->flags & FB_OBJECT_SAVED : character->packed_is_saved))
        return fb_world_move_player(world, &record);
    if (!(body ? fb_world_save_holder(world, &record, body) : fb_world_save_player(world, &record)))
        return false;
    character->stored = true;
    character->secret_is_new = false;
    character->packed_is_saved = !body;
    return true;
}

bool character_disembody(struct characters *characters, struct character *character)
{
    struct fb_world *world = characters->world;
    struct fb_object *body = fb_object_resolve(world, character->body);
    if (!body)
        return true;
    fb_object_pack(body, &character->packed);
    if (character->packed.failed) {
        fb_buffer_free(&character->packed);
        return false;
    }

    /* Saving the body now writes only what has changed, whereas saving the packed text later would
     * copy all of it. But while the store is failing, a record for each logout would pile up in
     * memory, so then the text is saved later. */
    character_moved(characters, character);
    character->packed_is_saved =
        body->flags & FB_OBJECT_SAVED ||
        (!fb_world_stats(world)->store_failing && save_character(world, character, body));
    fb_object_destroy(world, body);
    return true;
}

void character_leave(struct characters *characters, struct character *character)
{
    character->player = NULL;
    character_moved(characters, character);
    struct fb_object *body = fb_object_resolve(characters->world, character->body);

    /* Dropping needs no memory, so it also rescues a named character's things if packing fails. */
    if (body && (character_is_guest(character) || !character_disembody(characters, character))) {
        drop_everything(characters->world, body);
        fb_object_destroy(characters->world, body);
    }

    /* Keep only a level's path. A reference would keep the site of a level that has ended for as
     * long as the character stays away. */
    const struct fb_site *site = character->place.site;
    if (site && fb_site_lifetime(site) == FB_LIFETIME_LEVEL &&
        (character->level = strdup(fb_site_path(site))))
        set_site(character, NULL);
}

bool characters_save(struct characters *characters)
{
    struct fb_world *world = characters->world;
    for (struct character *character; (character = characters->unsaved);) {
        struct fb_roster_entry entry = {.name = character->name,
                                        .seen_reset = character->seen_reset,
                                        .last_visit = character->last_visit,
                                        .is_banned = character->is_banned};
        if (!save_character(world, character, fb_object_resolve(world, character->body)) ||
            (character->entry_is_new && !fb_world_save_roster_entry(world, &entry)))
            return false;
        character->entry_is_new = false;
        characters->unsaved = character->next_unsaved;
        character->unsaved = false;
        if (!character->stored && !character->player) {
            assert(characters->by_key);
            HASH_DEL(characters->by_key, character);
            fb_site_unref(character->place.site);
            free_character(character);
        }
    }
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Reading the store. */

static bool read_record(void *context, const struct fb_player_record *record)
{
    struct characters *characters = context;
    struct character *character = new_character(characters, record->name, record->secret);
    if (!character)
        return false;
    character->stored = character->packed_is_saved = true;
    fb_buffer_puts(&character->packed, record->inventory);
    character->place = (struct fb_place){NULL, record->x, record->y};
    if (fb_world_is_level_path(characters->world, record->map)) {
        character->level = strdup(record->map);
        if (!character->level)
            return false;
    } else if (*record->map) {
        set_site(character, fb_world_site(characters->world, NULL, record->map));
    }
    return !character->packed.failed;
}

static bool read_roster_entry(void *context, const struct fb_roster_entry *entry)
{
    struct characters *characters = context;
    if (!entry->is_lost) {
        struct character *character = character_find(characters, entry->name);
        if (character) {
            character->seen_reset = entry->seen_reset;
            character->last_visit = entry->last_visit;
            character->is_banned = entry->is_banned;
        }
        return true;
    }

    log_write(characters->log, LOG_WARNING,
              "nobody can log in as `%s`, whose record is damaged or lost; see `firebreak store "
              "recover --help`",
              entry->name);
    if (strlen(entry->name) > MAX_NAME)
        return true;
    struct character *character = new_character(characters, entry->name, NO_PASSWORD);
    if (character)
        character->is_lost = true;
    return character != NULL;
}

bool characters_read(struct characters *characters, struct fb_error *error)
{
    return fb_world_read_players(characters->world, read_record, characters, error) &&
           fb_world_read_roster(characters->world, read_roster_entry, characters, error);
}

void characters_free(struct characters *characters)
{
    HASH_FREE_ALL(characters->by_key, free_character);
}
