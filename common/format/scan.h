/* scan.h - finding line ends, with the widest vector instructions that the processor has. */
#ifndef COMMON_FORMAT_SCAN_H
#define COMMON_FORMAT_SCAN_H

#include <stddef.h>
#include <stdint.h>

/* A scanner reads up to this many bytes past the text, and writes up to this many entries past the
 * last that it reports. */
#define SCAN_SLACK 64

/* Sets `ends` to the offset of each newline in `text[from..to)`, and returns their number. `to`
 * is at most 65,536. */
typedef size_t scan_function(const char *text, size_t from, size_t to, uint16_t *ends);

struct scanner {
    const char *name;
    scan_function *scan;
};

/* The scanners that this processor can run, fastest first and the portable one last. Returns NULL
 * past the end. */
const struct scanner *fbi_scanner_at(size_t index);

#endif
