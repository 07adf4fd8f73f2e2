libserver_a_SOURCES += \
	server/lab/benchmarks/alloc.c \
	server/lab/benchmarks/alloc.h \
	server/lab/benchmarks/alloc_singles.c \
	server/lab/benchmarks/benchmarks.h \
	server/lab/benchmarks/bystander.c \
	server/lab/benchmarks/free_list.c \
	server/lab/benchmarks/free_list.h \
	server/lab/benchmarks/host.c \
	server/lab/benchmarks/levels.c \
	server/lab/benchmarks/load.c \
	server/lab/benchmarks/load_criteria.c \
	server/lab/benchmarks/load_sample.c \
	server/lab/benchmarks/replay.c \
	server/lab/benchmarks/replay_advice.c \
	server/lab/benchmarks/rss.c \
	server/lab/benchmarks/storm.c \
	server/lab/benchmarks/walk.c \
	server/lab/harness/comparison.c \
	server/lab/harness/files.c \
	server/lab/harness/fixtures.c \
	server/lab/harness/fixtures.h \
	server/lab/harness/harness.h \
	server/lab/harness/measurement.c \
	server/lab/harness/sampling.c \
	server/lab/harness/saved.c \
	server/lab/harness/spreadsheet.c \
	server/lab/report/report.c \
	server/lab/report/report.h \
	server/lab/report/verdict.c \
	server/lab/statistics/statistics.c \
	server/lab/statistics/statistics.h \
	server/lab/traces/crossfire_log.c \
	server/lab/traces/foresight.c \
	server/lab/traces/invent.c \
	server/lab/traces/trace.c \
	server/lab/traces/traces.h

# `bench host` runs the example host's game.
HOST_GAME = docs/examples/host_game.c docs/examples/host_game.h
libserver_a_SOURCES += $(HOST_GAME)

# report.c embeds these files through the assembler, so the compiler does not list them as dependencies.
REPORT_PAGE = \
	server/lab/report/page/charts.js \
	server/lab/report/page/report.css \
	server/lab/report/page/report.html \
	server/lab/report/page/report.js
EXTRA_DIST += $(REPORT_PAGE)
server/lab/report/report.$(OBJEXT): $(REPORT_PAGE)
