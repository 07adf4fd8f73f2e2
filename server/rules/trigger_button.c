#include "server/rules/trigger_button.h"

#include "server/rules/burden.h"
#include "server/rules/mechanism.h"
#include "server/rules/trigger.h"

static bool was_loaded(const struct fb_object *head)
{
    return fb_object_int(head, FB_KEY_MOVE_STATE);
}

static void weigh_with(const struct contact *contact, enum counted counted)
{
    struct fb_object *head = contact->head;
    bool is_pedestal = fb_object_traits(head)->type == FB_TYPE_TRIGGER_PEDESTAL;
    bool is_loaded = (is_pedestal ? burden_is_named : burden_is_heavy)(contact->part, counted);
    if (is_loaded && !was_loaded(head) && !trigger_is_sprung(head))
        trigger_spring(contact->game, head, true);
    mechanism_set(contact->game, head, FB_KEY_MOVE_STATE, is_loaded);
}

static void weigh(const struct contact *contact)
{
    weigh_with(contact, WITH_PLAYERS);
}

static void weigh_as_found(const struct contact *contact)
{
    weigh_with(contact, was_loaded(contact->head) ? WITH_PLAYERS : WITHOUT_PLAYERS);
}

const struct behaviour trigger_button_behaviour = {
    .arrive = weigh,
    .leave = weigh,
    .wake = weigh_as_found,
    .pace = trigger_pace,
    .run = trigger_run,
};
