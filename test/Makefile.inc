# The library's own tests. `planted` is for checkers.sh, and needs no Check.
check_PROGRAMS += test/unit/planted
test_unit_planted_SOURCES = test/unit/planted.c
test_unit_planted_LDADD = $(LIBRARY_LIBS)
test_unit_planted_DEPENDENCIES = libfirebreak.a
EXTRA_DIST += test/unit/checkers.sh

if HAVE_CHECK
check_PROGRAMS += test/unit/check
test_unit_check_SOURCES = \
	test/unit/archetypes.c \
	test/unit/attributes.c \
	test/unit/diagnostics.c \
	test/unit/edited_files.c \
	test/unit/editing.c \
	test/unit/handles.c \
	test/unit/heap.c \
	test/unit/heaps.c \
	test/unit/lifetimes.c \
	test/unit/limits.c \
	test/unit/load_faults.c \
	test/unit/main.c \
	test/unit/maps.c \
	test/unit/model.c \
	test/unit/paths.c \
	test/unit/pool.c \
	test/unit/prefetch.c \
	test/unit/providers.c \
	test/unit/races.c \
	test/unit/random_maps.c \
	test/unit/resets.c \
	test/unit/scanning.c \
	test/unit/spellings.c \
	test/unit/store.c \
	test/unit/suites.h \
	test/unit/support.c \
	test/unit/support.h \
	test/unit/support_disk.c \
	test/unit/support_faults.c \
	test/unit/support_faults.h \
	test/unit/support_gate.c \
	test/unit/support_gate.h \
	test/unit/support_loader.c \
	test/unit/support_loader.h \
	test/unit/support_world.c \
	test/unit/support_world.h \
	test/unit/swapping.c \
	test/unit/tiling.c \
	test/unit/world_faults.c
test_unit_check_LDADD = $(LIBRARY_LIBS) $(CHECK_LIBS)
test_unit_check_DEPENDENCIES = libfirebreak.a

# support_faults.c stands in for these, to count them and to make them fail.
test_unit_check_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc \
	-Wl,--wrap=realloc,--wrap=reallocarray,--wrap=strdup,--wrap=free
endif
