/* asset_operands.h - the operands of `check` that name archetypes, or files that come with them. */
#ifndef SERVER_CLI_ASSET_OPERANDS_H
#define SERVER_CLI_ASSET_OPERANDS_H

#include "server/cli/cli.h"

struct asset_operands {
    char *const *names; /* Borrowed from the invocation. */
    size_t count;
};

/* Takes them out of the invocation's operands, which keep their order. */
struct asset_operands asset_operands_take(struct invocation *invocation);

/* Whether one of them is `file`, or a folder that holds it. */
bool asset_operands_cover(const struct asset_operands *operands, const char *file);

#endif
