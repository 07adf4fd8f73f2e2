libserver_a_SOURCES += \
	server/lab/alloc.c \
	server/lab/alloc.h \
	server/lab/bench.c \
	server/lab/bench.h \
	server/lab/compare.c \
	server/lab/compare.h \
	server/lab/comparison.c \
	server/lab/comparison.h \
	server/lab/crowd.c \
	server/lab/crowd.h \
	server/lab/gate.c \
	server/lab/gate.h \
	server/lab/load.c \
	server/lab/load.h \
	server/lab/load_print.c \
	server/lab/load_sample.c \
	server/lab/outdoors.c \
	server/lab/outdoors.h \
	server/lab/pack.c \
	server/lab/pack.h \
	server/lab/page.c \
	server/lab/page.h \
	server/lab/peer.c \
	server/lab/peer.h \
	server/lab/plot.c \
	server/lab/plot.h \
	server/lab/report.c \
	server/lab/rig.c \
	server/lab/rig.h \
	server/lab/rss.c \
	server/lab/rss.h \
	server/lab/rss_sample.c \
	server/lab/saved.c \
	server/lab/saved.h \
	server/lab/stage.c \
	server/lab/stats.c \
	server/lab/stats.h \
	server/lab/storm.c \
	server/lab/storm.h \
	server/lab/survey.c \
	server/lab/survey.h \
	server/lab/verdict.c \
	server/lab/verdict.h \
	server/lab/walk.c \
	server/lab/walk.h \
	server/lab/workloads.c \
	server/lab/workloads.h

# page.c has the assembler take these in, which the compiler's own list of dependencies misses.
REPORT_PAGE = \
	server/lab/page/charts.js \
	server/lab/page/report.css \
	server/lab/page/report.html \
	server/lab/page/report.js
EXTRA_DIST += $(REPORT_PAGE)
server/lab/page.$(OBJEXT): $(REPORT_PAGE)
