# The library's own tests. `planted` is for planted.sh, and needs no Check.
check_PROGRAMS += test/unit/planted
test_unit_planted_SOURCES = test/unit/planted.c
test_unit_planted_LDADD = libfirebreak.la
EXTRA_DIST += test/unit/planted.sh

# The example host, for host.sh and planted.sh.
check_PROGRAMS += test/unit/host
test_unit_host_SOURCES = docs/examples/host.c $(HOST_GAME)
test_unit_host_LDADD = libfirebreak.la
EXTRA_DIST += test/unit/host.sh

if HAVE_CHECK
check_PROGRAMS += test/unit/check
TESTS = test/unit/check
test_unit_check_SOURCES = \
	test/unit/altars.c \
	test/unit/animations.c \
	test/unit/archetypes.c \
	test/unit/arrays.c \
	test/unit/artifacts.c \
	test/unit/attributes.c \
	test/unit/cache.c \
	test/unit/commands.c \
	test/unit/compiling.c \
	test/unit/config.c \
	test/unit/crowds.c \
	test/unit/diagnostics.c \
	test/unit/differences.c \
	test/unit/dungeons.c \
	test/unit/editing.c \
	test/unit/endless_maps.c \
	test/unit/handles.c \
	test/unit/heap.c \
	test/unit/heaps.c \
	test/unit/hoards.c \
	test/unit/import_faults.c \
	test/unit/lag.c \
	test/unit/levels.c \
	test/unit/lifetimes.c \
	test/unit/limits.c \
	test/unit/load_faults.c \
	test/unit/main.c \
	test/unit/logins.c \
	test/unit/maps.c \
	test/unit/memory_text.c \
	test/unit/merge.c \
	test/unit/merge_model.c \
	test/unit/model.c \
	test/unit/obstacles.c \
	test/unit/paths.c \
	test/unit/players.c \
	test/unit/pool.c \
	test/unit/prefetch.c \
	test/unit/providers.c \
	test/unit/races.c \
	test/unit/random_maps.c \
	test/unit/reset_groups.c \
	test/unit/resets.c \
	test/unit/rows.c \
	test/unit/rules.c \
	test/unit/scanning.c \
	test/unit/screens.c \
	test/unit/settings.c \
	test/unit/signals.c \
	test/unit/slabs.c \
	test/unit/slot_caches.c \
	test/unit/sources.c \
	test/unit/spellings.c \
	test/unit/stats.c \
	test/unit/store.c \
	test/unit/store_files.c \
	test/unit/store_v1.c \
	test/unit/suites.h \
	test/unit/support.c \
	test/unit/support.h \
	test/unit/support_disk.c \
	test/unit/support_faults.c \
	test/unit/support_faults.h \
	test/unit/support_game.c \
	test/unit/support_game.h \
	test/unit/support_gate.c \
	test/unit/support_gate.h \
	test/unit/support_loader.c \
	test/unit/support_loader.h \
	test/unit/support_model.c \
	test/unit/support_model.h \
	test/unit/support_same.c \
	test/unit/support_same.h \
	test/unit/support_works.c \
	test/unit/support_works.h \
	test/unit/support_world.c \
	test/unit/support_world.h \
	test/unit/swapping.c \
	test/unit/text.c \
	test/unit/tiling.c \
	test/unit/travel.c \
	test/unit/treasure.c \
	test/unit/treasure_lists.c \
	test/unit/upkeep.c \
	test/unit/verdicts.c \
	test/unit/views.c \
	test/unit/world_faults.c
test_unit_check_LDADD = $(LDADD) $(CHECK_LIBS)

# support_faults.c stands in for these, to count them and to make them fail.
test_unit_check_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc \
	-Wl,--wrap=realloc,--wrap=reallocarray,--wrap=strdup,--wrap=free
endif

SAME_MAP = test/unit/support_same.c test/unit/support_same.h
check_PROGRAMS += test/corpus/round_trip test/corpus/compiled test/corpus/edits test/corpus/rows
test_corpus_rows_SOURCES = test/corpus/rows.c
test_corpus_edits_SOURCES = test/corpus/edits.c
test_corpus_compiled_SOURCES = test/corpus/compiled.c $(SAME_MAP)
test_corpus_round_trip_SOURCES = test/corpus/round_trip.c

EXTRA_DIST += test/coverage.py test/e2e test/install test/layers.py test/released test/run

installcheck-local:
	CC='$(CC)' $(srcdir)/test/install/library '$(libdir)' '$(worlddir)'
	CC='$(CC)' $(srcdir)/test/released/check '$(libdir)'
