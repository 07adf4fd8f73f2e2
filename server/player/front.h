#include "server/player/player.h"
