firebreak_SOURCES = \
	cli/bench.c \
	cli/bench.h \
	cli/bench_alloc.c \
	cli/bench_compare.c \
	cli/bench_load.c \
	cli/bench_report.c \
	cli/bench_rss.c \
	cli/bench_storm.c \
	cli/bench_walk.c \
	cli/cat.c \
	cli/check.c \
	cli/cli.c \
	cli/cli.h \
	cli/console.c \
	cli/console.h \
	cli/desk.c \
	cli/desk.h \
	cli/findings.c \
	cli/findings.h \
	cli/links.c \
	cli/links.h \
	cli/main.c \
	cli/play.c \
	cli/serve.c \
	cli/store.c
