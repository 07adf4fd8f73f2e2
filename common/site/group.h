/* group.h - reset groups, and the deadlines of their members. Loop thread only.
 *
 * Each member has a deadline of its own, and the group resets at the latest of them. A member whose
 * deadline passes before that merely loses it. So a visit costs the same however large the group
 * is, and writes one row. */
#ifndef COMMON_SITE_GROUP_H
#define COMMON_SITE_GROUP_H

#include "common/site/records.h"

/* It exists for as long as it has members. */
struct reset_group {
    struct fb_site *members; /* A list, by `next_in_group`. */
    struct fb_site *latest;  /* The member with the latest deadline, or NULL if none has one. */
    unsigned held;           /* How many members are. */
    UT_hash_handle hh;
    char name[];
};

/* Moves the site to the group of that name, or with an empty name out of any. Returns false, with
 * nothing changed, if memory ran out. */
bool fbi_site_join_group(struct fb_site *site, struct span name);
void fbi_site_leave_group(struct fb_site *site);

/* An empty name asks whether it is in none. */
bool fbi_site_is_in_group(const struct fb_site *site, struct span name);

/* Another member of the site's group that can reset, or NULL. */
struct fb_site *fbi_site_other_member(const struct fb_site *site);

/* The only way to set a site's reset timer. A `due` of 0 clears it. */
void fbi_site_set_timer(struct fb_site *site, int64_t due);

/* When the site resets if nobody comes, in steady time, or 0 for never. */
int64_t fbi_site_reset_time(const struct fb_site *site);

#endif
