#include "server/player/absence.h"

#include <firebreak/lifetime.h>

#include <stdlib.h>
#include <string.h>

/* It ends the packed belongings. As a comment it is no object, and unpacking drops it. */
#define RESET_MARK "#map-was-reset\n"

/* Those who are absent from one map. There is at least one. */
struct absentees {
    const struct fb_site *site;
    struct character *first;
    UT_hash_handle hh;
};

static struct absentees *absent_from(const struct characters *characters,
                                     const struct fb_site *site)
{
    struct absentees *absentees;
    HASH_FIND_PTR(characters->absentees, &site, absentees);
    return absentees;
}

void absence_begin(struct characters *characters, struct character *character)
{
    if (!character->place.site || character_is_guest(character))
        return;
    struct absentees *absentees = absent_from(characters, character->place.site);
    if (!absentees) {
        absentees = calloc(1, sizeof *absentees);
        if (!absentees)
            return;
        absentees->site = character->place.site;
        HASH_ADD_PTR(characters->absentees, site, absentees);
        if (!HASH_ADDED(absentees)) {
            free(absentees);
            return;
        }
    }
    DL_APPEND2(absentees->first, character, prev_absent, next_absent);
}

bool absence_missed_reset(const struct character *character)
{
    const struct fb_buffer *packed = &character->packed;
    return packed->length >= strlen(RESET_MARK) &&
           strcmp(packed->data + packed->length - strlen(RESET_MARK), RESET_MARK) == 0;
}

bool site_never_resets(const struct fb_site *site)
{
    enum fb_lifetime lifetime = fb_site_lifetime(site);
    return lifetime == FB_LIFETIME_UNIQUE || lifetime == FB_LIFETIME_PRIVATE;
}

static void mark(struct characters *characters, struct character *character)
{
    /* A map that never resets is only read again. */
    if (site_never_resets(character->place.site) || absence_missed_reset(character))
        return;
    if (fb_buffer_reserve(&character->packed, strlen(RESET_MARK)))
        fb_buffer_puts(&character->packed, RESET_MARK);
    else
        fb_buffer_truncate(&character->packed, character->packed.length);
    character->packed_is_saved = false;
    character_moved(characters, character);
}

void absence_end(struct characters *characters, struct character *character)
{
    struct fb_site *site = character->place.site;
    struct absentees *absentees = character->prev_absent ? absent_from(characters, site) : NULL;
    if (!absentees)
        return;
    DL_DELETE2(absentees->first, character, prev_absent, next_absent);
    character->prev_absent = NULL;
    if (!absentees->first) {
        HASH_DEL(characters->absentees, absentees);
        free(absentees);
    }

    if (fb_site_state(site) == FB_SITE_RESETTING)
        mark(characters, character);
    if (fb_site_lifetime(site) == FB_LIFETIME_GONE) {
        character_set_place(character, (struct fb_place){0});
        character_moved(characters, character);
    }
}

void absences_note_reset(struct characters *characters, const struct fb_site *site)
{
    const struct absentees *absentees = absent_from(characters, site);
    for (struct character *each = absentees ? absentees->first : NULL; each;
         each = each->next_absent)
        mark(characters, each);
}

void absences_note_resets_under_way(struct characters *characters)
{
    struct absentees *absentees, *next;
    HASH_ITER (hh, characters->absentees, absentees, next) {
        const struct fb_site *site = absentees->site;
        if (fb_site_state(site) != FB_SITE_RESETTING)
            continue;
        if (fb_site_lifetime(site) != FB_LIFETIME_GONE) {
            absences_note_reset(characters, site);
            continue;
        }
        for (struct character *each = absentees->first, *after; each; each = after) {
            after = each->next_absent;
            absence_end(characters, each);
        }
    }
}

void absences_free(struct characters *characters)
{
    HASH_FREE_ALL(characters->absentees, free);
}
