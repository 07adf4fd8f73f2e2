libserver_a_SOURCES += \
	server/lab/alloc.c \
	server/lab/alloc.h \
	server/lab/answers.c \
	server/lab/answers.h \
	server/lab/bench.c \
	server/lab/bench.h \
	server/lab/bots.c \
	server/lab/bots.h \
	server/lab/bystander.c \
	server/lab/bystander.h \
	server/lab/chasers.c \
	server/lab/chasers.h \
	server/lab/compare_files.c \
	server/lab/compare_files.h \
	server/lab/finding.c \
	server/lab/finding.h \
	server/lab/free_list.c \
	server/lab/free_list.h \
	server/lab/host.c \
	server/lab/host.h \
	server/lab/host_sample.c \
	server/lab/json_fields.c \
	server/lab/json_fields.h \
	server/lab/levels.c \
	server/lab/levels.h \
	server/lab/load.c \
	server/lab/load.h \
	server/lab/load_criteria.c \
	server/lab/load_criteria.h \
	server/lab/load_sample.c \
	server/lab/load_table.c \
	server/lab/measurement.c \
	server/lab/measurement.h \
	server/lab/metered_server.c \
	server/lab/metered_server.h \
	server/lab/mimalloc_backend.c \
	server/lab/mimalloc_backend.h \
	server/lab/outdoors.c \
	server/lab/outdoors.h \
	server/lab/page_cache.c \
	server/lab/page_cache.h \
	server/lab/plot.c \
	server/lab/plot.h \
	server/lab/progress.c \
	server/lab/progress.h \
	server/lab/report.c \
	server/lab/report.h \
	server/lab/report_html.c \
	server/lab/report_html.h \
	server/lab/report_text.c \
	server/lab/report_text.h \
	server/lab/rss.c \
	server/lab/rss.h \
	server/lab/rss_sample.c \
	server/lab/sample_file.c \
	server/lab/sample_file.h \
	server/lab/sample_sets.c \
	server/lab/sample_sets.h \
	server/lab/setup.c \
	server/lab/setup.h \
	server/lab/singles.c \
	server/lab/singles.h \
	server/lab/singles_loops.c \
	server/lab/singles_loops.h \
	server/lab/stats.c \
	server/lab/stats.h \
	server/lab/store_copy.c \
	server/lab/store_copy.h \
	server/lab/storm.c \
	server/lab/storm.h \
	server/lab/verdict.c \
	server/lab/verdict.h \
	server/lab/walk.c \
	server/lab/walk.h \
	server/lab/workloads.c \
	server/lab/workloads.h

# `bench host` runs the example host's game.
HOST_GAME = docs/examples/host_game.c docs/examples/host_game.h
libserver_a_SOURCES += $(HOST_GAME)

# report_html.c has the assembler take these in, which the compiler's own list of dependencies misses.
REPORT_PAGE = \
	server/lab/report_html/charts.js \
	server/lab/report_html/report.css \
	server/lab/report_html/report.html \
	server/lab/report_html/report.js
EXTRA_DIST += $(REPORT_PAGE)
server/lab/report_html.$(OBJEXT): $(REPORT_PAGE)
