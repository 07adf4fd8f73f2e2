/* support_works.h - the fixture of support_game.h, in a world that has mechanisms. Only signals
 * move its gates. Each mechanism's archetype is connected to group 1. */
#ifndef TEST_UNIT_SUPPORT_WORKS_H
#define TEST_UNIT_SUPPORT_WORKS_H

#include "test/unit/support_game.h"

/* One object, as a map file has it. */
#define AT(x, y, archetype, keys) "arch " archetype "\nx " #x "\ny " #y "\n" keys "end\n"

/* Enough for a grate, whose 6 frames take 3 ticks each, to get to its goal. */
enum { SLIDE_TICKS = 20 };

void works_setup(void);
void works_teardown(void);

/* As enter_yard(), with the objects in any number of strings. The player is an operator. */
#define enter_works(...) enter_works_with((const char *const[]){__VA_ARGS__, NULL})
struct client *enter_works_with(const char *const objects[]);

/* On /yard: the topmost object of an archetype, which must be there; and the names above the
 * grass. */
struct fb_object *thing_at(int x, int y, const char *archetype);
const char *things_at(int x, int y);

bool is_passable(int x, int y);

/* The player goes away, /yard is swapped out, and the player comes back to the same square. */
void swap_yard(struct client *client);

/* How many squares the store has, after a checkpoint. */
int64_t stored_squares(void);

#endif
