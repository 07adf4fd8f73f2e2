libserver_a_SOURCES += \
	bench/alloc.c \
	bench/alloc.h \
	bench/bench.c \
	bench/bench.h \
	bench/compare.c \
	bench/compare.h \
	bench/comparison.c \
	bench/comparison.h \
	bench/crowd.c \
	bench/crowd.h \
	bench/gate.c \
	bench/gate.h \
	bench/load.c \
	bench/load.h \
	bench/load_print.c \
	bench/load_sample.c \
	bench/outdoors.c \
	bench/outdoors.h \
	bench/pack.c \
	bench/pack.h \
	bench/page.c \
	bench/page.h \
	bench/peer.c \
	bench/peer.h \
	bench/plot.c \
	bench/plot.h \
	bench/report.c \
	bench/rig.c \
	bench/rig.h \
	bench/rss.c \
	bench/rss.h \
	bench/rss_sample.c \
	bench/saved.c \
	bench/saved.h \
	bench/stage.c \
	bench/stats.c \
	bench/stats.h \
	bench/storm.c \
	bench/storm.h \
	bench/survey.c \
	bench/survey.h \
	bench/verdict.c \
	bench/verdict.h \
	bench/walk.c \
	bench/walk.h \
	bench/workloads.c \
	bench/workloads.h

# page.c has the assembler take these in, which the compiler's own list of dependencies misses.
REPORT_PAGE = \
	bench/page/charts.js \
	bench/page/report.css \
	bench/page/report.html \
	bench/page/report.js
EXTRA_DIST += $(REPORT_PAGE)
bench/page.$(OBJEXT): $(REPORT_PAGE)
