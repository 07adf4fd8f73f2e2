#include "common/site/group.h"

#include <stdlib.h>
#include <string.h>

static void offer_deadline(struct reset_group *group, struct fb_site *member)
{
    if (member->reset.due > (group->latest ? group->latest->reset.due : 0))
        group->latest = member;
}

static void find_latest(struct reset_group *group)
{
    group->latest = NULL;
    for (struct fb_site *member = group->members; member; member = member->next_in_group)
        offer_deadline(group, member);
}

void fbi_site_set_timer(struct fb_site *site, int64_t due)
{
    bool is_sooner = due < site->reset.due;
    fbi_timers_set(&site->world->resets, &site->reset, due);
    if (site->group && site->group->latest == site && is_sooner)
        find_latest(site->group);
    else if (site->group)
        offer_deadline(site->group, site);
}

int64_t fbi_site_reset_time(const struct fb_site *site)
{
    if (lifetime_is_endless(site->lifetime) || site->holds > 0)
        return 0;
    if (!site->group)
        return site->reset.due;
    return site->group->held == 0 && site->group->latest ? site->group->latest->reset.due : 0;
}

void fbi_site_leave_group(struct fb_site *site)
{
    struct reset_group *group = site->group;
    if (!group)
        return;
    site->group = NULL;
    group->held -= site->holds > 0;
    DL_DELETE2(group->members, site, prev_in_group, next_in_group);
    if (!group->members) {
        HASH_DEL(site->world->groups, group);
        free(group);
    } else if (group->latest == site) {
        find_latest(group);
    }
}

static struct reset_group *find_or_add(struct fb_world *world, struct span name)
{
    struct reset_group *group;
    HASH_FIND(hh, world->groups, name.text, (unsigned)name.length, group);
    if (group || !(group = calloc(1, sizeof *group + name.length + 1)))
        return group;
    memcpy(group->name, name.text, name.length);
    HASH_ADD_KEYPTR(hh, world->groups, group->name, (unsigned)name.length, group);
    if (HASH_ADDED(group))
        return group;
    free(group);
    return NULL;
}

bool fbi_site_join_group(struct fb_site *site, struct span name)
{
    struct reset_group *group = name.length > 0 ? find_or_add(site->world, name) : NULL;
    if (name.length > 0 && !group)
        return false;
    if (group == site->group)
        return true;
    fbi_site_leave_group(site);
    if (group) {
        site->group = group;
        group->held += site->holds > 0;
        DL_APPEND2(group->members, site, prev_in_group, next_in_group);
        offer_deadline(group, site);
    }
    return true;
}

bool fbi_site_is_in_group(const struct fb_site *site, struct span name)
{
    if (!site->group)
        return name.length == 0;
    return strlen(site->group->name) == name.length &&
           memcmp(site->group->name, name.text, name.length) == 0;
}

struct fb_site *fbi_site_other_member(const struct fb_site *site)
{
    struct fb_site *member = site->group ? site->group->members : NULL;
    while (member && (member == site || lifetime_is_endless(member->lifetime)))
        member = member->next_in_group;
    return member;
}

const char *fb_site_reset_group(const struct fb_site *site)
{
    return site->group ? site->group->name : NULL;
}

struct fb_site *fb_site_held_in_group(const struct fb_site *site)
{
    if (!site->group || site->group->held == (site->holds > 0))
        return NULL;
    struct fb_site *member = site->group->members;
    while (member == site || member->holds == 0)
        member = member->next_in_group;
    return member;
}
