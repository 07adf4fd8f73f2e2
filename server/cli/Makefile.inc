firebreak_SOURCES = \
	server/cli/bench.c \
	server/cli/bench.h \
	server/cli/bench_alloc.c \
	server/cli/bench_compare.c \
	server/cli/bench_host.c \
	server/cli/bench_load.c \
	server/cli/bench_report.c \
	server/cli/bench_rss.c \
	server/cli/bench_storm.c \
	server/cli/bench_walk.c \
	server/cli/cat.c \
	server/cli/check.c \
	server/cli/cli.c \
	server/cli/cli.h \
	server/cli/console.c \
	server/cli/console.h \
	server/cli/findings.c \
	server/cli/findings.h \
	server/cli/links.c \
	server/cli/links.h \
	server/cli/main.c \
	server/cli/offline_loader.c \
	server/cli/offline_loader.h \
	server/cli/play.c \
	server/cli/serve.c \
	server/cli/store.c
