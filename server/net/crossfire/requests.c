/* The packets that a graphical client sends. Whatever the player does becomes a line for the game,
 * just as if it had been typed on telnet. */
#include "server/net/crossfire/session.h"

#include <firebreak/lifetime.h>

#include "server/base/text.h"
#include "server/commands/command.h"
#include "server/rules/rules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How long the client is told that an action takes. It only shows the figure. */
enum { ACTION_MICROSECONDS = 120000 };

/* The longest that a login waits for JXClient's last `requestinfo`. The client's window is up by
 * then. */
enum { LONGEST_ASKING_MS = 4000 };

/* The least that Crossfire allows for `num_look_objects`. */
enum { SHORTEST_FLOOR_LIST = 3 };

/* Movers and mats can undo a route's steps for ever, so a `walkto` gives up after this many. */
enum { LONGEST_ROUTE = 250 };

/* The data that follows a packet's first word. A NUL follows it, so text needs no copy. */
struct request {
    char *data;
    size_t size;
};

/* Gives the game a line, as if the player had typed it. */
static void FB_PRINTF(2, 3) type_line(struct session *session, const char *format, ...)
{
    char line[LONGEST_REQUEST + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *end = line; (end = strpbrk(end, "\r\n"));)
        *end = ' ';
    size_t queued = player_bytes_queued(session->player);
    if (!player_input(session->player, line))
        session->queue_is_full = true;
    session->typed += player_bytes_queued(session->player) - queued;
    explicit_bzero(line, strlen(line));
}

/* Whether the text is exactly `count` numbers, each from `least` up. */
static bool read_numbers(char *text, long least, long *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!text_to_long(text_take_word(&text), least, INT32_MAX, &numbers[i]))
            return false;
    return !*text;
}

/* -------------------------------------------------------------------------------------------------
 * `setup` and `requestinfo`. */

/* The nearest allowed length for a side of the client's map. 0, or text that is no number, asks for
 * the longest. */
static int nearest_side(const char *text)
{
    long side;
    return text && text_to_long(text, 1, VIEW_SIDE, &side) ? (int)MAX(side, SMALLEST_MAP)
                                                           : VIEW_SIDE;
}

/* The size in the answer is always the size that the server then uses. Some clients take it as
 * granted, and the others ask for it in another `setup`. */
static void set_map_size(struct session *session, char *value, struct fb_buffer *answer)
{
    int width = nearest_side(strsep(&value, "xX")), height = nearest_side(value);
    screen_reset_map(&session->screen, width, height);
    wire_printf(connection_output(session->connection), "newmap");
    fb_buffer_printf(answer, "%dx%d", width, height);
}

static void set_floor_list(struct session *session, const char *value, struct fb_buffer *answer)
{
    long count;
    if (!text_to_long(value, INT32_MIN, LONGEST_ITEM_LIST, &count))
        count = LONGEST_ITEM_LIST;
    session->screen.longest_floor_list = (size_t)MAX(count, SHORTEST_FLOOR_LIST);
    fb_buffer_printf(answer, "%zu", session->screen.longest_floor_list);
}

static void set_ticket(struct session *session, const char *value, struct fb_buffer *answer)
{
    /* It is too large for a long on some machines. */
    char *end;
    int64_t ticket = strtoll(value, &end, 10);
    bool is_good = !session->player->character && end > value && !*end && ticket >= 0;
    if (is_good) {
        session->wants_ticket = true;
        session->player->ticket = ticket;
    }
    fb_buffer_puts(answer, is_good ? "1" : "FALSE");
}

/* Text that the client sent is cleaned like any other before it is sent back. */
static void put_clean_text(struct fb_buffer *out, const char *text)
{
    wire_put_text(out, text, " ", LONGEST_REQUEST);
}

static const char *fixed_answer(const char *option, const char *value)
{
    /* Each answer names the only form that this server sends: map2, item2, drawextinfo, and login
     * by prompts. */
    static const char *const answers[][2] = {
        {"map2cmd", "1"},     {"tick", "1"},    {"newmapcmd", "1"},         {"itemcmd", "2"},
        {"loginmethod", "0"}, {"faceset", "0"}, {"extendedTextInfos", "1"},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (strcmp(option, answers[i][0]) == 0)
            return answers[i][1];

    /* `spellmon` asks to hear of every spell that the player learns. There are none, so it is
     * granted. */
    return strcmp(option, "spellmon") == 0 && text_to_long(value, 0, 2, &(long){0}) ? value
                                                                                    : "FALSE";
}

static bool on_setup(struct session *session, struct request request)
{
    struct fb_buffer answer = {0};
    while (*request.data) {
        const char *option = text_take_word(&request.data);
        char *value = text_take_word(&request.data);
        fb_buffer_puts(&answer, " ");
        put_clean_text(&answer, option);
        fb_buffer_puts(&answer, " ");
        if (strcmp(option, "mapsize") == 0) {
            set_map_size(session, value, &answer);
        } else if (strcmp(option, "num_look_objects") == 0) {
            set_floor_list(session, value, &answer);
        } else if (strcmp(option, "ticket") == 0) {
            set_ticket(session, value, &answer);
        } else if (strcmp(option, "darkness") == 0) {
            session->shows_darkness = strcmp(value, "0") != 0;
            screen_reset_map(&session->screen, session->screen.width, session->screen.height);
            fb_buffer_printf(&answer, "%d", session->shows_darkness);
        } else if (strcmp(option, "facecache") == 0) {
            session->caches_pictures = strcmp(value, "1") == 0;
            fb_buffer_printf(&answer, "%d", session->caches_pictures);
        } else if (strcmp(option, "animations") == 0) {
            session->animates = strcmp(value, "1") == 0;
            fb_buffer_printf(&answer, "%d", session->animates);
        } else if (strcmp(option, "steadyticks") == 0) {
            session->has_steady_ticks = strcmp(value, "1") == 0;
            fb_buffer_printf(&answer, "%d", session->has_steady_ticks);
        } else {
            put_clean_text(&answer, fixed_answer(option, value));
        }
    }
    wire_printf(connection_output(session->connection), "setup%s", fb_buffer_text(&answer));
    fb_buffer_free(&answer);
    return true;
}

/* The table of levels cannot be empty: it begins with its length, which counts a level 0 that is
 * not sent. */
static void send_no_levels(struct fb_buffer *out)
{
    size_t start = wire_begin(out, "replyinfo exp_table\n");
    wire_put(out, 1, 2);
    wire_end(out, start);
}

static void send_no_information(struct fb_buffer *out, const char *topic, const char *arguments)
{
    size_t start = wire_begin(out, "replyinfo ");
    put_clean_text(out, topic);
    fb_buffer_puts(out, *arguments ? " " : "");
    put_clean_text(out, arguments);
    fb_buffer_puts(out, strcmp(topic, "image_sums") == 0 ? " " : "");
    wire_end(out, start);
}

/* A client may wait for any answer, so a topic with nothing to tell gets an empty one. */
static bool on_requestinfo(struct session *session, struct request request)
{
    struct fb_buffer *out = connection_output(session->connection);
    const char *topic = text_take_word(&request.data);
    if (strcmp(topic, "image_info") == 0)
        wire_printf(out, "replyinfo image_info\n%d\n1\n0:base:standard:0:32x32:none:Standard\n",
                    LAST_FACE);
    else if (strcmp(topic, "exp_table") == 0)
        send_no_levels(out);
    else if (strcmp(topic, "nearby") == 0 && session->admitted)
        session->wants_nearby = true;
    else
        send_no_information(out, topic, request.data);
    if (strcmp(topic, "newcharinfo") == 0) {
        session->is_asking = false;
        requests_start_login(session);
    }
    return true;
}

static bool on_askface(struct session *session, struct request request)
{
    long face;
    if (!read_numbers(request.data, 0, &face, 1))
        return false;
    if (face <= LAST_FACE)
        session_send_picture(session, (uint16_t)face);
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Logging in. */

/* JXClient connects before it listens for a `query`, and loses a query that comes while its window
 * is still being set up. It waits for that window when it has the answer to its last `requestinfo`,
 * so a query that follows that answer is safe. */
void requests_start_login(struct session *session)
{
    if (session->started || !session->start_by ||
        (session->is_asking && session->player->game->now.monotonic < session->start_by))
        return;
    session->started = true;
    player_start(session->player, MUST_LOG_IN);
}

static bool on_version(struct session *session, struct request request)
{
    session->is_asking = strstr(request.data, "JXClient") != NULL;
    return true;
}

static bool on_addme(struct session *session, struct request request UNUSED)
{
    if (!session->start_by)
        session->start_by = session->player->game->now.monotonic + LONGEST_ASKING_MS;
    requests_start_login(session);
    return true;
}

/* Only the login asks questions. A reply after it may be a password that was typed once too often,
 * and must not be run as a command. */
static bool on_reply(struct session *session, struct request request)
{
    if (session->started && session->player->login) {
        type_line(session, "%s", request.data);
        player_advance(session->player);
    }
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Commands and clicks. */

size_t requests_finished(const struct session *session)
{
    /* While there is an activity, the last line that the game took has yet to finish. */
    uint64_t taken = session->typed - player_bytes_queued(session->player);
    uint64_t unfinished = taken + (session->player->activity ? 0 : 1);

    /* Any command ends a `walkto`, so one that is under way is the last. */
    size_t count = 0, waiting = session->goal.site ? 1 : 0;
    while (count + waiting < session->unanswered.count &&
           session->unanswered.items[count].typed < unfinished)
        count++;
    return count;
}

void requests_acknowledge(struct session *session, size_t count)
{
    if (count == 0)
        return;
    struct fb_buffer *out = connection_output(session->connection);
    struct unanswered *commands = session->unanswered.items;
    for (size_t i = 0; i < count; i++) {
        size_t start = wire_begin(out, "comc ");
        wire_put(out, commands[i].sequence, 2);
        wire_put(out, ACTION_MICROSECONDS, 4);
        wire_end(out, start);
    }
    session->unanswered.count -= count;
    memmove(commands, commands + count, session->unanswered.count * sizeof *commands);
}

static const char *const steps[] = {"n", "ne", "e", "se", "s", "sw", "w", "nw"};

void requests_drop_goal(struct session *session)
{
    fb_site_unref(session->goal.site);
    session->goal.site = NULL;
}

static void step_toward_goal(struct session *session)
{
    if (session->run_refused) {
        requests_drop_goal(session);
        return;
    }
    struct route_step step = walk_find_route(session->player, session->goal);
    if (step.kind == ROUTE_GOES_ON && session->steps_left-- == 0)
        step.kind = ROUTE_NONE;
    if (step.kind == ROUTE_NONE)
        player_say(session->player, TONE_REFUSAL, "You can find no way there.");
    else if (step.kind != ROUTE_IS_OVER)
        type_line(session, "%s", steps[step.direction]);
    if (step.kind != ROUTE_GOES_ON)
        requests_drop_goal(session);
}

void requests_run_on(struct session *session)
{
    /* A step would be taken for the answer to a question. */
    if (session->player->login || !player_body(session->player) || !player_is_idle(session->player))
        return;
    if (session->running)
        type_line(session, "%s", session->running);
    else if (session->goal.site)
        step_toward_goal(session);
}

static void stop_walking(struct session *session)
{
    session->running = NULL;
    walk_stop(session->player);
}

/* The square is counted from where the player stood at the last `newmap`. An offset from the player
 * would be wrong by the steps that the client has yet to hear of. The first step waits for the
 * tick, so that a flood of clicks costs one search in each. */
static void start_walk_to(struct session *session, char *arguments)
{
    const struct screen *screen = &session->screen;
    long square[2];
    if (!read_numbers(arguments, INT32_MIN, square, COUNT_OF(square))) {
        player_say(session->player, TONE_REFUSAL, "Usage: walkto X Y");
        return;
    }
    stop_walking(session);
    int64_t dx = (int64_t)square[0] - screen->scrolled_x,
            dy = (int64_t)square[1] - screen->scrolled_y;

    /* Nothing keeps the screen's site, so it is used only if the player still holds it. */
    struct fb_place goal = screen->centre;
    bool is_near = MAX(llabs(dx), llabs(dy)) <= ROUTE_RADIUS &&
                   site_set_has(&session->player->in_view, goal.site);
    goal.x += is_near ? (int)dx : 0;
    goal.y += is_near ? (int)dy : 0;
    if (!is_near || fb_place_resolve(&goal) != FB_REACHED) {
        player_say(session->player, TONE_REFUSAL, "You can find no way there.");
        return;
    }
    fb_site_ref(goal.site);
    session->goal = goal;
    session->steps_left = LONGEST_ROUTE;
    session->run_refused = false;
}

/* Anything but a direction ends the run. */
static void start_run(struct session *session, const char *direction)
{
    long number;
    session->running =
        text_to_long(direction, 1, COUNT_OF(steps), &number) ? steps[number - 1] : NULL;
    session->run_refused = false;
    requests_run_on(session);
}

/* Returns what follows `word` if the line begins with it, and else NULL. */
static char *after_word(char *line, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(line, word, length) != 0 || (line[length] && line[length] != ' '))
        return NULL;
    return line + length + strspn(line + length, " ");
}

/* Clients send these unasked. `fire_stop` comes whenever Shift is let go. The other two come at
 * each login to stop messages from being merged, which this server never does. */
static bool needs_nothing_done(char *line)
{
    return after_word(line, "fire_stop") || after_word(line, "output-count") ||
           after_word(line, "output-sync");
}

static void take_command(struct session *session, char *line, int32_t count)
{
    requests_drop_goal(session);
    if (after_word(line, "walkto"))
        start_walk_to(session, after_word(line, "walkto"));
    else if (after_word(line, "walk_stop"))
        stop_walking(session);
    else if (after_word(line, "run"))
        start_run(session, after_word(line, "run"));
    else if (after_word(line, "run_stop"))
        session->running = NULL;
    else if (after_word(line, "chat"))
        type_line(session, "say %s", after_word(line, "chat"));
    else if (count > 0 && after_word(line, "take"))
        type_line(session, "take %d %s", count, after_word(line, "take"));
    else if (!needs_nothing_done(line))
        type_line(session, "%s", line);
}

/* `ncom` has a sequence number, a count, and a command. A key binding can send it during the login,
 * where the command would be taken for an answer, so there it is only acknowledged. */
static bool on_ncom(struct session *session, struct request request)
{
    enum { COUNT_AT = 2, LINE_AT = 6 };
    if (request.size < LINE_AT)
        return false;

    /* A walk that came in the same read must have begun, or there would be nothing to stop. */
    char *line = request.data + LINE_AT;
    if (session->admitted && (after_word(line, "walkto") || after_word(line, "walk_stop")))
        player_advance(session->player);
    if (!session->player)
        return true;
    if (!session->player->login)
        take_command(session, line, (int32_t)wire_get(request.data + COUNT_AT, LINE_AT - COUNT_AT));
    uint16_t sequence = (uint16_t)wire_get(request.data, COUNT_AT);
    if (!array_push(&session->unanswered, (struct unanswered){sequence, session->typed}))
        connection_output(session->connection)->failed = true;
    return true;
}

static bool type_with_tag(struct session *session, const char *command, struct request request)
{
    long tag;
    if (!read_numbers(request.data, 0, &tag, 1))
        return false;
    type_line(session, "%s #%ld", command, tag);
    return true;
}

static bool on_apply(struct session *session, struct request request)
{
    return type_with_tag(session, "apply", request);
}

static bool on_examine(struct session *session, struct request request)
{
    return type_with_tag(session, "examine", request);
}

static bool on_move(struct session *session, struct request request)
{
    enum { TO, TAG, COUNT, NUMBERS };
    long numbers[NUMBERS];
    if (!read_numbers(request.data, 0, numbers, NUMBERS))
        return false;
    char count[24] = ""; /* No count means the whole stack. */
    if (numbers[COUNT])
        snprintf(count, sizeof count, "%ld ", numbers[COUNT]);

    if (numbers[TO] == 0)
        type_line(session, "drop %s#%ld", count, numbers[TAG]);
    else if (numbers[TO] == session->screen.body_tag)
        type_line(session, "get %s#%ld", count, numbers[TAG]);
    else
        type_line(session, "put %s#%ld in #%ld", count, numbers[TAG], numbers[TO]);
    return true;
}

static bool on_lookat(struct session *session, struct request request)
{
    long offset[2];
    if (!read_numbers(request.data, INT32_MIN, offset, COUNT_OF(offset)))
        return false;
    type_line(session, "lookat %ld %ld", offset[0], offset[1]);
    return true;
}

/* `lock` has a byte, which is 0 to unlock, and a tag. */
static bool on_lock(struct session *session, struct request request)
{
    enum { TAG_AT = 1, TAG_SIZE = 4 };
    if (request.size != TAG_AT + TAG_SIZE)
        return false;
    type_line(session, "%s #%u", request.data[0] ? "lock" : "unlock",
              wire_get(request.data + TAG_AT, TAG_SIZE));
    return true;
}

bool request_is_typed(const char *packet)
{
    return strncmp(packet, "ncom ", strlen("ncom ")) == 0 ||
           strncmp(packet, "reply ", strlen("reply ")) == 0;
}

bool request_handle(struct session *session, char *packet, size_t size)
{
    static const struct {
        const char *word;
        bool (*handle)(struct session *session, struct request request);
        bool is_click; /* Ignored during the login, where it would be taken for an answer. */
    } handlers[] = {
        {"ncom", on_ncom, false},       {"move", on_move, true},
        {"apply", on_apply, true},      {"examine", on_examine, true},
        {"lookat", on_lookat, true},    {"reply", on_reply, false},
        {"addme", on_addme, false},     {"setup", on_setup, false},
        {"askface", on_askface, false}, {"requestinfo", on_requestinfo, false},
        {"lock", on_lock, true},        {"version", on_version, false},
    };
    size_t length = strspn(packet, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (length == 0 || (length < size && packet[length] != ' '))
        return false;
    packet[length] = '\0';
    size_t skipped = MIN(length + 1, size);

    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (strcmp(packet, handlers[i].word) == 0 &&
            !(session->player->login && handlers[i].is_click))
            return handlers[i].handle(session, (struct request){packet + skipped, size - skipped});

    /* Clients send much that this server has no use for. */
    return true;
}
