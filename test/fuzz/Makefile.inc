# The fuzzers' main() is libFuzzer's, so they are built only on request, and only by clang.
EXTRA_PROGRAMS = test/fuzz/map test/fuzz/archetypes test/fuzz/square test/fuzz/command \
	test/fuzz/packet test/fuzz/treasures test/fuzz/compiled test/fuzz/websocket test/fuzz/telnet \
	test/fuzz/import
FUZZ_SHARED = test/fuzz/fuzz.c test/fuzz/fuzz.h
FUZZ_PLAYGROUND = test/fuzz/playground.c test/fuzz/playground.h $(FUZZ_SHARED)
FUZZ_LINK = $(AM_LDFLAGS) -fsanitize=fuzzer
FUZZ_PLAYGROUND_LINK = $(FUZZ_LINK) -Wl,--wrap=crypto_pwhash_str_alg,--wrap=fb_object_create \
	-Wl,--wrap=fbi_open_writer_with_bases,--wrap=fbi_store_open_follower,--wrap=fbi_store_close \
	-Wl,--wrap=log_write,--wrap=fbi_reader_create,--wrap=fbi_reader_destroy,--wrap=fb_heap_warm \
	-Wl,--wrap=calloc,--wrap=free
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
test_fuzz_command_LDFLAGS = $(FUZZ_PLAYGROUND_LINK)
test_fuzz_packet_SOURCES = test/fuzz/packet.c $(FUZZ_PLAYGROUND)
test_fuzz_packet_LDFLAGS = $(FUZZ_PLAYGROUND_LINK)
test_fuzz_websocket_SOURCES = test/fuzz/websocket.c $(FUZZ_PLAYGROUND)
test_fuzz_websocket_LDFLAGS = $(FUZZ_PLAYGROUND_LINK)
test_fuzz_telnet_SOURCES = test/fuzz/telnet.c $(FUZZ_PLAYGROUND)
test_fuzz_telnet_LDFLAGS = $(FUZZ_PLAYGROUND_LINK)
test_fuzz_import_SOURCES = test/fuzz/import.c $(FUZZ_SHARED)
test_fuzz_import_LDFLAGS = $(FUZZ_LINK) -Wl,--wrap=crypt_gensalt_rn

.PHONY: fuzzers
fuzzers: $(EXTRA_PROGRAMS)

EXTRA_DIST += test/fuzz/run test/fuzz/handlers.py test/fuzz/seeds test/fuzz/world
