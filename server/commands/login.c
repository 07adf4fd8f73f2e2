/* Logging in: the dialogue that asks for a name and a password, its time limit, and checking the
 * password on another thread. */
#include "server/commands/login.h"

#include "common/base/workers.h"
#include "server/base/text.h"
#include "server/commands/password.h"
#include "server/rules/base/effects.h"
#include "server/rules/base/move.h"
#include "server/rules/rules.h"

#include <ctype.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ATTEMPTS = 3, DELAY_PER_FAILURE_MS = 1000, MAX_NEW_NAME = 24 };

struct login {
    struct job job;
    struct player *player; /* NULL if the player left while the job was running. */
    enum { ASK_NAME, ASK_PASSWORD, ASK_AGAIN } question;
    int64_t began;
    int64_t waited; /* The time spent waiting for the server, up to the last start of the clock. */
    int64_t stopped_at; /* FB_NEVER while the clock runs. */
    unsigned failures;
    bool is_new, busy, finished;
    enum password_result result;
    char name[MAX_NAME + 1];
    char password[MAX_COMMAND + 1];
    char secret[OLD_SECRET_SIZE];  /* What the password is checked against. */
    char hash[PASSWORD_HASH_SIZE]; /* A new hash, for a new character or to replace an old secret.
                                      Or empty. */
};

struct player *login_begin(struct game *game, const struct front *front, void *context,
                           const char *address)
{
    struct login *login = calloc(1, sizeof *login);
    struct player *player = login ? player_add(game, front, context, address) : NULL;
    if (!player) {
        free(login);
        return NULL;
    }
    player->login = login;
    login->player = player;
    login->began = game->now.monotonic;
    login->stopped_at = FB_NEVER;
    return player;
}

static void free_login(struct login *login)
{
    sodium_memzero(login, sizeof *login);
    free(login);
}

static void login_end(struct player *player)
{
    struct login *login = player->login;
    player->login = NULL;
    login->player = NULL;
    if (!login->busy || fbi_workers_cancel(player->game->helper, &login->job))
        free_login(login);
}

void player_drop(struct player *player)
{
    if (player->login)
        login_end(player);
    struct game *game = player->game;
    struct fb_object *body = player_body(player);
    if (body)
        effect_leaving(game, body);
    player_remove(player);
    dispatch_effects(game);
}

bool login_drop_oldest(struct game *game)
{
    struct player *oldest = game->logging_in;
    while (oldest && oldest->login->busy)
        oldest = oldest->next;
    if (!oldest)
        return false;
    player_say(oldest, TONE_REFUSAL, "The server is full.");
    player_drop(oldest);
    return true;
}

void login_stop_clock(struct player *player)
{
    player->login->stopped_at = MIN(player->login->stopped_at, player->game->now.monotonic);
}

void login_start_clock(struct player *player)
{
    struct login *login = player->login;
    if (login->stopped_at == FB_NEVER || login->busy)
        return;
    login->waited += player->game->now.monotonic - login->stopped_at;
    login->stopped_at = FB_NEVER;
}

void login_expire(struct game *game)
{
    /* The list is in order of arrival, and the same timeout holds for everybody, even after a
     * reload. So the search can stop at the first player who is too recent. */
    int64_t now = game->now.monotonic;
    struct player *player, *next;
    DL_FOREACH_SAFE (game->logging_in, player, next) {
        const struct login *login = player->login;
        if (now - login->began < game->login_timeout)
            break;
        if (login->stopped_at == FB_NEVER &&
            now - login->began - login->waited >= game->login_timeout) {
            player_say(player, TONE_REFUSAL, "You took too long to log in.");
            player_drop(player);
        }
    }
}

static void refuse_lost(struct player *player, const struct character *character)
{
    player_say(player, TONE_REFUSAL,
               "The saved character %s is damaged, so nobody can use that name for now. Ask an "
               "operator to bring it back with `firebreak store recover`.",
               character->name);
}

void login_as(struct player *player, struct character *character)
{
    if (!character || character->is_lost) {
        if (character)
            refuse_lost(player, character);
        else
            player_say(player, TONE_REFUSAL, "The server is out of memory.");
        player->leaving = true;
        return;
    }

    /* The old connection leaves before the new one arrives, so there is never a second copy. */
    if (character->player) {
        player_say(character->player, TONE_NOTICE, "You have logged in from somewhere else.");
        player_drop(character->player);
    }
    login_end(player);
    player_admit(player, character);
    player_say(player, TONE_PLAIN, "Welcome, %s. Type `help` for the commands.", character->name);
    travel_enter_world(player);
}

void login_as_local_operator(struct player *player)
{
    struct characters *characters = &player->game->characters;
    struct character *character = character_find(characters, OPERATOR_NAME);
    player->is_operator = player->sees_swaps = true;
    player->game->swap_watchers++;
    login_as(player, character ? character : character_add(characters, OPERATOR_NAME, NO_PASSWORD));
}

/* -------------------------------------------------------------------------------------------------
 * Checking a password. */

static void run_hash(struct job *job, unsigned worker UNUSED)
{
    struct login *login = CONTAINER_OF(job, struct login, job);
    *login->hash = '\0';
    if (login->is_new) {
        login->result = password_hash(login->password, login->hash);
    } else if (old_password_is_in(login->secret)) {
        /* If there is no memory for the new hash, the next login tries again. */
        login->result = old_password_check(login->password, login->secret);
        if (login->result == PASSWORD_OK &&
            password_hash(login->password, login->hash) != PASSWORD_OK)
            *login->hash = '\0';
    } else {
        login->result = password_check(login->password, login->secret);
    }
    sodium_memzero(login->password, sizeof login->password);
}

static void finish_hash(struct job *job)
{
    struct login *login = CONTAINER_OF(job, struct login, job);
    login->busy = false;
    login->finished = true;
    if (!login->player) {
        free_login(login);
        return;
    }
    login->player->has_backlog = false;
    player_queue(login->player, &login->player->game->ready);
}

static enum progress refuse_password(struct player *player)
{
    if (player->game->now.monotonic < player->paused_until)
        return NEXT_TICK;
    player_say(player, TONE_REFUSAL, "Wrong password.");
    player->leaving = player->login->failures >= MAX_ATTEMPTS;
    if (player->leaving)
        player_say(player, TONE_REFUSAL, "That was too many tries.");
    return DONE;
}

static void conclude_check(struct player *player, struct character *character)
{
    struct game *game = player->game;
    struct login *login = player->login;
    login->question = ASK_NAME;
    if (login->is_new && character) {
        player_say(player, TONE_REFUSAL, "Somebody has just taken that name.");
    } else if (login->result == PASSWORD_NO_MEMORY) {
        log_write(game->log, LOG_ERROR,
                  "cannot check the password of %s from %s: out of memory; a check needs %d MiB",
                  login->name, player->address, (int)(PASSWORD_MEMORY / MIB));
        player_say(player, TONE_REFUSAL,
                   "The server is out of memory, and cannot check your password. Try again later.");
    } else if (login->is_new) {
        login_as(player, character_add(&game->characters, login->name, login->hash));
    } else if (login->result == PASSWORD_OK) {
        character->next_attempt = 0;
        if (*login->hash && old_password_is_in(character->secret))
            character_set_secret(&game->characters, character, login->hash);
        login_as(player, character);
    } else {
        log_write(game->log, LOG_WARNING, "wrong password for %s from %s", character->name,
                  player->address);
        player->paused_until =
            game->now.monotonic + (int64_t)++login->failures * DELAY_PER_FAILURE_MS;
        player->activity = refuse_password;
    }
}

static enum progress check_password(struct player *player)
{
    struct game *game = player->game;
    struct login *login = player->login;
    struct character *character = character_find(&game->characters, login->name);
    if (login->busy)
        return NEXT_TICK;
    if (login->finished) {
        conclude_check(player, character);
        return DONE;
    }

    /* The delay between guesses belongs to the character, and starts before the outcome is known.
     * Otherwise guessing on many connections at once would avoid the delay. */
    if (!login->is_new) {
        if (game->now.monotonic < character->next_attempt)
            return NEXT_TICK;
        character->next_attempt = game->now.monotonic + DELAY_PER_FAILURE_MS;
        strncpy(login->secret, character->secret, sizeof login->secret - 1);
    }
    login->busy = true;
    login_stop_clock(player);
    login->job = (struct job){.run = run_hash, .finish = finish_hash};
    fbi_workers_give(game->helper, &login->job, login->is_new ? LANE_SPECULATIVE : LANE_URGENT);
    return NEXT_TICK;
}

/* -------------------------------------------------------------------------------------------------
 * The dialogue. */

void login_greet(struct player *player)
{
    player_say(player, TONE_TITLE, "Firebreak");
    player_say(player, TONE_PLAIN, "Enter as `guest`, or choose a name to keep your things.");
}

void login_prompt(struct player *player)
{
    static const char *const questions[] = {"Name: ", "Password: ", "Repeat password: "};
    player->front->prompt(player->context, questions[player->login->question],
                          player->login->question != ASK_NAME);
}

/* A new name is held to stricter rules than an imported name, so that a stray line of input does
 * not create a character. */
static bool is_good_new_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '-' || name[length] == '_')
        length++;
    return !name[length] && length <= MAX_NEW_NAME && isalpha((unsigned char)name[0]);
}

bool login_is_character_name(const char *name)
{
    size_t length = 0;
    while (name[length] >= ' ' && name[length] <= '~' && !strchr(":;/'[", name[length]))
        length++;
    return !name[length] && length <= MAX_NAME && isalnum((unsigned char)name[0]) &&
           name[length - 1] != ' ' && strcasecmp(name, "guest") != 0 &&
           strcasecmp(name, OPERATOR_NAME) != 0;
}

static void take_name(struct player *player, char *line)
{
    struct login *login = player->login;
    const char *name = text_trim(line);
    if (!*name)
        return;
    const struct character *character = character_find(&player->game->characters, name);
    bool is_known = character && !character_is_guest(character) && login_is_character_name(name);
    if (strcasecmp(name, "guest") == 0) {
        login_as(player, character_add_guest(&player->game->characters));
    } else if (!is_known && !is_good_new_name(name)) {
        player_say(player, TONE_REFUSAL,
                   "A name is a letter, then up to %d letters, digits, - or _.", MAX_NEW_NAME - 1);
    } else if (character && character->is_lost) {
        refuse_lost(player, character);
    } else {
        memcpy(login->name, name, strlen(name) + 1);
        login->is_new = !character;
        login->question = ASK_PASSWORD;
        if (login->is_new)
            player_say(player, TONE_PLAIN, "%s is a new character.", name);
    }
}

void login_answer(struct player *player, char *line)
{
    struct login *login = player->login;
    if (login->question == ASK_NAME) {
        take_name(player, line);
        return;
    }
    if (login->question == ASK_AGAIN && strcmp(line, login->password) != 0) {
        player_say(player, TONE_REFUSAL, "Those do not match.");
        login->question = ASK_PASSWORD;
        return;
    }
    if (login->is_new && !*line) {
        player_say(player, TONE_REFUSAL, "It cannot be empty.");
        return;
    }

    memcpy(login->password, line, strlen(line) + 1);
    if (login->is_new && login->question == ASK_PASSWORD) {
        login->question = ASK_AGAIN;
    } else {
        login->finished = false;
        player->activity = check_password;
    }
}
