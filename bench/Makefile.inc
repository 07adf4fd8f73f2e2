libserver_a_SOURCES += \
	bench/bench.c \
	bench/bench.h \
	bench/load.c \
	bench/load.h \
	bench/load_sample.c \
	bench/stats.c \
	bench/stats.h
