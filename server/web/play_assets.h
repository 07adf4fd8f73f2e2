/* play_assets.h - the play page's files, which are built into the program. Any thread. */
#ifndef SERVER_WEB_PLAY_ASSETS_H
#define SERVER_WEB_PLAY_ASSETS_H

#include "server/web/assets.h"

/* Returns NULL if there is none at that path. */
const struct asset *play_asset_find(const char *path);

#endif
