firebreak_SOURCES = \
	server/cli/bench.c \
	server/cli/check.c \
	server/cli/check.h \
	server/cli/check_findings.c \
	server/cli/check_references.c \
	server/cli/cli.h \
	server/cli/ctl.c \
	server/cli/main.c \
	server/cli/maps.c \
	server/cli/parallel.c \
	server/cli/serve.c \
	server/cli/store.c
