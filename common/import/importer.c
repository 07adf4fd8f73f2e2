#include "common/import/importer.h"

#include <stdio.h>

struct map *fbi_importer_publish(struct importer *importer, const char *path,
                                 struct fb_error *error)
{
    struct load load = fbi_offline_load(&importer->offline, path);
    load.store = NULL;
    load.context.error = error;
    return fbi_load_source(&load) ? load.map : NULL;
}

bool fbi_importer_leave_out(struct importer *importer, const char *file, const char *format, ...)
{
    char reason[3 * FB_MAX_PATH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    importer->census->not_taken++;
    fb_warn(&importer->options->findings, "not-taken", file, 0, "%s", reason);
    return true;
}
