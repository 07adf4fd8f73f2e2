AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/include \
	$(SQLITE_CFLAGS) $(JEMALLOC_CFLAGS) $(PROGRAM_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=c17 -pthread -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes $(WERROR) $(SANITIZER)
ARFLAGS = cr

# Symbols are bound at start-up, and not in the middle of the first map load.
AM_LDFLAGS = -Wl,-z,now

# The first library to define calloc() provides it. With -lc ahead of jemalloc that is glibc, and
# jemalloc is reached only through its own names.
SYSTEM_LIBS = $(SQLITE_LIBS) -lc $(JEMALLOC_LIBS) -ldl
LIBRARY_LIBS = libfirebreak.a $(SYSTEM_LIBS)

bin_PROGRAMS = firebreak
noinst_LIBRARIES = libfirebreak.a libserver.a

# The server and the benchmarks are a library too, so that tests can link them.
LDADD = libserver.a $(PROGRAM_LIBS) -lm libfirebreak.a $(SYSTEM_LIBS)

check_PROGRAMS =
EXTRA_DIST = .clang-format COPYING

include common/Makefile.inc
include server/Makefile.inc
include bench/Makefile.inc
include cli/Makefile.inc
include test/Makefile.inc
