/* support_gate.h - holding a load up on its worker, so that a race goes the way a test wants.
 *
 * While one is held up, nothing may wait for all the workers: use tick() and await_state(), and not
 * run(), hold() or fb_world_settle(). */
#ifndef TEST_UNIT_SUPPORT_GATE_H
#define TEST_UNIT_SUPPORT_GATE_H

#include "test/unit/support_world.h"

/* rig_setup_and_open(), with the gate's hooks. */
void gate_setup(void);

/* Holds the site, and returns once its load has stopped at the gate. */
void hold_up(const char *path);
void let_through(const char *path);

/* Polls each time the world's `wake` hook runs, as a host does, until the site is in that state. */
void await_state(const char *path, enum fb_site_state state);

/* The paths of the loads that have begun, in that order, each followed by a space. */
const char *loads_begun(void);

#endif
