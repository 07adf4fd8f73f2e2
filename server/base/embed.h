/* embed.h - building a text file into the program. */
#ifndef SERVER_BASE_EMBED_H
#define SERVER_BASE_EMBED_H

/* Declares `name` as a string that holds `file`, which is given from the top of the source tree.
 * The assembler reads it, so the compiler knows nothing of the dependency and Makefile.inc must
 * state it. */
#define EMBED(name, file)                                             \
    __asm__(".pushsection .rodata\n" #name ":\n"                      \
            ".incbin \"" file "\"\n"                                  \
            ".byte 0\n"                                               \
            ".popsection");                                           \
    extern const char name[] /* NOLINT(bugprone-macro-parentheses) */ \
        __attribute__((visibility("hidden")))

#endif
