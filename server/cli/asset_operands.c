#include "server/cli/asset_operands.h"

#include "common/base/file.h"
#include "common/base/util.h"

#include <stdlib.h>
#include <string.h>

/* Whether both exist, and `inner` is `outer` or lies within it. */
static bool is_within(const char *inner, const char *outer)
{
    char path[PATH_MAX], folder[PATH_MAX];
    if (!realpath(inner, path) || !realpath(outer, folder))
        return false;
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

static bool is_collected_in(const char *operand, const char *folder)
{
    static const char *const names[] = {"archetypes", "treasures", "animations"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char file[PATH_MAX + sizeof "/archetypes"];
        snprintf(file, sizeof file, "%s/%s", folder, names[i]);
        if (is_within(file, operand) && is_within(operand, file))
            return true;
    }
    return false;
}

static bool is_asset(const struct config *config, const char *operand)
{
    const char *maps = config->world_path, *archetypes = config->archetypes;
    if (!*archetypes)
        return is_collected_in(operand, maps);

    char folder[PATH_MAX];
    bool is_among_maps = is_within(maps, archetypes) && is_within(operand, maps);
    return (is_within(operand, archetypes) && !is_among_maps) ||
           is_collected_in(operand, archetypes) ||
           is_collected_in(operand, fbi_folder_of(archetypes, folder));
}

struct asset_operands asset_operands_take(struct invocation *invocation)
{
    char **operands = invocation->operands;
    size_t count = invocation->operand_count, maps = 0;
    for (size_t i = 0; i < count; i++) {
        char *operand = operands[i];
        if (is_asset(&invocation->config, operand))
            continue;
        operands[i] = operands[maps];
        operands[maps++] = operand;
    }
    invocation->operand_count = maps;
    return (struct asset_operands){operands + maps, count - maps};
}

bool asset_operands_cover(const struct asset_operands *operands, const char *file)
{
    for (size_t i = 0; i < operands->count; i++)
        if (is_within(file, operands->names[i]))
            return true;
    return false;
}
