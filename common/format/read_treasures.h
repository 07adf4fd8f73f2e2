/* read_treasures.h - a file of treasure lists. docs/treasure.md describes it. */
#ifndef COMMON_FORMAT_READ_TREASURES_H
#define COMMON_FORMAT_READ_TREASURES_H

#include "common/format/format.h"
#include "common/object/treasures.h"

/* Adds the file's lists to a set that is not yet linked, and leaves `file` open. After a failure
 * the set has those that came before the fault. */
bool fbi_read_treasures(const struct read_context *context, int file, struct treasures *treasures);

#endif
