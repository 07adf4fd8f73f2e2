/* findings.h - the errors and warnings of `firebreak check`, as text or as JSON. */
#ifndef SERVER_CLI_FINDINGS_H
#define SERVER_CLI_FINDINGS_H

#include <firebreak/error.h>

#include "server/cli/asset_operands.h"

#include <jansson.h>
#include <stdio.h>

/* Start from all zeroes, with `stream` set. */
struct findings {
    FILE *stream;    /* Where each is printed as it is found, or NULL to keep them for JSON. */
    bool quiet;      /* Warnings are counted, but not printed. */
    bool progress;   /* A line of progress is showing, and must be erased first. */
    const char *map; /* The map being checked, or NULL. */
    const struct asset_operands *assets; /* Between maps, the only files to warn of. Or NULL. */
    size_t maps, errors, warnings;
    size_t excluded; /* Maps that were left out by request. */
    json_t *problems;

    struct tally {
        const char *code;
        bool is_error;
        size_t count, maps, last_map;
    } tallies[64];
};

/* Whether a warning about `file` is wanted. */
bool findings_cover(const struct findings *findings, const char *file);

/* A warning sink's function. Its context is the findings. */
void findings_warn(void *context, const struct fb_warning *warning);

/* Records a file that cannot be loaded. */
void findings_fail(struct findings *findings, const struct fb_error *error);

/* Shows how far the check has come, if standard error is a terminal. */
void findings_progress(struct findings *findings, size_t done, size_t total);

/* Prints the summary, or the whole of the JSON, and frees what was kept. */
void findings_finish(struct findings *findings);

#endif
