/* suites.h - the list of suites, from the lowest layer up. Each is the file of the same name. */
#ifndef TEST_UNIT_SUITES_H
#define TEST_UNIT_SUITES_H

#include <check.h>

/* clang-format off */
#define SUITES(X) \
    X(arrays) \
    X(heap) \
    X(pool) \
    X(slot_caches) \
    X(slabs) \
    X(providers) \
    X(memory_text) \
    X(handles) \
    X(archetypes) \
    X(artifacts) \
    X(treasure_lists) \
    X(animations) \
    X(attributes) \
    X(differences) \
    X(maps) \
    X(diagnostics) \
    X(spellings) \
    X(scanning) \
    X(random_maps) \
    X(cache) \
    X(rows) \
    X(paths) \
    X(editing) \
    X(lifetimes) \
    X(swapping) \
    X(limits) \
    X(prefetch) \
    X(resets) \
    X(merge) \
    X(merge_model) \
    X(treasure) \
    X(sources) \
    X(compiling) \
    X(endless_maps) \
    X(reset_groups) \
    X(levels) \
    X(dungeons) \
    X(tiling) \
    X(races) \
    X(heaps) \
    X(store) \
    X(store_v1) \
    X(hoards) \
    X(store_files) \
    X(upkeep) \
    X(model) \
    X(load_faults) \
    X(world_faults) \
    X(import_faults) \
    X(text) \
    X(config) \
    X(settings) \
    X(views) \
    X(players) \
    X(rules) \
    X(travel) \
    X(signals) \
    X(obstacles) \
    X(altars) \
    X(commands) \
    X(logins) \
    X(screens) \
    X(lag) \
    X(stats) \
    X(verdicts) \
    X(crowds)
/* clang-format on */

#define DECLARE_SUITE(name) Suite *name##_suite(void);
SUITES(DECLARE_SUITE)

#endif
