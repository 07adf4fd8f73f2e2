/* Reading a folder's treasure lists. */
#include <firebreak/assets.h>
#include <firebreak/treasure.h>

#include "common/format/read_treasures.h"
#include "common/source/folder.h"

struct reading {
    struct read_context context;
    struct treasures *treasures; /* NULL until there has been a file. */
};

static bool read_file(void *context, const char *name, int file, struct fb_error *error)
{
    struct reading *reading = context;
    if (!reading->treasures) {
        reading->treasures = fbi_treasures_create();
        reading->context.reader = fbi_reader_create();
    }
    if (!reading->treasures || !reading->context.reader)
        return fb_fail_memory(error);
    reading->context.name = name;
    reading->context.error = error;
    return fbi_read_treasures(&reading->context, file, reading->treasures);
}

bool fb_folder_read_treasures(struct fb_folder *folder, const struct fb_warning_sink *warnings,
                              struct fb_error *error)
{
    if (folder->treasures)
        return fb_fail(error, FB_INVALID, "the treasure lists have been read already");
    struct reading reading = {.context.warnings = warnings};
    bool ok = fb_folder_read_assets(folder, FB_ASSET_TREASURES, read_file, &reading, error);
    fbi_reader_destroy(reading.context.reader);
    if (!ok) {
        fbi_treasures_free(reading.treasures);
        return false;
    }
    if (reading.treasures)
        fbi_treasures_link(reading.treasures, folder->archetypes, warnings);
    folder->treasures = reading.treasures;
    return true;
}

bool fb_folder_has_treasure(const struct fb_folder *folder, const char *list)
{
    return folder->treasures && fbi_treasures_find(folder->treasures, list);
}
