/* stock.h - rolling the treasure that lies in view: at markers, and on shop floors. Any thread.
 *
 * This comes after the stored squares, and goes by the objects alone. A marker is removed and a
 * shop floor is given `auto_apply 0`, so a square that was stored afterwards is not rolled again,
 * and one that was stored while there was no treasure is. Each square has dice of its own, so what
 * happens on one changes no other. */
#ifndef COMMON_LOAD_STOCK_H
#define COMMON_LOAD_STOCK_H

#include "common/format/format.h"
#include "common/object/treasures.h"

/* Works out the difficulty from the map's creatures if its header gives none. Call it before the
 * stored squares are laid, so that killing them changes nothing. */
void fbi_map_rate_difficulty(struct map *map);

/* The map has no tails yet. Returns false if memory ran out, and the caller then frees the map. */
bool fbi_map_stock(struct map *map, const struct treasures *treasures, uint64_t seed,
                   const struct read_context *context);

#endif
