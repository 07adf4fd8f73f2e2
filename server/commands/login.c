/* Logging in: the dialogue that asks for a name and a password, its time limit, who gives way
 * on a full server, and checking passwords, in turn and on another thread. */
#include "server/commands/login.h"

#include "common/base/hash.h"
#include "server/base/text.h"
#include "server/commands/errand.h"
#include "server/commands/handlers.h"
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
    enum { ASK_NAME, ASK_PASSWORD, ASK_AGAIN, ASK_OLD, ASK_NEW, ASK_NEW_AGAIN } question;
    struct character *character; /* Whose password is asked for. NULL if the name is new. */
    int64_t began;
    int64_t waited; /* The time spent waiting for the server, up to the last start of the clock. */
    int64_t stopped_at; /* FB_NEVER while the clock runs. */
    unsigned failures;
    int64_t waits_since; /* For its turn to be checked, or FB_NEVER. */
    int64_t refuse_at;   /* The earliest time at which a wrong password is answered. */
    bool is_suspect;     /* Its host had given another wrong password not long before. */
    bool busy, finished, asks_old;
    enum password_result result;
    char name[MAX_NAME + 1];
    char password[MAX_COMMAND + 1], old[MAX_COMMAND + 1];
    char secret[OLD_SECRET_SIZE];  /* What the password is checked against. */
    char hash[PASSWORD_HASH_SIZE]; /* A new hash, for a new character or to replace an old secret.
                                      Or empty. */
};

static void attach_login(struct login *login, struct player *player)
{
    player->login = login;
    login->player = player;
    login->began = player->game->now.monotonic;
    login->stopped_at = login->waits_since = FB_NEVER;
}

struct player *login_begin(struct game *game, const struct front *front, void *context,
                           const char *address)
{
    struct login *login = calloc(1, sizeof *login);
    struct player *player = login ? player_add(game, front, context, address) : NULL;
    if (player)
        attach_login(login, player);
    else
        free(login);
    return player;
}

static void free_login(struct login *login)
{
    if (login->busy && login->character)
        login->character->guesses.is_being_checked = false;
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
    if (player->errand)
        errand_end(player);
    struct game *game = player->game;
    struct fb_object *body = player_body(player);
    if (body)
        effect_leaving(game, body);
    player_remove(player);
    dispatch_effects(game);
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

/* -------------------------------------------------------------------------------------------------
 * Making room on a full server, and letting a player in. */

/* Stands for an address without its port. */
static uint64_t host_of(const char *address)
{
    const char *port = strrchr(address, ':');
    return XXH3_64bits(address, port ? (size_t)(port - address) : strlen(address));
}

/* Whoever has been silent for longest, among the guests or among the characters, if that is at
 * least `least` milliseconds. */
static struct player *idlest(const struct game *game, bool is_guest, int64_t least)
{
    struct player *found = NULL, *player;
    DL_FOREACH (game->players, player)
        if (character_is_guest(player->character) == is_guest && !player->is_operator &&
            player->front && (!found || player->last_heard < found->last_heard))
            found = player;
    return found && game->now.monotonic - found->last_heard >= least ? found : NULL;
}

/* Any guest gives way to a character. So does an idle character, who loses nothing by it. */
static struct player *giver_of_way(const struct game *game)
{
    struct player *guest = idlest(game, true, 0);
    return guest ? guest : idlest(game, false, game->login_timeout);
}

static bool drop_for_room(struct player *player)
{
    if (!player)
        return false;
    if (player->character)
        log_write(player->game->log, LOG_INFO, "the server is full, so %s gives way",
                  player_name(player));
    player_say(player, TONE_REFUSAL, "The server is full%s.",
               player->character ? ", and somebody else needs your place" : "");
    player_drop(player);
    return true;
}

bool login_has_player_to_drop(const struct game *game)
{
    return giver_of_way(game) != NULL;
}

/* The newcomer's own host goes first, so that a flood of connections drops only itself. Within a
 * host, those who are typing a first password go last. Otherwise it is whoever has been silent for
 * longest. */
bool login_make_room(struct game *game, const char *address)
{
    uint64_t host = host_of(address);
    struct player *by_rank[4] = {0}, *player;
    DL_FOREACH (game->logging_in, player) {
        const struct login *login = player->login;
        bool is_typing = login->question != ASK_NAME && !player->activity && !login->failures;
        struct player **best = &by_rank[2 * (host_of(player->address) != host) + is_typing];
        if (!login->busy && (!*best || player->last_heard < (*best)->last_heard))
            *best = player;
    }
    for (size_t rank = 0; rank < COUNT_OF(by_rank); rank++)
        if (drop_for_room(by_rank[rank]))
            return true;
    return drop_for_room(idlest(game, true, game->login_timeout));
}

/* Only an idle guest gives way to a guest. */
static bool find_place(struct player *player, const struct character *character)
{
    struct game *game = player->game;
    return !game->most_players || game->stats.players < game->most_players || !player->front ||
           character->player || player->is_operator ||
           drop_for_room(character_is_guest(character) ? idlest(game, true, game->login_timeout)
                                                       : giver_of_way(game));
}

static void refuse_lost(struct player *player, const struct character *character)
{
    player_say(player, TONE_REFUSAL,
               "The saved character %s is damaged, so nobody can use that name for now. Ask an "
               "operator to bring it back with `firebreak store recover`.",
               character->name);
}

static bool may_enter(struct player *player, const struct character *character)
{
    if (!character) {
        player_say_out_of_memory(player);
    } else if (character->is_lost) {
        refuse_lost(player, character);
    } else if (character->is_banned) {
        log_write(player->game->log, LOG_INFO, "%s is banned, and is turned away from %s",
                  character->name, player->address);
        player_say(player, TONE_REFUSAL, "An operator has banned %s.", character->name);
    } else if (player->ticket && character->player && character->player->ticket > player->ticket) {
        player_say(player, TONE_REFUSAL, "You have logged in from somewhere else.");
    } else if (!find_place(player, character)) {
        player_say(player, TONE_REFUSAL, "The server is full. Please try again later.");
    } else {
        return true;
    }
    return false;
}

void login_as(struct player *player, struct character *character)
{
    if (!may_enter(player, character)) {
        /* This has the next checkpoint free a guest's character. */
        if (character && character_is_guest(character))
            character_moved(&player->game->characters, character);
        player->leaving = true;
        return;
    }

    /* The old connection leaves before the new one arrives, so there is never a second copy. */
    if (character->player) {
        player_say(character->player, TONE_NOTICE, "You have logged in from somewhere else.");
        player_drop(character->player);
    }
    login_end(player);
    if (!player->ticket)
        player->ticket = clock_ns(CLOCK_REALTIME) / 1000;
    player_admit(player, character);
    player_say(player, TONE_PLAIN, "Welcome, %s. Type `help` for the commands.", character->name);
    countdown_warn(player);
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
 * Checking a password.
 *
 * Until a password has been checked, nothing tells a character's owner from a guesser: behind a
 * proxy they even have one address. A plain limit on checks would put the owner behind every
 * guesser. So:
 *
 *   - A wrong password costs its character GUESS_MS, and checks wait until that is paid.
 *   - Whoever has waited PATIENCE_MS is checked on credit, up to MOST_DEBT_MS.
 *   - Wrong passwords are answered at half the pace at which they are paid for. So however many
 *     guessers wait for their answers, the debt shrinks, and the owner finds nobody ahead.
 *   - Against those who do not wait, goes_before() decides whose turn it is. Those who have hung
 *     up get no credit, go last, and run out of time.
 *
 * No way of guessing gets more than a hundred tries, and then one a second. */

enum {
    GUESS_MS = 1000,
    PATIENCE_MS = 3 * GUESS_MS,
    MOST_DEBT_MS = 100 * GUESS_MS,
    REFUSAL_MS = 2 * GUESS_MS,
};

static void run_hash(struct job *job, unsigned worker UNUSED)
{
    struct login *login = CONTAINER_OF(job, struct login, job);
    *login->hash = '\0';
    if (!login->character) {
        login->result = password_hash(login->password, login->hash);
        return;
    }

    /* If there is no memory to replace an old secret, the next login tries again. */
    login->result = secret_check(login->password, login->secret);
    if (login->result == PASSWORD_OK && old_password_is_in(login->secret) &&
        password_hash(login->password, login->hash) != PASSWORD_OK)
        *login->hash = '\0';
}

static void finish_hash(struct job *job)
{
    struct login *login = CONTAINER_OF(job, struct login, job);
    if (!login->player) {
        free_login(login);
        return;
    }
    if (login->character)
        login->character->guesses.is_being_checked = false;
    login->busy = false;
    login->finished = true;
    login->player->has_backlog = false;
    player_queue(login->player, &login->player->game->ready);
}

/* The cost is charged before the outcome is known, or hanging up would avoid it. */
static void start_check(struct login *login)
{
    struct game *game = login->player->game;
    if (login->character) {
        struct guesses *guesses = &login->character->guesses;
        guesses->paid_until = MAX(guesses->paid_until, game->now.monotonic) + GUESS_MS;
        guesses->is_being_checked = true;
        guesses->favours_newest = !guesses->favours_newest;
        strncpy(login->secret, login->character->secret, sizeof login->secret - 1);
    }
    login->waits_since = FB_NEVER;
    login->busy = true;
    login_stop_clock(login->player);
    login->job = (struct job){.run = run_hash, .finish = finish_hash};
    fbi_workers_give(game->helper, &login->job, login->character ? LANE_URGENT : LANE_SPECULATIVE);
}

static bool may_be_checked(const struct login *login)
{
    if (login->waits_since == FB_NEVER)
        return false;
    const struct guesses *guesses = &login->character->guesses;
    int64_t now = login->player->game->now.monotonic;
    bool has_credit = now - login->waits_since >= PATIENCE_MS && !login->player->input_ended;
    return !guesses->is_being_checked &&
           guesses->paid_until - now <= (has_credit ? MOST_DEBT_MS : 0);
}

static int64_t *last_wrong_password(const struct player *player)
{
    struct game *game = player->game;
    return &game->last_wrong_password[host_of(player->address) %
                                      COUNT_OF(game->last_wrong_password)];
}

/* The host that has gone longest without a wrong password is first. Otherwise the newest and the
 * oldest take turns: the owner is the newest after a burst of guessers, and soon the oldest among
 * guessers who keep hanging up. */
static bool goes_before(const struct login *login, const struct login *other)
{
    if (login->player->input_ended != other->player->input_ended)
        return other->player->input_ended;
    int64_t own = *last_wrong_password(login->player), others = *last_wrong_password(other->player);
    if (own != others)
        return own < others;
    return login->character->guesses.favours_newest == (login->waits_since >= other->waits_since);
}

void login_choose_checks(struct game *game)
{
    struct player *player;
    DL_FOREACH (game->logging_in, player) {
        struct login *login = player->login;
        struct guesses *guesses = may_be_checked(login) ? &login->character->guesses : NULL;
        if (guesses && (!guesses->chosen || goes_before(login, guesses->chosen)))
            guesses->chosen = login;
    }
    DL_FOREACH (game->logging_in, player) {
        struct login *login = player->login;
        if (login->character && login->character->guesses.chosen == login) {
            login->character->guesses.chosen = NULL;
            start_check(login);
        }
    }
}

void login_log_wrong_password(const struct player *player, const struct character *character)
{
    log_write(player->game->log, LOG_WARNING, "wrong password for %s from %s", character->name,
              player->address);
}

static enum progress refuse_password(struct player *player)
{
    struct guesses *guesses = &player->login->character->guesses;
    int64_t now = player->game->now.monotonic;
    bool is_paced = player->login->is_suspect && !player->input_ended;
    if (now < player->login->refuse_at || (is_paced && now < guesses->next_refusal)) {
        login_stop_clock(player);
        return NEXT_TICK;
    }
    if (is_paced)
        guesses->next_refusal = now + REFUSAL_MS;
    player_say(player, TONE_REFUSAL, "Wrong password.");
    player->leaving = player->login->failures >= MAX_ATTEMPTS;
    if (player->leaving)
        player_say(player, TONE_REFUSAL, "That was too many tries.");
    return DONE;
}

static void conclude_check(struct player *player)
{
    struct game *game = player->game;
    struct login *login = player->login;
    struct character *character = login->character;
    sodium_memzero(login->password, sizeof login->password);
    login->question = ASK_NAME;
    if (!character && character_find(&game->characters, login->name)) {
        player_say(player, TONE_REFUSAL, "Somebody has just taken that name.");
    } else if (login->result == PASSWORD_NO_MEMORY) {
        log_write(game->log, LOG_ERROR,
                  "cannot check the password of %s from %s: out of memory; a check needs %d MiB",
                  login->name, player->address, (int)(PASSWORD_MEMORY / MIB));
        player_say(player, TONE_REFUSAL,
                   "The server is out of memory, and cannot check your password. Try again later.");
    } else if (!character) {
        login_as(player, character_add(&game->characters, login->name, login->hash));
    } else if (login->result == PASSWORD_OK) {
        character->guesses.paid_until -= GUESS_MS;
        if (*login->hash)
            character_set_secret(&game->characters, character, login->hash);
        login_as(player, character);
    } else {
        login_log_wrong_password(player, character);
        int64_t *last = last_wrong_password(player);
        login->is_suspect = *last && game->now.monotonic - *last < MOST_DEBT_MS;
        *last = game->now.monotonic;
        login->refuse_at = game->now.monotonic + (int64_t)++login->failures * DELAY_PER_FAILURE_MS;
        player->activity = refuse_password;
    }
}

static enum progress check_password(struct player *player)
{
    struct login *login = player->login;

    /* A password that was checked against a secret which has since been replaced is checked again.
     */
    if (login->finished &&
        (!login->character || strcmp(login->secret, login->character->secret) == 0)) {
        conclude_check(player);
        return DONE;
    }
    login->finished = false;
    if (!player->input_ended)
        login_stop_clock(player);
    if (login->busy || login->waits_since != FB_NEVER)
        return NEXT_TICK;
    login->waits_since = player->game->now.monotonic;
    if (!login->character || may_be_checked(login))
        start_check(login);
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
    static const char *const questions[] = {
        [ASK_NAME] = "Name: ",
        [ASK_PASSWORD] = "Password: ",
        [ASK_AGAIN] = "Repeat password: ",
        [ASK_OLD] = "Old password: ",
        [ASK_NEW] = "New password: ",
        [ASK_NEW_AGAIN] = "Repeat password: ",
    };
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
    struct character *character = character_find(&player->game->characters, name);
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
        login->character = character;
        login->question = ASK_PASSWORD;
        if (!character)
            player_say(player, TONE_PLAIN, "%s is a new character.", name);
    }
}

void login_ask_new_password(struct player *player, struct character *character, bool asks_old)
{
    struct login *login = calloc(1, sizeof *login);
    if (!login) {
        player_say_out_of_memory(player);
        return;
    }
    attach_login(login, player);
    login->character = character;
    login->asks_old = asks_old;
    login->question = asks_old ? ASK_OLD : ASK_NEW;
}

/* The old password is checked only after the last question. Otherwise, if it were wrong, a new one
 * that was typed ahead would be run as a command. A shell has had the new one repeated already. */
static void take_new_password(struct player *player, const char *line)
{
    struct login *login = player->login;
    bool differs = login->question == ASK_NEW_AGAIN && strcmp(line, login->password) != 0;
    memcpy(login->question == ASK_OLD ? login->old : login->password, line, strlen(line) + 1);
    if (login->question == ASK_OLD || (login->question == ASK_NEW && *line && !player->is_shell)) {
        login->question++;
        return;
    }
    struct login answers = *login;
    login_end(player);
    if (differs || !*line)
        player_say(player, TONE_REFUSAL, "%s, so the password stays as it is.",
                   differs ? "Those do not match" : "It cannot be empty");
    else
        change_password(player, answers.character, answers.asks_old ? answers.old : NULL, line);
    sodium_memzero(&answers, sizeof answers);
}

void login_answer(struct player *player, char *line)
{
    struct login *login = player->login;
    if (login->question == ASK_NAME) {
        take_name(player, line);
        return;
    }
    if (login->question >= ASK_OLD) {
        take_new_password(player, line);
        return;
    }
    if (login->question == ASK_AGAIN && strcmp(line, login->password) != 0) {
        player_say(player, TONE_REFUSAL, "Those do not match.");
        login->question = ASK_PASSWORD;
        return;
    }
    if (!login->character && !*line) {
        player_say(player, TONE_REFUSAL, "It cannot be empty.");
        return;
    }

    memcpy(login->password, line, strlen(line) + 1);
    if (!login->character && login->question == ASK_PASSWORD) {
        login->question = ASK_AGAIN;
    } else {
        login->finished = false;
        player->activity = check_password;
    }
}
