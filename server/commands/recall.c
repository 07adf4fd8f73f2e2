#include "server/commands/recall.h"

#include "server/rules/travel.h"

#include <string.h>

void do_recall(struct player *player, char *arguments UNUSED)
{
    travel_to_start(player);
    player->arrival_message = strdup("You are back at the start, with your belongings.");
}
