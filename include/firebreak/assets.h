/* assets.h - the files that come with a world's archetypes, whether they are collected into single
 * files or lie in an arch tree. Any thread. */
#ifndef FIREBREAK_ASSETS_H
#define FIREBREAK_ASSETS_H

#include <firebreak/folder.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The kinds of asset. The comment on each names its collected file, which lies beside `archetypes`,
 * and then its files in a tree. */
enum fb_asset {
    FB_ASSET_ARCHETYPES, /* archetypes; *.arc */
    FB_ASSET_TREASURES,  /* treasures; *.trs */
    FB_ASSET_ANIMATIONS, /* animations; *.face, which describe faces too */
    FB_ASSET_PICTURES,   /* crossfire.0; *.base.*.png and *.tar */
    FB_ASSET_ARTIFACTS,  /* artifacts; artifacts and *.artifacts */
};

/* Reads one file, which it leaves open. `name` is the file's path, and lasts only for the call. */
typedef bool fb_asset_reader(void *context, const char *name, int file, struct fb_error *error);

/* Calls `read` for each file of that kind, of which there may be none, and stops at the first
 * failure. Where two files define one name, the later should win. In each folder of a tree the
 * files come first and then the subfolders, both in byte order. Names that begin with a dot, `dev`
 * and `trashbin` are passed over. */
bool fb_folder_read_assets(const struct fb_folder *folder, enum fb_asset asset,
                           fb_asset_reader *read, void *context, struct fb_error *error);

/* The path of the collected file of archetypes, or of the tree. */
const char *fb_folder_archetypes_path(const struct fb_folder *folder);

#ifdef __cplusplus
}
#endif

#endif
