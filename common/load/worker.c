#include "common/load/worker.h"

bool fbi_worker_tools_open(struct worker_tools *tools, const struct store *writer,
                           struct fb_error *error)
{
    tools->reader = fbi_reader_create();
    if (!tools->reader)
        return fb_fail_memory(error);
    tools->store = fbi_store_open_follower(writer, error);
    return tools->store != NULL;
}

void fbi_worker_tools_close(struct worker_tools *tools)
{
    fbi_reader_destroy(tools->reader);
    fbi_store_close(tools->store);
}
