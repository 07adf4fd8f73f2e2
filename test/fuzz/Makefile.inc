# The fuzzers' main() is libFuzzer's, so they are built only on request, and only by clang.
EXTRA_PROGRAMS = test/fuzz/map test/fuzz/archetypes test/fuzz/square test/fuzz/command \
	test/fuzz/packet test/fuzz/treasures test/fuzz/compiled test/fuzz/websocket
FUZZ_SHARED = test/fuzz/fuzz.c test/fuzz/fuzz.h
FUZZ_PLAYGROUND = test/fuzz/playground.c test/fuzz/playground.h $(FUZZ_SHARED)
FUZZ_CONNECTION = test/fuzz/fake_connection.c test/fuzz/fake_connection.h $(FUZZ_PLAYGROUND)
FUZZ_LINK = $(AM_LDFLAGS) -fsanitize=fuzzer
test_fuzz_map_SOURCES = test/fuzz/map.c $(FUZZ_SHARED)
test_fuzz_map_LDFLAGS = $(FUZZ_LINK)
test_fuzz_compiled_SOURCES = test/fuzz/compiled.c $(SAME_MAP) $(FUZZ_SHARED)
test_fuzz_compiled_LDFLAGS = $(FUZZ_LINK)
test_fuzz_archetypes_SOURCES = test/fuzz/archetypes.c $(FUZZ_SHARED)
test_fuzz_archetypes_LDFLAGS = $(FUZZ_LINK)
test_fuzz_treasures_SOURCES = test/fuzz/treasures.c $(FUZZ_SHARED)
test_fuzz_treasures_LDFLAGS = $(FUZZ_LINK)
test_fuzz_square_SOURCES = test/fuzz/square.c $(FUZZ_SHARED)
test_fuzz_square_LDFLAGS = $(FUZZ_LINK)
test_fuzz_command_SOURCES = test/fuzz/command.c $(FUZZ_PLAYGROUND)
test_fuzz_command_LDFLAGS = $(FUZZ_LINK)
test_fuzz_packet_SOURCES = test/fuzz/packet.c $(FUZZ_CONNECTION)
test_fuzz_packet_LDFLAGS = $(FUZZ_LINK)
test_fuzz_websocket_SOURCES = test/fuzz/websocket.c $(FUZZ_CONNECTION)
test_fuzz_websocket_LDFLAGS = $(FUZZ_LINK)

.PHONY: fuzzers
fuzzers: $(EXTRA_PROGRAMS)

EXTRA_DIST += test/fuzz/run test/fuzz/seeds
