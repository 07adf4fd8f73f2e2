#include "server/commands/apply.h"

#include "server/player/reach.h"
#include "server/rules/container.h"
#include "server/rules/exit.h"
#include "server/rules/types.h"

void do_apply(struct player *player, char *arguments)
{
    struct fb_object *object = *arguments ? NULL : exit_find(player_underfoot(player));
    if (!object)
        object = player_find_at_hand(player, arguments, *arguments ? NULL : type_can_be_applied);
    if (!object && !*arguments)
        object = player_find_at_hand(player, arguments, type_is_unsupported);
    if (!object)
        player_say(player, TONE_REFUSAL, "There is nothing %shere to apply.",
                   *arguments ? "like that " : "");
    else if (type_apply(player, fb_object_head(object)))
        return;
    else if (type_is_unsupported(object))
        player_say(player, TONE_REFUSAL, "This server does not support applying the %s.",
                   fb_object_name(object));
    else
        player_say(player, TONE_REFUSAL, "You find no use for the %s.", fb_object_name(object));
}

void do_open(struct player *player, char *arguments)
{
    struct fb_object *container = container_find(player, arguments);
    if (container)
        container_open(player, container);
    else
        player_say(player, TONE_REFUSAL, "There is no such container here.");
}

void do_close(struct player *player, char *arguments UNUSED)
{
    container_close(player);
}
