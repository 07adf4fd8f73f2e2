#include "server/web/atlas_cache.h"

#include "server/base/system.h"
#include "server/web/dashboard_json.h"

/* Soon enough for somebody who is mending a map. A look costs one stat() for each map. */
enum { LOOK_EVERY_MS = 2000 };

static void *update(void *context)
{
    struct atlas_cache *cache = context;
    struct fb_error error;
    bool ok = map_index_update(&cache->index, &cache->must_stop, &error);
    if (!ok || !cache->is_written || cache->index.changes != cache->changes_written) {
        struct atlas atlas;
        if (atlas_build(&atlas, &cache->index))
            dashboard_json_atlas(&atlas, ok ? NULL : error.message, &cache->next);
        atlas_free(&atlas);
        if (cache->next.failed)
            fb_buffer_free(&cache->next);
        cache->is_written = ok && cache->next.length > 0;
        cache->changes_written = cache->index.changes;
    }
    atomic_store(&cache->is_done, true);
    return NULL;
}

void atlas_cache_init(struct atlas_cache *cache, const struct fb_folder *folder)
{
    *cache = (struct atlas_cache){.index.folder = folder};
}

void atlas_cache_free(struct atlas_cache *cache)
{
    atomic_store(&cache->must_stop, true);
    if (cache->is_running)
        pthread_join(cache->thread, NULL);
    map_index_free(&cache->index);
    fb_buffer_free(&cache->json);
    fb_buffer_free(&cache->next);
}

void atlas_cache_refresh(struct atlas_cache *cache, int64_t now)
{
    if (atomic_exchange(&cache->is_done, false)) {
        pthread_join(cache->thread, NULL);
        cache->is_running = false;
        if (cache->next.length > 0) {
            fb_buffer_free(&cache->json);
            cache->json = cache->next;
            cache->next = (struct fb_buffer){0};
            cache->revision++;
        }
    }
    if (!cache->is_running && now >= cache->due) {
        cache->is_running = system_start_thread(&cache->thread, "fb-atlas", update, cache);
        cache->due = now + LOOK_EVERY_MS;
    }
}
