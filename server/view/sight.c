/* Symmetric shadowcasting: each quarter of the view is swept row by row, outwards, between two
 * slopes that narrow as walls cut in. A row is one word, so the cost is per gap and not per square.
 */
#include "server/view/sight.h"

#include "common/base/util.h"

/* Its rows are columns of the two grids, which for north and south are transposed ones. */
struct quarter {
    const uint32_t *walls; /* Both point to the viewer's own row. */
    uint32_t *seen;
    ptrdiff_t forward;  /* 1 or -1. */
    int depth, breadth; /* How far the view reaches ahead, and to either side. */
};

struct slope {
    int rise, run;
};

static int floor_divide(int dividend, int divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

/* Squares of a row are counted from its middle. */
static uint32_t square_bit(const struct quarter *quarter, int square)
{
    return UINT32_C(1) << (quarter->breadth + square);
}

static struct slope near_edge_of(int square, int row)
{
    return (struct slope){2 * square - 1, 2 * row};
}

static void sweep(const struct quarter *quarter, int row, struct slope from, struct slope to)
{
    if (row > quarter->depth)
        return;
    int first = floor_divide(2 * row * from.rise + from.run, 2 * from.run);
    int last = -floor_divide(-2 * row * to.rise + to.run, 2 * to.run);
    first = MAX(first, -quarter->breadth);
    last = MIN(last, quarter->breadth);
    if (first > last)
        return;
    uint32_t touched = 2 * square_bit(quarter, last) - square_bit(quarter, first);
    uint32_t open = touched & ~quarter->walls[row * quarter->forward];

    /* A wall is seen if any of it is, but an open square only if its centre is. */
    uint32_t grazed = (first * from.run < row * from.rise ? square_bit(quarter, first) : 0) |
                      (last * to.run > row * to.rise ? square_bit(quarter, last) : 0);
    quarter->seen[row * quarter->forward] |= touched & ~(open & grazed);

    while (open) {
        /* Adding a gap's lowest bit carries through the gap, into the square past its end. */
        uint32_t carried = open + (open & -open);
        int begin = (int)lowest_bit(open) - quarter->breadth;
        int end = (int)lowest_bit(carried) - quarter->breadth;
        sweep(quarter, row + 1, begin > first ? near_edge_of(begin, row) : from,
              end <= last ? near_edge_of(end, row) : to);
        open &= carried;
    }
}

static void sweep_both_ways(const struct grid *walls, struct grid *seen, int depth, int breadth)
{
    for (ptrdiff_t forward = -1; forward <= 1; forward += 2) {
        struct quarter quarter = {&walls->columns[depth], &seen->columns[depth], forward, depth,
                                  breadth};
        sweep(&quarter, 1, (struct slope){-1, 1}, (struct slope){1, 1});
    }
}

/* Swaps the two off-diagonal quarters of each block that is `2 * half` bits to a side. With those
 * two constant, the compiler does several columns at once. */
static ALWAYS_INLINE void swap_quarters(struct grid *grid, size_t half, uint32_t mask)
{
    for (size_t block = 0; block < COUNT_OF(grid->columns); block += 2 * half) {
        uint32_t *first = &grid->columns[block];
        for (size_t i = 0; i < half; i++) {
            uint32_t differing = (first[i] >> half ^ first[i + half]) & mask;
            first[i] ^= differing << half;
            first[i + half] ^= differing;
        }
    }
}

static void transpose(struct grid *grid)
{
    swap_quarters(grid, 16, 0x0000FFFF);
    swap_quarters(grid, 8, 0x00FF00FF);
    swap_quarters(grid, 4, 0x0F0F0F0F);
    swap_quarters(grid, 2, 0x33333333);
    swap_quarters(grid, 1, 0x55555555);
}

struct grid sight_from(const struct grid *walls, int x, int y)
{
    struct grid transposed = *walls, seen = {0};
    transpose(&transposed);
    sweep_both_ways(&transposed, &seen, y, x);
    transpose(&seen);
    sweep_both_ways(walls, &seen, x, y);
    grid_add(&seen, x, y);
    return seen;
}
