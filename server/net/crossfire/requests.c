#include "server/net/crossfire/requests.h"

#include "server/base/text.h"
#include "server/commands/queue.h"

#include <stdio.h>
#include <string.h>

/* How long the client is told that an action takes. It only shows the figure. */
enum { ACTION_MICROSECONDS = 120000 };

/* What follows a packet's word. A NUL follows that, so text needs no copy. */
struct request {
    char *data;
    size_t size;
};

static void FB_PRINTF(2, 3) type(struct session *session, const char *format, ...)
{
    char line[LONGEST_REQUEST + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *end = line; (end = strpbrk(end, "\r\n"));)
        *end = ' ';
    if (session->started && !player_input(session->player, line))
        session->queue_is_full = true;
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

/* A size that is not granted is answered with the largest, and the client then asks again. */
static void set_map_size(struct session *session, char *value, struct fb_buffer *answer)
{
    long width, height;
    const char *first = strsep(&value, "x");
    if (value && text_to_long(first, SMALLEST_MAP, VIEW_SIDE, &width) &&
        text_to_long(value, SMALLEST_MAP, VIEW_SIDE, &height)) {
        screen_reset_map(&session->screen, (int)width, (int)height);
        wire_printf(connection_output(session->connection), "newmap");
    } else {
        width = height = VIEW_SIDE;
    }
    fb_buffer_printf(answer, "%ldx%ld", width, height);
}

static const char *fixed_answer(const char *option)
{
    /* Login method 0 is by prompts, and with no face cache each picture is sent outright. */
    static const char *const answers[][2] = {
        {"map2cmd", "1"},     {"tick", "1"},      {"newmapcmd", "1"},
        {"loginmethod", "0"}, {"facecache", "0"}, {"faceset", "0"},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (strcmp(option, answers[i][0]) == 0)
            return answers[i][1];
    return "FALSE";
}

static bool on_setup(struct session *session, struct request request)
{
    struct fb_buffer answer = {0};
    while (*request.data) {
        const char *option = text_take_word(&request.data);
        char *value = text_take_word(&request.data);
        fb_buffer_printf(&answer, " %s ", option);
        if (strcmp(option, "mapsize") == 0) {
            set_map_size(session, value, &answer);
        } else if (strcmp(option, "darkness") == 0) {
            session->shows_darkness = strcmp(value, "0") != 0;
            screen_reset_map(&session->screen, session->screen.width, session->screen.height);
            fb_buffer_printf(&answer, "%d", session->shows_darkness);
        } else {
            fb_buffer_puts(&answer, fixed_answer(option));
        }
    }
    wire_printf(connection_output(session->connection), "setup%s", fb_buffer_text(&answer));
    fb_buffer_free(&answer);
    return true;
}

/* These two are all that the client waits for. */
static bool on_requestinfo(struct session *session, struct request request)
{
    struct fb_buffer *out = connection_output(session->connection);
    const char *topic = text_take_word(&request.data);
    if (strcmp(topic, "image_info") == 0)
        wire_printf(out, "replyinfo image_info\n%d\n1\n0:base:standard:0:32x32:none:Standard\n",
                    LAST_FACE);
    else if (strcmp(topic, "image_sums") == 0)
        wire_printf(out, "replyinfo image_sums %s ", request.data);
    return true;
}

static bool on_addme(struct session *session, struct request request UNUSED)
{
    if (!session->started) {
        session->started = true;
        player_start(session->player, MUST_LOG_IN);
    }
    return true;
}

static bool on_reply(struct session *session, struct request request)
{
    type(session, "%s", request.data);
    return true;
}

void requests_acknowledge(struct session *session)
{
    for (size_t i = 0; i < session->unanswered_count; i++) {
        struct fb_buffer *out = connection_output(session->connection);
        size_t start = wire_begin(out, "comc ");
        wire_put(out, session->unanswered[i], 2);
        wire_put(out, ACTION_MICROSECONDS, 4);
        wire_end(out, start);
    }
    session->unanswered_count = 0;
}

void requests_run_on(struct session *session)
{
    if (session->running && player_body(session->player) && player_is_idle(session->player))
        type(session, "%s", session->running);
}

/* Anything but a direction ends the run. */
static void run(struct session *session, const char *direction)
{
    static const char *const steps[] = {"n", "ne", "e", "se", "s", "sw", "w", "nw"};
    long number;
    session->running =
        text_to_long(direction, 1, COUNT_OF(steps), &number) ? steps[number - 1] : NULL;
    session->run_refused = false;
    requests_run_on(session);
}

/* Returns what follows `word` if the line begins with it, and else NULL. */
static const char *after(const char *line, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(line, word, length) != 0 || (line[length] && line[length] != ' '))
        return NULL;
    return line + length + strspn(line + length, " ");
}

/* A sequence number, a count, and a command. */
static bool on_ncom(struct session *session, struct request request)
{
    enum { COUNT_AT = 2, LINE_AT = 6 };
    if (request.size < LINE_AT)
        return false;
    if (session->unanswered_count == MOST_UNANSWERED)
        requests_acknowledge(session);
    session->unanswered[session->unanswered_count++] = (uint16_t)wire_get(request.data, COUNT_AT);

    int32_t count = (int32_t)wire_get(request.data + COUNT_AT, LINE_AT - COUNT_AT);
    const char *line = request.data + LINE_AT;
    if (after(line, "run"))
        run(session, after(line, "run"));
    else if (after(line, "run_stop"))
        session->running = NULL;
    else if (after(line, "chat"))
        type(session, "say %s", after(line, "chat"));
    else if (count > 0 && after(line, "take"))
        type(session, "take %d %s", count, after(line, "take"));
    else if (!after(line, "fire_stop")) /* The client sends that whenever Shift is let go. */
        type(session, "%s", line);
    return true;
}

static bool type_with_tag(struct session *session, const char *command, struct request request)
{
    long tag;
    if (!read_numbers(request.data, 0, &tag, 1))
        return false;
    type(session, "%s #%ld", command, tag);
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
    char count[24] = ""; /* None means all. */
    if (numbers[COUNT])
        snprintf(count, sizeof count, "%ld ", numbers[COUNT]);

    if (numbers[TO] == 0)
        type(session, "drop %s#%ld", count, numbers[TAG]);
    else if (numbers[TO] == session->screen.body_tag)
        type(session, "get %s#%ld", count, numbers[TAG]);
    else
        type(session, "put %s#%ld in #%ld", count, numbers[TAG], numbers[TO]);
    return true;
}

static bool on_lookat(struct session *session, struct request request)
{
    long offset[2];
    if (!read_numbers(request.data, INT32_MIN, offset, COUNT_OF(offset)))
        return false;
    type(session, "lookat %ld %ld", offset[0], offset[1]);
    return true;
}

bool request_handle(struct session *session, char *packet, size_t size)
{
    static const struct {
        const char *word;
        bool (*handle)(struct session *session, struct request request);
        bool is_click; /* During the login it would be taken for an answer. */
    } handlers[] = {
        {"ncom", on_ncom, false},
        {"move", on_move, true},
        {"apply", on_apply, true},
        {"examine", on_examine, true},
        {"lookat", on_lookat, true},
        {"reply", on_reply, false},
        {"addme", on_addme, false},
        {"setup", on_setup, false},
        {"requestinfo", on_requestinfo, false},
    };
    size_t length = strspn(packet, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (length == 0 || (length < size && packet[length] != ' '))
        return false;
    packet[length] = '\0';
    size_t skipped = MIN(length + 1, size);

    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (strcmp(packet, handlers[i].word) == 0 && (session->admitted || !handlers[i].is_click))
            return handlers[i].handle(session, (struct request){packet + skipped, size - skipped});

    /* Clients send much that this server has no use for. */
    return true;
}
