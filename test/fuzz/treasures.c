/* Any bytes are either refused or make treasure lists, from which a draw always comes to an end. */
#include "test/fuzz/fuzz.h"

#include "common/format/format.h"

static bool check_product(struct draw *draw, const struct product *product)
{
    REQUIRE(product->archetype && product->count <= INT32_MAX);
    REQUIRE(draw->steps <= MOST_DRAW_STEPS && draw->depth <= DEEPEST_DRAW);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct read_context context = fuzz_context();
    struct treasures *treasures = fbi_treasures_create();
    REQUIRE(treasures);
    bool ok = fbi_read_treasures(&context, fuzz_file(data, size), treasures);
    fbi_treasures_link(treasures, context.archetypes, NULL);

    /* The seeds name their lists by single letters. */
    for (char name[] = "a"; name[0] <= 'z'; name[0]++) {
        const struct treasure_list *list = fbi_treasures_find(treasures, name);
        struct draw draw = {.dice = {size}, .difficulty = (int)(size % 8), .give = check_product};
        REQUIRE(!list || (fbi_treasure_draw(&draw, list) && draw.depth == 0));
    }
    fbi_treasures_free(treasures);
    fuzz_require_clean(&context, ok);
    return 0;
}
