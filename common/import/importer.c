#include "common/import/importer.h"

#include <stdio.h>

struct read_context fbi_importer_context(struct importer *importer, const char *name)
{
    return (struct read_context){
        .reader = importer->reader,
        .name = name,
        .error = importer->error,
        .archetypes = fb_folder_archetypes(importer->options->folder),
        .origin = {.table = &importer->heaps},
    };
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
