#include "server/web/atlas.h"

struct node {
    const struct indexed_map *neighbours[FB_EDGES];
    bool is_placed;
};

struct builder {
    struct atlas *atlas;
    struct node *nodes; /* By the maps' numbers. */
};

/* A link counts in both directions, so that a tile is found even if nothing names it. A map's own
 * link comes before another's to it. */
static void link_neighbours(struct builder *builder, const struct indexed_map *map)
{
    for (int edge = 0; edge < FB_EDGES; edge++) {
        const struct indexed_map *neighbour = map->tiles[edge];
        if (!map->has_file || !neighbour || !neighbour->has_file)
            continue;
        builder->nodes[map->number].neighbours[edge] = neighbour;
        const struct indexed_map **back =
            &builder->nodes[neighbour->number].neighbours[(edge + FB_EDGES / 2) % FB_EDGES];
        if (!*back)
            *back = map;
    }
}

static bool needs_place(const struct builder *builder, const struct indexed_map *map)
{
    return map && map->has_file && !builder->nodes[map->number].is_placed;
}

static void add(struct builder *builder, struct atlas_place place)
{
    if (!needs_place(builder, place.map))
        return;
    builder->nodes[place.map->number].is_placed = true;
    builder->atlas->places[builder->atlas->count++] = place;
}

/* Links need not agree with each other, so a place may be taken already. The later tile is then
 * left for another sheet. */
static void add_tile(struct builder *builder, const struct indexed_map *map, size_t sheet,
                     int column, int row)
{
    const struct atlas *atlas = builder->atlas;
    if (!needs_place(builder, map))
        return;
    for (size_t i = sheet; i < atlas->count; i++)
        if (atlas->places[i].column == column && atlas->places[i].row == row)
            return;
    add(builder, (struct atlas_place){
                     .map = map, .tile = map, .sheet = sheet, .column = column, .row = row});
}

/* Breadth first, with the atlas's places as the queue. A map on its own is no sheet. */
static void lay_out_sheet(struct builder *builder, const struct indexed_map *origin)
{
    static const int steps[FB_EDGES][2] = {
        [FB_NORTH] = {0, -1}, [FB_EAST] = {1, 0}, [FB_SOUTH] = {0, 1}, [FB_WEST] = {-1, 0}};
    struct atlas *atlas = builder->atlas;
    size_t first = atlas->count;
    add_tile(builder, origin, first, 0, 0);
    for (size_t i = first; i < atlas->count; i++) {
        const struct atlas_place *from = &atlas->places[i];
        for (int edge = 0; edge < FB_EDGES; edge++)
            add_tile(builder, builder->nodes[from->map->number].neighbours[edge], first,
                     from->column + steps[edge][0], from->row + steps[edge][1]);
    }
    if (atlas->count == first + 1) {
        atlas->count = first;
        builder->nodes[origin->number].is_placed = false;
    }
}

/* Breadth first again, from all the tiles at once. */
static void follow_exits(struct builder *builder)
{
    const struct atlas *atlas = builder->atlas;
    for (size_t i = 0; i < atlas->count; i++) {
        const struct atlas_place *from = &atlas->places[i];
        bool is_tile = i < atlas->tile_count;
        for (size_t j = 0; j < from->map->exits.count; j++) {
            const struct indexed_exit *way = &from->map->exits.items[j];
            add(builder, (struct atlas_place){.map = way->target,
                                              .tile = from->tile,
                                              .x = is_tile ? way->x : from->x,
                                              .y = is_tile ? way->y : from->y});
        }
    }
}

bool atlas_build(struct atlas *atlas, const struct map_index *index)
{
    *atlas = (struct atlas){.places = calloc(index->count + 1, sizeof(struct atlas_place))};
    struct builder builder = {atlas, calloc(index->count + 1, sizeof(struct node))};
    bool ok = atlas->places && builder.nodes;
    if (ok) {
        const struct indexed_map *map = NULL;
        while ((map = map_index_next(index, map)))
            link_neighbours(&builder, map);
        while ((map = map_index_next(index, map)))
            lay_out_sheet(&builder, map);
        atlas->tile_count = atlas->count;
        follow_exits(&builder);
        while ((map = map_index_next(index, map)))
            add(&builder, (struct atlas_place){.map = map});
    }
    free(builder.nodes);
    return ok;
}

void atlas_free(struct atlas *atlas)
{
    free(atlas->places);
    *atlas = (struct atlas){0};
}
