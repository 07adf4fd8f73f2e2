/* Looking after the characters: `password`, `kick`, `ban`, `unban` and `characters`. */
#include <firebreak/store.h>

#include "server/commands/errand.h"
#include "server/commands/handlers.h"
#include "server/commands/login.h"
#include "server/commands/password.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool is_local_operator(const struct character *character)
{
    return character && strcmp(character->name, OPERATOR_NAME) == 0;
}

/* Returns NULL, having said why, unless `name` is a character that logs in with a password. An
 * unknown name is not repeated, because a password may have been typed after it. */
static struct character *named_account(struct player *player, const char *name)
{
    struct character *character = named_character(player->game, name);
    if (!character)
        player_say(player, TONE_REFUSAL, "No character has that name; `characters` lists them.");
    else if (character_is_guest(character))
        player_say(player, TONE_REFUSAL, "%s is a guest, whom you can only `kick`.",
                   character->name);
    else if (is_local_operator(character))
        player_say(player, TONE_REFUSAL, "%s plays only at the server's terminal.",
                   character->name);
    else if (character->is_lost)
        player_say(player, TONE_REFUSAL, "%s is damaged; see `firebreak store recover --help`.",
                   character->name);
    else
        return character;
    return NULL;
}

/* A change to a character, which is confirmed once it is on disk. */
struct update {
    struct errand errand;
    char news[MAX_NAME + 64];
};

static void confirm_update(struct player *player, struct errand *errand)
{
    const char *news = CONTAINER_OF(errand, struct update, errand)->news;
    if (errand_is_saved(errand))
        player_say(player, TONE_PLAIN, "%s.", news);
    else
        player_say(player, TONE_REFUSAL,
                   "%s, but a restart will undo that until the server can save again.", news);
}

/* -------------------------------------------------------------------------------------------------
 * `password`. login.c asks the questions. */

struct password_change {
    struct update update;
    struct character *character;
    bool checks_old;
    enum password_result result;
    char old[MAX_COMMAND + 1], password[MAX_COMMAND + 1];
    char secret[OLD_SECRET_SIZE], hash[PASSWORD_HASH_SIZE];
};

void do_password(struct player *player, char *arguments)
{
    struct character *own = player->character, *character = NULL;
    if (is_local_operator(own))
        player_say(player, TONE_REFUSAL,
                   "This terminal would show it. Use `firebreak ctl password NAME`.");
    else if (*arguments && !player->is_operator)
        player_say(player, TONE_REFUSAL, "Type `password` alone, and answer its questions.");
    else if (*arguments)
        character = named_account(player, arguments);
    else if (!own)
        player_say(player, TONE_REFUSAL, "Usage: password NAME");
    else if (character_is_guest(own))
        player_say(player, TONE_REFUSAL, "A guest has no password.");
    else
        character = own;
    if (character)
        login_ask_new_password(player, character, !*arguments);
}

static void hash_new_password(struct errand *errand)
{
    struct password_change *change = CONTAINER_OF(errand, struct password_change, update.errand);
    change->result = change->checks_old ? secret_check(change->old, change->secret) : PASSWORD_OK;
    if (change->result == PASSWORD_OK)
        change->result = password_hash(change->password, change->hash);
}

static void store_new_password(struct player *player, struct errand *errand)
{
    struct game *game = player->game;
    struct password_change *change = CONTAINER_OF(errand, struct password_change, update.errand);
    struct character *character = change->character;

    /* An operator may have replaced the old password while it was being checked. */
    if (change->result == PASSWORD_WRONG ||
        (change->checks_old && strcmp(change->secret, character->secret) != 0)) {
        login_log_wrong_password(player, character);
        refuse_secret(player, "Wrong password, so it stays as it is.");
    } else if (change->result != PASSWORD_OK ||
               !character_set_secret(&game->characters, character, change->hash)) {
        player_say(player, TONE_REFUSAL,
                   "The server is out of memory, so the password stays as it is.");
    } else {
        log_write(game->log, LOG_INFO, "%s changes the password of %s", player_name(player),
                  character->name);
        snprintf(change->update.news, sizeof change->update.news, "The password of %s is changed",
                 character->name);
        errand_save(errand, confirm_update);
    }
}

void change_password(struct player *player, struct character *character, const char *old,
                     const char *password)
{
    struct password_change *change = errand_begin(player, sizeof *change);
    if (!change)
        return;
    change->character = character;
    change->checks_old = old != NULL;
    snprintf(change->old, sizeof change->old, "%s", old ? old : "");
    snprintf(change->password, sizeof change->password, "%s", password);
    snprintf(change->secret, sizeof change->secret, "%s", character->secret);
    errand_work(&change->update.errand, hash_new_password, store_new_password);
}

/* -------------------------------------------------------------------------------------------------
 * `kick`, `ban` and `unban`. */

void do_kick(struct player *player, char *arguments)
{
    struct player *other = *arguments ? named_player(player, arguments) : NULL;
    if (!*arguments) {
        player_say(player, TONE_REFUSAL, "Usage: kick NAME");
    } else if (other == player) {
        player_say(player, TONE_REFUSAL, "That is you. To leave, `quit`.");
    } else if (other && is_local_operator(other->character)) {
        player_say(player, TONE_REFUSAL, "That would stop the server. If you mean to, `shutdown`.");
    } else if (other) {
        log_write(player->game->log, LOG_INFO, "%s kicks %s", player_name(player),
                  player_name(other));
        player_say(player, TONE_PLAIN, "%s is disconnected.", player_name(other));
        player_say(other, TONE_NOTICE, "An operator has disconnected you.");
        player_drop(other);
    }
}

static void set_ban(struct player *player, const char *name, bool bans)
{
    const char *verb = bans ? "ban" : "unban";
    if (!*name) {
        player_say(player, TONE_REFUSAL, "Usage: %s NAME", verb);
        return;
    }
    struct character *character = named_account(player, name);
    if (bans && character && character->player == player) {
        player_say(player, TONE_REFUSAL, "You cannot ban yourself.");
        return;
    }
    struct update *update = character ? errand_begin(player, sizeof *update) : NULL;
    if (!update)
        return;

    log_write(player->game->log, LOG_INFO, "%s %ss %s", player_name(player), verb, character->name);
    character_set_banned(&player->game->characters, character, bans);
    if (bans && character->player) {
        player_say(character->player, TONE_NOTICE, "An operator has banned you.");
        player_drop(character->player);
    }
    snprintf(update->news, sizeof update->news, "%s is %sbanned", character->name,
             bans ? "" : "not ");
    errand_save(&update->errand, confirm_update);
}

void do_ban(struct player *player, char *arguments)
{
    set_ban(player, arguments, true);
}

void do_unban(struct player *player, char *arguments)
{
    set_ban(player, arguments, false);
}

/* -------------------------------------------------------------------------------------------------
 * `characters`. Private maps are seldom in memory, so all is saved and then counted in the store.
 */

enum column { BY_NAME, BY_VISIT, BY_CARRIES, BY_STORES, COLUMNS };

struct row {
    const struct character *character; /* Only its name is for the helper thread. */
    size_t carries, stores;
    int64_t key; /* Rows are sorted by this, the highest first, and then by name. */
};

struct census {
    struct errand errand;
    const char *state;
    enum column column;
    bool is_complete;
    struct fb_error error;
    size_t count;
    struct row rows[];
};

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->key != b->key ? (a->key < b->key) - (a->key > b->key)
                            : strcasecmp(a->character->name, b->character->name);
}

static int compare_name_with_row(const void *name, const void *row)
{
    return strcasecmp(name, ((const struct row *)row)->character->name);
}

static void add_belongings(void *context, const char *name, bool are_carried, size_t objects)
{
    struct census *census = context;
    struct row *row =
        bsearch(name, census->rows, census->count, sizeof *row, compare_name_with_row);
    if (row)
        *(are_carried ? &row->carries : &row->stores) += objects;
}

static void count_belongings(struct errand *errand)
{
    struct census *census = CONTAINER_OF(errand, struct census, errand);
    qsort(census->rows, census->count, sizeof *census->rows, compare_rows);
    census->is_complete =
        fb_store_count_belongings(census->state, add_belongings, census, &census->error);
}

static void show_row(struct player *player, const struct row *row, int width)
{
    const struct character *character = row->character;
    char visit[32] = "unknown";
    struct tm time;
    if (character->player)
        strcpy(visit, "playing");
    else if (character->last_visit && gmtime_r(&(time_t){character->last_visit / 1000}, &time))
        strftime(visit, sizeof visit, "%Y-%m-%dT%H:%MZ", &time);
    player_say(player, TONE_PLAIN, "%-*s %-17s %8zu %8zu%s", width, character->name, visit,
               row->carries, row->stores,
               character->is_lost     ? " damaged"
               : character->is_banned ? " banned"
                                      : "");
}

static void show_census(struct player *player, struct errand *errand)
{
    struct census *census = CONTAINER_OF(errand, struct census, errand);
    int width = 4;
    for (struct row *row = census->rows; row < census->rows + census->count; row++) {
        const int64_t keys[COLUMNS] = {
            [BY_VISIT] = row->character->player ? INT64_MAX : row->character->last_visit,
            [BY_CARRIES] = (int64_t)row->carries,
            [BY_STORES] = (int64_t)row->stores,
        };
        row->key = keys[census->column];
        width = MAX(width, (int)strlen(row->character->name));
    }
    qsort(census->rows, census->count, sizeof *census->rows, compare_rows);

    player_say(player, TONE_TITLE, "%-*s %-17s %8s %8s", width, "name", "visit", "carries",
               "stores");
    for (size_t i = 0; i < census->count; i++)
        show_row(player, &census->rows[i], width);
    player_say(player, TONE_PLAIN, "%zu character%s.", census->count,
               census->count == 1 ? "" : "s");
    if (!census->is_complete)
        player_say(player, TONE_REFUSAL, "The counts are incomplete: %s", census->error.message);
    else if (!errand_is_saved(errand))
        player_say(player, TONE_NOTICE, "The counts are from when the server could last save.");
}

static void start_counting(struct player *player UNUSED, struct errand *errand)
{
    errand_work(errand, count_belongings, show_census);
}

void do_characters(struct player *player, char *arguments)
{
    static const char *const names[COLUMNS] = {"name", "visit", "carries", "stores"};
    enum column column = (enum column)choose_column(arguments, names, COLUMNS);
    if (column == COLUMNS) {
        player_say(player, TONE_REFUSAL, "Sort by name, visit, carries or stores.");
        return;
    }

    const struct character *first = player->game->characters.by_key;
    struct census *census =
        errand_begin(player, sizeof *census + HASH_COUNT(first) * sizeof *census->rows);
    if (!census)
        return;
    census->state = player->game->host.state;
    census->column = column;
    for (const struct character *each = first; each; each = each->hh.next)
        if (!character_is_guest(each))
            census->rows[census->count++].character = each;
    errand_save(&census->errand, start_counting);
}
