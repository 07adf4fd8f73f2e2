firebreak_SOURCES = \
	server/cli/bench.c \
	server/cli/check.c \
	server/cli/cli.h \
	server/cli/main.c \
	server/cli/maps.c \
	server/cli/serve.c \
	server/cli/store.c
