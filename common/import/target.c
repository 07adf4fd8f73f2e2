#include "common/import/target.h"

#include "common/load/overlay.h"
#include "common/load/restore.h"
#include "common/source/make.h"
#include "common/store/commit.h"
#include "common/store/read.h"

struct map *fbi_target_publish(struct importer *importer, const char *path, struct fb_error *error)
{
    char name[PATH_MAX] = "";
    struct read_context context = fbi_importer_context(importer, name);
    context.error = error;
    struct map_request request = {.path = path};
    return fbi_make_map(importer->options->folder, request, name, &context);
}

bool fbi_target_open(struct importer *importer, struct map *published, struct target *target)
{
    const char *path = published->public.path;
    *target = (struct target){
        .published = published,
        .stored = {.folder = importer->options->folder,
                   .path = path,
                   .store = importer->store,
                   .context = fbi_importer_context(importer, path),
                   .map = fbi_target_publish(importer, path, importer->error)},
    };
    target->stored.context.warnings = &importer->options->findings;
    return target->stored.map && fbi_overlay_load(&target->stored) && fbi_restore(&target->stored);
}

static enum lasting lasting_of(const struct map *map, int x, int y)
{
    if (lifetime_is_endless(map->lifetime) || fb_map_has_unique_floor(&map->public, x, y))
        return LASTS_WHOLE;
    for (const struct fb_object *root = fb_map_top(&map->public, x, y); root; root = root->below)
        for (const struct fb_object *each = root; each; each = fb_object_walk(root, each))
            if (fb_object_is(each, FB_TRAIT_UNIQUE))
                return LASTS_UNIQUES;
    return map_is_marked(map, MARK_LASTING, x, y) ? LASTS_UNIQUES : LASTS_NOT;
}

/* The same changes as a world makes after such a load. */
static bool describe(const struct load *load, const struct stored_map *record,
                     struct checkpoint *changes)
{
    const struct map *map = load->map;
    bool ends_epoch = load->was_reconciled && !lifetime_is_endless(map->lifetime);
    struct change change = {.name = fbi_checkpoint_string(changes, load->path),
                            .source_hash = map->source_hash,
                            .reset_at = record->reset_at,
                            .epoch = ends_epoch ? 0 : record->epoch};
    bool ok = true;
    change.type = CHANGE_SET_ASIDE;
    ok = ok && (!load->found_damage || fbi_checkpoint_add(changes, &change));
    change.type = CHANGE_CLEAR;
    ok = ok && (!load->was_reconciled || fbi_checkpoint_add(changes, &change));
    change.type = CHANGE_MAP;
    ok = ok && fbi_checkpoint_add(changes, &change);

    change.type = CHANGE_SQUARE;
    for (struct mark_cursor at = {0}; ok && fbi_map_next_marked(map, MARK_CHANGED, &at);) {
        size_t start = changes->text.length;
        fbi_write_objects(&changes->text, fb_map_top(&map->public, at.x, at.y));
        change.x = at.x;
        change.y = at.y;
        change.lasting = lasting_of(map, at.x, at.y);
        ok = fbi_checkpoint_add_objects(changes, change, start);
    }
    return ok;
}

bool fbi_target_save(struct importer *importer, const struct target *target)
{
    const struct load *load = &target->stored;
    if (!fbi_map_next_marked(load->map, MARK_CHANGED, &(struct mark_cursor){0}))
        return true;
    struct stored_map record;
    struct checkpoint changes = {0};
    bool ok = fbi_store_read_map(importer->store, load->path, &record, importer->error) &&
              (describe(load, &record, &changes) || fb_fail_memory(importer->error)) &&
              fbi_store_apply(importer->store, &changes, importer->error);
    fbi_checkpoint_clear(&changes);
    return ok;
}

void fbi_target_close(struct target *target)
{
    fbi_map_free(target->stored.map);
    fbi_map_free(target->published);
}
