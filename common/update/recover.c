/* Bringing back a player whose record is damaged or lost. */
#include <firebreak/player.h>

#include "common/base/util.h"
#include "common/format/reader.h"
#include "common/object/archetype.h"
#include "common/store/commit.h"
#include "common/store/pieces.h"
#include "common/store/players.h"
#include "common/store/schema.h"
#include "common/update/offline.h"

#include <stdio.h>
#include <string.h>

/* Crossfire's number. A spell is the one thing that is commonly inside what is no container. */
enum { TYPE_SPELL = 101 };

/* -------------------------------------------------------------------------------------------------
 * Mending the text of a damaged inventory. */

/* Sorts damaged text into whole objects, which the parser accepts, and the rest. */
struct mending {
    struct reader *reader;
    const struct fb_archetypes *archetypes;
    struct fb_buffer whole, rest;
    size_t objects;
    size_t missing_ends; /* How many `end` lines are still to be put back. */
    size_t depth;
    bool is_container[MAX_NESTING];
    bool takes_attributes; /* An object is open, and has no contents yet. */
    bool last_is_unknown;  /* The same, and the world lacks its archetype. */
};

/* Cuts the next line off `*text`. Returns false if the parser would refuse its bytes. */
static bool take_line(struct mending *mending, struct span *text, struct span *line,
                      struct field *field)
{
    const char *end = memchr(text->text, '\n', text->length);
    *line = (struct span){text->text, end ? (size_t)(end - text->text) : text->length};
    size_t taken = line->length + (end != NULL);
    *text = (struct span){text->text + taken, text->length - taken};
    return fbi_lines_split(&mending->reader->lines, *line, field) && line->length <= MAX_LINE;
}

static void add_line(struct fb_buffer *out, struct span line)
{
    fb_buffer_append(out, line.text, line.length);
    fb_buffer_puts(out, "\n");
}

/* Returns the length of the block that `key` has opened, with its closing line, or 0 if it is not
 * whole. One that has lost that line would run on through its object's `end` to the next block. */
static size_t measure_block(struct mending *mending, struct span text, enum fb_key key)
{
    char closer[64];
    snprintf(closer, sizeof closer, "end%s", fb_key_name(key));
    struct span left = text, line;
    struct field field;
    for (bool is_past_end = false; left.length > 0 && take_line(mending, &left, &line, &field);) {
        if (text.length - left.length > MAX_TEXT_SIZE ||
            (is_past_end && field_is(&field, fb_key_name(key))))
            break;
        if (field_is(&field, closer))
            return text.length - left.length;
        is_past_end |= field_is(&field, "end");
    }
    return 0;
}

static void close_object(struct mending *mending)
{
    fbi_write_object_end(&mending->whole);
    mending->depth--;
    mending->takes_attributes = mending->last_is_unknown = false;
}

/* Players can take things only out of containers. So this first closes any other object that has
 * lost its `end` and would swallow all that follows, and any whose archetype's name is garbled. */
static void open_object(struct mending *mending, struct span line, struct span name)
{
    const struct archetype_slot *known = fbi_archetype_find(mending->archetypes, name);
    int type = known ? known->kind->traits.type : 0;
    while (mending->missing_ends > 0 && mending->depth > 0 &&
           !mending->is_container[mending->depth - 1] && type != TYPE_SPELL) {
        close_object(mending);
        mending->missing_ends--;
    }
    if (mending->depth == MAX_NESTING || (mending->depth > 0 && mending->last_is_unknown))
        close_object(mending);
    add_line(&mending->whole, line);
    mending->is_container[mending->depth++] = type == FB_TYPE_CONTAINER;
    mending->takes_attributes = true;
    mending->last_is_unknown = !known;
    mending->objects++;
}

/* Damage to a newline joins two lines. If the second was an `arch` line, this returns where it
 * starts, and otherwise NULL. A key such as `other_arch` does not count. */
static const char *find_joined_object(const struct mending *mending, struct span line,
                                      const struct field *field, bool is_text)
{
    const char *space = memrchr(line.text, ' ', line.length);
    if (!space || (size_t)(space - line.text) <= strlen("arch") ||
        (is_text && space != field->key.text + field->key.length))
        return NULL;
    const char *start = space - strlen("arch");
    struct span name = {space + 1, line.length - (size_t)(space + 1 - line.text)};
    return memcmp(start, "arch", strlen("arch")) == 0 && (!is_text || start[-1] != '_') &&
                   fbi_archetype_find(mending->archetypes, name)
               ? start
               : NULL;
}

static void mend_line(struct mending *mending, struct span *text)
{
    struct span line;
    struct field field;
    bool is_text = take_line(mending, text, &line, &field);
    const char *joined = find_joined_object(mending, line, &field, is_text);
    if (joined) {
        add_line(&mending->rest, (struct span){line.text, (size_t)(joined - line.text)});
        *text = (struct span){joined, text->length + (size_t)(text->text - joined)};
        return;
    }

    enum fb_key key = is_text && !field_is_blank(&field)
                          ? fbi_key_find(&mending->reader->keys, field.key)
                          : FB_KEY_CUSTOM;
    bool is_attribute = is_text && mending->takes_attributes && key != FB_KEY_ARCH;
    size_t block = 0;
    if (is_attribute && fbi_key_type(key) == VALUE_TEXT) {
        block = field.value.length == 0 ? measure_block(mending, *text, key) : 0;

        /* What follows a broken block is its text, which must not pass for attributes. */
        is_attribute = mending->takes_attributes = block > 0;
    }

    if (is_text && field_is(&field, "end")) {
        if (mending->depth > 0)
            close_object(mending);
    } else if (key == FB_KEY_ARCH && field.value.length > 0) {
        open_object(mending, line, field.value);
    } else if (is_attribute) {
        add_line(&mending->whole, line);
        fb_buffer_append(&mending->whole, text->text, block);
        if (block > 0 && text->text[block - 1] != '\n')
            fb_buffer_puts(&mending->whole, "\n");
        *text = (struct span){text->text + block, text->length - block};
    } else if (!is_text || !field_is_blank(&field)) {
        add_line(&mending->rest, line);
    }
}

/* The first pass only counts the `end`s that are missing. */
static bool mend(struct mending *mending, struct span damaged, struct fb_error *error)
{
    mending->reader = fbi_reader_create();
    if (!mending->reader)
        return fb_fail_memory(error);
    struct fb_error ignored;
    fbi_lines_from_text(&mending->reader->lines, "", damaged, &ignored);
    for (int pass = 0; pass < 2; pass++) {
        fb_buffer_truncate(&mending->whole, 0);
        fb_buffer_truncate(&mending->rest, 0);
        mending->objects = 0;
        for (struct span text = damaged; text.length > 0;)
            mend_line(mending, &text);
        mending->missing_ends = mending->depth;
        while (mending->depth > 0)
            close_object(mending);
    }
    fbi_reader_destroy(mending->reader);
    return (!mending->whole.failed && !mending->rest.failed) || fb_fail_memory(error);
}

/* -------------------------------------------------------------------------------------------------
 * Writing the record back. */

/* What the store has under one name. */
struct traces {
    const char *wanted;
    char name[FB_MAX_PATH]; /* As the store spells it, if it has it at all. */
    bool is_sound, is_lost;
    int64_t damaged_row; /* The latest, or 0. */
};

static bool note_name(struct traces *traces, const char *name)
{
    if (sqlite3_stricmp(name, traces->wanted) != 0)
        return false;
    snprintf(traces->name, sizeof traces->name, "%s", name);
    return true;
}

static bool note_sound(void *context, const struct fb_player_record *record)
{
    struct traces *traces = context;
    traces->is_sound |= note_name(traces, record->name);
    return true;
}

static bool note_lost(void *context, const struct fb_roster_entry *entry)
{
    struct traces *traces = context;
    traces->is_lost |= entry->is_lost && note_name(traces, entry->name);
    return true;
}

static bool note_row(void *traces, sqlite3_stmt *row)
{
    ((struct traces *)traces)->damaged_row = sqlite3_column_int64(row, 0);
    return true;
}

struct recovering {
    struct store *store;
    const struct fb_recovery_options *options;
    struct fb_recovery *result;
    struct fb_error *error;
    struct mending mending;
};

static bool find_traces(const struct recovering *recovering, const char *name,
                        struct traces *traces)
{
    struct store *store = recovering->store;
    struct fb_error *error = recovering->error;
    *traces = (struct traces){.wanted = name};
    snprintf(traces->name, sizeof traces->name, "%s", name);
    return fbi_store_read_players(store, note_sound, traces, &recovering->options->warnings,
                                  error) &&
           fbi_store_read_roster(store, note_lost, traces, error) &&
           fbi_store_each_row(
               store,
               fbi_store_bind(store, error,
                              "SELECT max(rowid) FROM damaged WHERE lower(player) = lower(?1)", "t",
                              name),
               note_row, traces, error);
}

static bool write_record(const struct recovering *recovering, struct fb_player_record record)
{
    struct fb_error *error = recovering->error;
    if (recovering->options->secret)
        record.secret = recovering->options->secret;
    if (!*record.secret)
        return fb_fail(error, FB_INVALID,
                       "no password is left of `%s`, so it must be given a new password",
                       recovering->options->name);
    struct checkpoint changes = {0};
    record.name = recovering->result->name;
    struct change change = fbi_checkpoint_player(&changes, CHANGE_PLAYER, &record);
    change.objects = fbi_checkpoint_string(&changes, record.inventory);
    change.objects_length = strlen(record.inventory);
    bool ok = fbi_store_read_highest_reset(recovering->store, &change.count, error) &&
              (fbi_checkpoint_add(&changes, &change) || fb_fail_memory(error)) &&
              fbi_store_apply(recovering->store, &changes, error);
    fbi_checkpoint_clear(&changes);
    return ok;
}

static bool write_mended(void *context, sqlite3_stmt *row)
{
    struct recovering *recovering = context;
    return fbi_store_have_text(row, 3, recovering->error) &&
           mend(&recovering->mending, fbi_store_blob(row, 2), recovering->error) &&
           write_record(recovering, (struct fb_player_record){
                                        .secret = fbi_store_text(row, 0),
                                        .map = fbi_store_text(row, 1),
                                        .x = sqlite3_column_int(row, 3),
                                        .y = sqlite3_column_int(row, 4),
                                        .inventory = fb_buffer_text(&recovering->mending.whole)});
}

/* Recovers the damaged row. Any text that cannot be read stays in `damaged`, under no player's
 * name, so that nothing is recovered twice. */
static bool use_up_row(struct recovering *recovering, int64_t row)
{
    struct store *store = recovering->store;
    struct fb_error *error = recovering->error;
    const struct fb_buffer *rest = &recovering->mending.rest;
    if (!fbi_store_each_row(
            store,
            fbi_store_bind(store, error,
                           "SELECT secret, map, objects, x, y FROM damaged WHERE rowid = ?1", "i",
                           row),
            write_mended, recovering, error))
        return false;
    recovering->result->objects = recovering->mending.objects;
    recovering->result->unreadable_bytes = rest->length;
    if (rest->length == 0)
        return fbi_store_step(
            store, fbi_store_bind(store, error, "DELETE FROM damaged WHERE rowid = ?1", "i", row),
            error);
    sqlite3_stmt *update = fbi_store_bind(
        store, error,
        "UPDATE damaged SET map = 'the unreadable belongings of `' || player || '`', objects = ?2,"
        " player = NULL, secret = NULL, x = NULL, y = NULL WHERE rowid = ?1",
        "i", row);
    return fbi_store_step_with(store, update, (struct span){rest->data, rest->length}, error);
}

static bool set_secret(const struct recovering *recovering)
{
    const char *secret = recovering->options->secret;
    return !secret || fbi_store_step(recovering->store,
                                     fbi_store_bind(recovering->store, recovering->error,
                                                    "UPDATE players SET secret = ?2, checksum = "
                                                    "row_checksum(name, ?2, map, x, y, objects)"
                                                    " WHERE name = ?1 AND " PLAYER_IS_SOUND,
                                                    "tt", recovering->result->name, secret),
                                     recovering->error);
}

static bool recover(struct recovering *recovering)
{
    const struct fb_recovery_options *options = recovering->options;
    struct fb_recovery *result = recovering->result;
    struct fb_error *error = recovering->error;
    struct traces from, to;
    if (!find_traces(recovering, options->name, &from) ||
        !find_traces(recovering, options->new_name ? options->new_name : options->name, &to))
        return false;
    bool is_renamed = sqlite3_stricmp(from.name, to.name) != 0;
    if (!from.damaged_row && (is_renamed || (!from.is_sound && !from.is_lost)))
        return fb_fail(error, FB_NOT_FOUND, "the store has no damaged record of `%s`",
                       options->name);
    if (from.damaged_row && (to.is_sound || (is_renamed && to.damaged_row)))
        return fb_fail(error, FB_INVALID,
                       "another player has the name `%s`, so the damaged one needs a new name",
                       to.name);

    memcpy(result->name, to.name, sizeof result->name);
    result->outcome = from.damaged_row ? FB_RECOVERED_RECORD
                      : from.is_lost   ? FB_RECOVERED_NAME
                                       : FB_RECOVERED_ALREADY;
    bool ok =
        fbi_store_begin(recovering->store, error) &&
        (from.damaged_row ? use_up_row(recovering, from.damaged_row)
         : from.is_lost
             ? write_record(recovering,
                            (struct fb_player_record){.secret = "", .map = "", .inventory = ""})
             : set_secret(recovering));
    return fbi_store_end(recovering->store, ok, error);
}

bool fb_store_recover_player(const struct fb_recovery_options *options, struct fb_recovery *result,
                             struct fb_error *error)
{
    *result = (struct fb_recovery){0};
    if (fbi_store_files_in(options->state).parts[STORE_DATABASE].st_ino == 0)
        return fb_fail(error, FB_NOT_FOUND, "%s: there is no store in it", options->state);
    struct recovering recovering = {
        .store =
            fbi_open_writer_with_bases(options->state, options->folder, &options->warnings, error),
        .options = options,
        .result = result,
        .error = error,
        .mending = {.archetypes = fb_folder_archetypes(options->folder)}};
    bool ok = recovering.store && recover(&recovering);
    fb_buffer_free(&recovering.mending.whole);
    fb_buffer_free(&recovering.mending.rest);
    fbi_store_close(recovering.store);
    return ok;
}
