/* assets.h - the dashboard's files, which are built into the program. Any thread. */
#ifndef SERVER_WEB_ASSETS_H
#define SERVER_WEB_ASSETS_H

struct asset {
    const char *path; /* As requested. */
    const char *type;
    const char *text;
};

/* Returns NULL if there is none at that path. */
const struct asset *asset_find(const char *path);

#endif
