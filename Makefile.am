ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE -DINSTALLED_WORLD='"$(worlddir)"' -I$(srcdir) -I$(srcdir)/include \
	$(SQLITE_CFLAGS) $(SETTINGS_CFLAGS) $(JEMALLOC_CFLAGS) $(PROGRAM_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=c17 -pthread -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes $(ALIGN_JUMPS) $(WERROR) $(SANITIZER)
ARFLAGS = cr

# Symbols are bound at start-up, and not in the middle of the first map load. To libtool, -static
# means only that our own library is linked in: the programs use its internal fbi_ names.
BIND_NOW = -Wl,-z,now
AM_LDFLAGS = $(BIND_NOW) -static

# The first library to define calloc() provides it. With -lc ahead of jemalloc that is glibc, and
# jemalloc is reached only through its own names.
SYSTEM_LIBS = $(SQLITE_LIBS) $(SETTINGS_LIBS) -lc $(JEMALLOC_LIBS) -ldl

# The version is libtool's current:revision:age; CONTRIBUTING.md says when it changes.
lib_LTLIBRARIES = libfirebreak.la
libfirebreak_la_LIBADD = $(SYSTEM_LIBS)
libfirebreak_la_LDFLAGS = $(BIND_NOW) -version-info 2:0:2 -export-symbols-regex '^fb_'
pkginclude_HEADERS = \
	include/firebreak/animation.h \
	include/firebreak/archetype.h \
	include/firebreak/assets.h \
	include/firebreak/backend.h \
	include/firebreak/buffer.h \
	include/firebreak/cache.h \
	include/firebreak/clock.h \
	include/firebreak/dungeon.h \
	include/firebreak/edit.h \
	include/firebreak/error.h \
	include/firebreak/folder.h \
	include/firebreak/handle.h \
	include/firebreak/heap.h \
	include/firebreak/heap_inline.h \
	include/firebreak/import.h \
	include/firebreak/key.h \
	include/firebreak/keys.def \
	include/firebreak/lifetime.h \
	include/firebreak/loader.h \
	include/firebreak/map.h \
	include/firebreak/object.h \
	include/firebreak/player.h \
	include/firebreak/profile.h \
	include/firebreak/rows.h \
	include/firebreak/settings.h \
	include/firebreak/site.h \
	include/firebreak/slab.h \
	include/firebreak/source.h \
	include/firebreak/store.h \
	include/firebreak/treasure.h \
	include/firebreak/update.h \
	include/firebreak/world.h

bin_PROGRAMS = firebreak
noinst_LIBRARIES = libserver.a

# The server and the benchmarks are a library too, so that tests can link them.
LDADD = libserver.a $(PROGRAM_LIBS) -lm libfirebreak.la

check_PROGRAMS =
EXTRA_DIST = .ci .clang-format .clang-tidy .flake8 CONTRIBUTING.md README.md build-in debian \
	docs quickstart server/lab/against_stock.py server/lab/scaling.py server/lab/crowds.py \
	server/lab/hoards.py server/lab/stock-crossfire
EXTRA_DIST += common/README.md common/memory/README.md common/source/README.md \
	common/store/README.md server/README.md server/lab/README.md server/net/README.md test/README.md
EXTRA_DIST += .eslintignore .eslintrc.json .tsconfig.json

dist-hook:
	find "$(distdir)" -depth -path '*/__pycache__*' -delete
	cd "$(distdir)/docs/examples" && rm -rf .deps .dirstamp *.$(OBJEXT)

include common/Makefile.inc
include server/Makefile.inc
include server/lab/Makefile.inc
include server/cli/Makefile.inc
include install.am
include test/Makefile.inc
include test/fuzz/Makefile.inc
