/* check.h - what the files of `firebreak check` share. One thread at a time, except where a
 * function says otherwise. */
#ifndef SERVER_CLI_CHECK_H
#define SERVER_CLI_CHECK_H

#include "server/cli/cli.h"

#include <jansson.h>

/* Errors and warnings: check_findings.c */

/* The operands that name archetypes, or files that come with them. */
struct asset_operands {
    char *const *names; /* Borrowed from the invocation. */
    size_t count;
};

/* Takes the assets out of the invocation's operands. The maps that remain keep their order. */
struct asset_operands asset_operands_take(struct invocation *invocation);

/* Start from all zeroes, with `stream` set. */
struct findings {
    FILE *stream;    /* Where each is printed as it is found, or NULL to keep them for JSON. */
    bool quiet;      /* Warnings are counted, but not printed. */
    const char *map; /* The map being checked, or NULL. */
    const struct asset_operands *assets; /* The only assets to warn of, or NULL for all. */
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

/* Records a file that cannot be loaded. The error's message is `file:line: cause`, or `file:
 * cause`. */
void findings_fail(struct findings *findings, const struct fb_error *error);

/* Prints the summary, or the whole of the JSON, and frees what was kept. */
void findings_finish(struct findings *findings);

/* Whether what a map refers to exists and fits: check_references.c */

struct references;

/* Reads the world's pictures, animations and treasure lists, the last into the folder, and checks
 * the archetypes against them. Both arguments must outlive the result, which is NULL on failure. */
struct references *references_open(const struct offline_loader *offline, struct findings *findings,
                                   struct fb_error *error);

/* Accepts NULL. */
void references_close(struct references *references);

/* To report a map's problems, call references_begin(), load the map with an observer that has these
 * two functions and the references as its context, and call references_end(). If the load failed,
 * pass NULL for `map`. */
void references_begin(struct references *references, const char *path);
void references_observe_header(void *references, const char *text, unsigned line);
void references_observe_object(void *references, const struct fb_object *object, unsigned line);
void references_end(struct references *references, const struct fb_map *map);

/* The rest only tells whether a map has anything to report, and needs no observer. */

/* What is kept of a map: its size, and where it leads. */
struct outline;

/* Checks all that depends on no other map. Returns NULL if memory ran out, and else an outline to
 * pass to references_keep(). Many threads may call this at once, while no other function runs. */
struct outline *references_survey(const struct references *references, const struct fb_map *map);

/* Takes over the outline, so that its map need not be loaded for those that lead to it. Returns an
 * equal one that lasts as long as the references, or NULL if it is NULL or memory ran out. */
const struct outline *references_keep(struct references *references, struct outline *outline);

/* Whether the surveyed map is sure to have nothing to report here. */
bool references_are_sound(struct references *references, const struct outline *outline);

#endif
