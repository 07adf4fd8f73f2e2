#include "server/rules/altar.h"

#include "server/rules/effects.h"
#include "server/rules/mechanism.h"
#include "server/rules/sacrifice.h"

static void arrive(const struct contact *altar)
{
    if (!sacrifice_take(altar, mechanism_is_on(altar->head)              ? ALTAR_SPENT
                               : mechanism_is_heeded(altar, true, false) ? ALTAR_READY
                                                                         : ALTAR_USELESS))
        return;
    mechanism_switch(altar->game, altar->head, true);
    effect_signal(altar->game, altar->head, true);
}

static void spend(const struct signal *signal)
{
    mechanism_switch(signal->game, signal->head, true);
}

const struct behaviour altar_behaviour = {
    .arrive = arrive,
    .signal = spend,
};
