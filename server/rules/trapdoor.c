#include "server/rules/trapdoor.h"

#include "server/rules/burden.h"
#include "server/rules/mechanism.h"
#include "server/rules/pit.h"

static void arrive(const struct contact *contact)
{
    double most = (double)fb_object_int(contact->head, FB_KEY_WEIGHT);
    if (mechanism_is_on(contact->head)) {
        pit_swallow(contact->game, contact->part, contact->thing, LAND_NEAREST);
    } else if (burden_grams(contact->part, WITH_PLAYERS, most) > most) {
        mechanism_switch(contact->game, contact->head, true);
        pit_swallow(contact->game, contact->part, NULL, LAND_NEAREST);
    }
}

const struct behaviour trapdoor_behaviour = {
    .arrive = arrive,
};
