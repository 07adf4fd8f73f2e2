/* What the headers of 0.3 compile into a host, whether or not a function's signature reaches it.
 * Each variable here puts one type, or one inline function's, where abidw finds it.
 * heap_inline.h is left out: it says how a later library can change it. */
#include <firebreak/animation.h>
#include <firebreak/archetype.h>
#include <firebreak/assets.h>
#include <firebreak/backend.h>
#include <firebreak/buffer.h>
#include <firebreak/cache.h>
#include <firebreak/clock.h>
#include <firebreak/dungeon.h>
#include <firebreak/edit.h>
#include <firebreak/error.h>
#include <firebreak/folder.h>
#include <firebreak/handle.h>
#include <firebreak/heap.h>
#include <firebreak/import.h>
#include <firebreak/key.h>
#include <firebreak/lifetime.h>
#include <firebreak/loader.h>
#include <firebreak/map.h>
#include <firebreak/object.h>
#include <firebreak/player.h>
#include <firebreak/profile.h>
#include <firebreak/rows.h>
#include <firebreak/settings.h>
#include <firebreak/site.h>
#include <firebreak/slab.h>
#include <firebreak/source.h>
#include <firebreak/store.h>
#include <firebreak/treasure.h>
#include <firebreak/update.h>
#include <firebreak/world.h>

#define STRUCT(name) struct name uses_##name
#define ENUM(name) enum name uses_##name
#define CALLBACK(name) name(*uses_##name)
#define INLINE(name) __typeof__(&(name)) uses_##name = (name)

STRUCT(fb_allocator_settings);
STRUCT(fb_animation);
STRUCT(fb_archetype);
STRUCT(fb_attribute);
STRUCT(fb_backend);
STRUCT(fb_buffer);
STRUCT(fb_cache_size);
STRUCT(fb_cache_stats);
STRUCT(fb_class_stats);
STRUCT(fb_displaced);
STRUCT(fb_dungeon_level);
STRUCT(fb_error);
STRUCT(fb_event);
STRUCT(fb_file_line);
STRUCT(fb_handle);
STRUCT(fb_handle_scope);
STRUCT(fb_heap_options);
STRUCT(fb_heap_stats);
STRUCT(fb_import_census);
STRUCT(fb_import_options);
STRUCT(fb_kind);
STRUCT(fb_layout);
STRUCT(fb_level);
STRUCT(fb_line_observer);
STRUCT(fb_load_profile);
STRUCT(fb_loader_options);
STRUCT(fb_map);
STRUCT(fb_map_list);
STRUCT(fb_move_census);
STRUCT(fb_object);
STRUCT(fb_observer);
STRUCT(fb_old_character);
STRUCT(fb_overdue);
STRUCT(fb_patch);
STRUCT(fb_phase_cost);
STRUCT(fb_place);
STRUCT(fb_player_record);
STRUCT(fb_policy);
STRUCT(fb_recovery);
STRUCT(fb_recovery_options);
STRUCT(fb_registry);
STRUCT(fb_roster_entry);
STRUCT(fb_row);
STRUCT(fb_row_kind);
STRUCT(fb_rows);
STRUCT(fb_site_info);
STRUCT(fb_slab);
STRUCT(fb_slab_stats);
STRUCT(fb_slab_type);
STRUCT(fb_source);
STRUCT(fb_span);
STRUCT(fb_store_census);
STRUCT(fb_store_restoration);
STRUCT(fb_time);
STRUCT(fb_traits);
STRUCT(fb_update_options);
STRUCT(fb_warning);
STRUCT(fb_warning_sink);
STRUCT(fb_world_hooks);
STRUCT(fb_world_options);
STRUCT(fb_world_stats);

ENUM(fb_asset);
ENUM(fb_compiled);
ENUM(fb_edge);
ENUM(fb_event_type);
ENUM(fb_fate);
ENUM(fb_key);
ENUM(fb_lifetime);
ENUM(fb_load_phase);
ENUM(fb_move);
ENUM(fb_object_flag);
ENUM(fb_reach);
ENUM(fb_request);
ENUM(fb_site_state);
ENUM(fb_status);
ENUM(fb_swap_cause);
ENUM(fb_trait);
ENUM(fb_type);
ENUM(fb_value_type);
ENUM(fb_work);

CALLBACK(fb_asset_reader);
CALLBACK(fb_attribute_visitor);
CALLBACK(fb_belongings_visitor);
CALLBACK(fb_character_admitter);
CALLBACK(fb_displaced_visitor);
CALLBACK(fb_player_visitor);
CALLBACK(fb_roster_visitor);
CALLBACK(fb_stored_map_visitor);

INLINE(fb_kind_acts);
INLINE(fb_kind_is_mechanism);
INLINE(fb_map_contains);
INLINE(fb_map_top);
INLINE(fb_object_contents);
INLINE(fb_object_head);
INLINE(fb_object_is);
INLINE(fb_object_is_actor);
INLINE(fb_object_traits);
INLINE(fb_slab_free);
INLINE(fb_slab_get);
INLINE(fb_slab_new);
INLINE(fb_slab_tag);

#define HOLDS(condition) _Static_assert(condition, #condition)

/* Hosts size arrays by these, or compare with them. */
HOLDS(FB_MAX_DARKNESS == 5);
HOLDS(FB_MAX_HEAPS == 256);
HOLDS(FB_MAX_PATH == 512);
HOLDS(FB_MAX_REGISTERED == 16);
HOLDS(FB_NEVER == INT64_MAX);
HOLDS(FB_NO_ELEVATION == INT16_MIN);
HOLDS(FB_SIZE_CLASSES == 29);
HOLDS(FB_UNKNOWN_BYTES == SIZE_MAX);

/* These may grow. */
HOLDS(FB_MAX_ALIGNMENT >= 64);
HOLDS(FB_MAX_FILE_SIZE >= 268435456);
HOLDS(FB_MAX_MAP_AREA >= 4194304);
HOLDS(FB_MAX_MAP_SIDE >= 32767);
HOLDS(FB_SLAB_MAX_SIZE >= 65536);

/* Hosts compile these in, and stores hold them. */
HOLDS(__builtin_strcmp(FB_DUNGEON_ENTRANCE, "dungeon_entrance") == 0);
HOLDS(__builtin_strcmp(FB_DUNGEON_PATH, "/!") == 0);
HOLDS(__builtin_strcmp(FB_DUNGEON_WAY_BACK, "dungeon_way_back") == 0);
