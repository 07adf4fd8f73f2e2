/* The protocols that carry lines of text, and how text and views are drawn for a terminal. */
#include "server/net/telnet.h"

#include "common/base/util.h"
#include "server/base/text.h"
#include "server/commands/command.h"
#include "server/net/line_editor.h"
#include "server/view/view.h"

#include <endian.h>
#include <libtelnet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Text and views as a terminal shows them: safe, coloured, and with CRLF line ends. */

#define PLAIN "\x1b[0m"

enum {
    TERMINAL_WIDTH = 79,
    ENTRY_MARGIN = 5,  /* What a legend's entry takes besides its label. */
    MOST_STAMPS = 128, /* Different things in one view. Any further are left blank. */
    BLANK = 0,         /* The stamp for what cannot be seen. */
    /* A town has dozens of doors in view. The legend names the nearest, and fits the screen. */
    MOST_WAYS_NAMED = 10,
    ROW_SIZE = 32, /* VIEW_SIDE in whole words. */
    INK_SIZE = 16, /* Room for a colour's escape sequence. */
};

_Static_assert(2 * VIEW_SIDE + ENTRY_MARGIN + LONGEST_LABEL <= TERMINAL_WIDTH, "the legend fits");
_Static_assert((int)VIEW_SIDE < ROW_SIZE, "a row and its end fit a word of bits");

void draw_text(struct fb_buffer *out, enum tone tone, const char *text, bool colour)
{
    static const char *const styles[] = {
        [TONE_PLAIN] = NULL,
        [TONE_TITLE] = "\x1b[1m",
        [TONE_SPEECH] = "\x1b[38;5;117m",
        [TONE_READING] = "\x1b[38;5;222m",
        [TONE_REFUSAL] = "\x1b[38;5;209m",
        [TONE_NOTICE] = "\x1b[38;5;245m",
    };
    const char *style = colour ? styles[tone] : NULL;
    if (style)
        fb_buffer_puts(out, style);
    text_append_safe(out, text, "\r\n");
    fb_buffer_puts(out, style ? PLAIN "\r\n" : "\r\n");
}

/* A thousand players may each be sent a view every tick. So each different thing in a view is
 * worked out once, as a stamp, and a run of equal squares is drawn at once, with no branch. */
struct stamp {
    char ink[INK_SIZE]; /* The escape sequence for its colour. */
    uint8_t ink_size;
    uint8_t colour, prominence;
    uint8_t distance; /* Of its nearest square, unless it is ground. */
    const struct symbol *symbol;
};

struct picture {
    bool colour;
    uint8_t squares[VIEW_SIDE][ROW_SIZE]; /* Stamps, by y and then x. */
    size_t count;
    struct stamp stamps[MOST_STAMPS];
    struct known {
        uint16_t summary;
        uint8_t stamp;
        bool stands_out;
    } known[128]; /* By summary: a hash table that forgets on a clash. */
};

static uint8_t add_stamp(struct picture *picture, const struct symbol *symbol)
{
    struct stamp *stamp = &picture->stamps[picture->count];
    *stamp = (struct stamp){.colour = symbol->colour,
                            .prominence = symbol->prominence,
                            .distance = UINT8_MAX,
                            .symbol = symbol};
    if (picture->colour && picture->count != BLANK) {
        static const char start[] = "\x1b[38;5;";
        char *at = stamp->ink + sizeof start - 1;
        memcpy(stamp->ink, start, sizeof start);
        if (symbol->colour >= 100)
            *at++ = (char)('0' + symbol->colour / 100);
        *at++ = (char)('0' + symbol->colour / 10 % 10);
        *at++ = (char)('0' + symbol->colour % 10);
        *at++ = 'm';
        stamp->ink_size = (uint8_t)(at - stamp->ink);
    }
    return (uint8_t)picture->count++;
}

static uint8_t stamp_for(struct picture *picture, const struct symbol *symbol)
{
    if (!symbol->glyph[0])
        return BLANK;
    for (size_t i = BLANK + 1; i < picture->count; i++)
        if (picture->stamps[i].colour == symbol->colour &&
            memcmp(picture->stamps[i].symbol, symbol, sizeof *symbol) == 0)
            return (uint8_t)i;
    return picture->count < MOST_STAMPS ? add_stamp(picture, symbol) : BLANK;
}

static void compose_column(struct picture *picture, const struct view *view, int x)
{
    uint32_t seen = view->seen.columns[x];
    if (x == view->radius_x)
        seen &= ~(UINT32_C(1) << view->radius_y);

    for (int y = 0; seen; y++, seen >>= 1) {
        uint16_t summary = (uint16_t)(view->squares[x][y] * (seen & 1));
        struct known *known = &picture->known[summary % COUNT_OF(picture->known)];
        if (UNLIKELY(known->summary != summary)) {
            uint8_t stamp = stamp_for(picture, &view->summaries[summary].symbol);
            *known = (struct known){summary, stamp,
                                    picture->stamps[stamp].prominence != PROMINENCE_GROUND};
        }
        picture->squares[y][x] = known->stamp;
        if (UNLIKELY(known->stands_out)) {
            struct stamp *stamp = &picture->stamps[known->stamp];
            int distance = abs(x - view->radius_x) + abs(y - view->radius_y);
            stamp->distance = (uint8_t)MIN(stamp->distance, distance);
        }
    }
}

static void compose(struct picture *picture, const struct view *view, bool colour)
{
    /* The legend lists the blank stamp in place of the ways that it leaves out. */
    static const struct symbol blank = {"  ", 0, PROMINENCE_GROUND, "and others further off"};
    picture->colour = colour;
    picture->count = 0;
    memset(picture->squares, BLANK, sizeof picture->squares);
    memset(picture->known, 0, sizeof picture->known);
    add_stamp(picture, &blank);
    uint8_t own = add_stamp(picture, &own_symbol);
    picture->stamps[own].distance = 0;
    for (int x = 0; x <= 2 * view->radius_x; x++)
        compose_column(picture, view, x);
    picture->squares[view->radius_y][view->radius_x] = own;
}

static uint64_t load_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/* A bit for each square whose stamp differs from the one before it. */
static uint32_t find_changes(const uint8_t row[ROW_SIZE])
{
    _Static_assert(MOST_STAMPS <= 0x80, "adding 0x7F to a stamp cannot carry into the next");
    const uint64_t ones = UINT64_C(0x0101010101010101), gather = UINT64_C(0x0102040810204080);
    uint32_t changes = 0;
    uint64_t before = row[0];
    for (size_t i = 0; i < ROW_SIZE; i += sizeof(uint64_t)) {
        uint64_t word = load_word(row + i);
        uint64_t differs = ((word ^ (word << 8 | before)) + 0x7F * ones) >> 7 & ones;
        changes |= (uint32_t)(differs * gather >> 56) << i;
        before = word >> 56;
    }
    return changes;
}

/* The most that draw_run() writes, of which all past the run is overwritten or left out. */
enum { RUN_ROOM = INK_SIZE + 2 * ROW_SIZE };

/* Returns the end of the run. `pen` is the colour in use, or -1. */
static char *draw_run(char *at, const struct stamp *stamp, int pen, size_t length)
{
    uint16_t glyph, glyphs[ROW_SIZE];
    memcpy(&glyph, stamp->symbol->glyph, sizeof glyph);
    for (size_t i = 0; i < ROW_SIZE; i++)
        glyphs[i] = glyph;
    size_t ink_size = (size_t)(stamp->colour != pen) * stamp->ink_size;
    memcpy(at, stamp->ink, INK_SIZE);
    memcpy(at + ink_size, glyphs, sizeof glyphs);
    return at + ink_size + length * sizeof glyph;
}

static char *end_colour(char *at, const struct picture *picture)
{
    memcpy(at, PLAIN, sizeof PLAIN);
    return picture->colour ? at + sizeof PLAIN - 1 : at;
}

static void draw_row(struct fb_buffer *out, const struct picture *picture, int y, int width)
{
    char text[VIEW_SIDE * INK_SIZE + RUN_ROOM], *at = text;
    const uint8_t *row = picture->squares[y];
    uint32_t row_end = UINT32_C(1) << width;
    uint32_t ends = (find_changes(row) & (row_end - 1)) | row_end;
    int pen = -1;
    for (size_t x = 0; ends; ends &= ends - 1) {
        const struct stamp *stamp = &picture->stamps[row[x]];
        size_t end = lowest_bit(ends);
        int colour = stamp->colour;
        at = draw_run(at, stamp, pen, end - x);
        pen = colour;
        x = end;
    }
    fb_buffer_append(out, text, (size_t)(end_colour(at, picture) - text));
}

struct legend {
    uint8_t stamps[MOST_STAMPS];
    size_t count;
};

static bool comes_before(const struct stamp *a, const struct stamp *b)
{
    return a->prominence != b->prominence ? a->prominence < b->prominence
                                          : a->distance < b->distance;
}

static void make_legend(struct legend *legend, const struct picture *picture)
{
    uint8_t order[MOST_STAMPS];
    for (size_t i = 0; i + 1 < picture->count; i++) {
        size_t at = i;
        for (; at > 0 && comes_before(&picture->stamps[i + 1], &picture->stamps[order[at - 1]]);
             at--)
            order[at] = order[at - 1];
        order[at] = (uint8_t)(i + 1);
    }

    size_t ways = 0;
    legend->count = 0;
    for (size_t i = 0; i + 1 < picture->count; i++) {
        bool is_way = picture->stamps[order[i]].prominence == PROMINENCE_WAY;
        ways += is_way;
        if (!is_way || ways <= MOST_WAYS_NAMED)
            legend->stamps[legend->count++] = order[i];
        else if (ways == MOST_WAYS_NAMED + 1)
            legend->stamps[legend->count++] = BLANK;
    }
}

static void draw_entry(struct fb_buffer *out, const struct picture *picture, uint8_t index)
{
    char text[2 + RUN_ROOM] = "  ";
    char *end = end_colour(draw_run(text + 2, &picture->stamps[index], -1, 1), picture);
    *end++ = ' ';
    fb_buffer_append(out, text, (size_t)(end - text));
    text_append_safe(out, picture->stamps[index].symbol->label, " ");
}

void draw_view(struct fb_buffer *out, const struct view *view, bool colour)
{
    struct picture picture;
    struct legend legend;
    compose(&picture, view, colour);
    make_legend(&legend, &picture);

    size_t entry = 0;
    for (int y = 0; y <= 2 * view->radius_y; y++) {
        draw_row(out, &picture, y, 2 * view->radius_x + 1);
        if (entry < legend.count)
            draw_entry(out, &picture, legend.stamps[entry++]);
        fb_buffer_append(out, "\r\n", 2);
    }

    /* What did not fit beside the view goes under it. */
    while (entry < legend.count) {
        for (size_t width = 0; entry < legend.count; entry++) {
            width += ENTRY_MARGIN + strlen(picture.stamps[legend.stamps[entry]].symbol->label);
            if (width > TERMINAL_WIDTH)
                break;
            draw_entry(out, &picture, legend.stamps[entry]);
        }
        fb_buffer_append(out, "\r\n", 2);
    }
}

/* -------------------------------------------------------------------------------------------------
 * The protocols that carry lines of text. */

struct session {
    struct connection *connection;
    struct player *player; /* NULL once it has left. */
    telnet_t *telnet;
    bool is_console, must_close;
    bool owes_sign_of_life; /* One answers every AYT in a read, so that a flood costs little. */

    /* What has been negotiated. */
    bool sends_end_of_record, suppresses_go_ahead;
    bool echoes;        /* The client asked for that, as telnet does in character mode. */
    bool hides_typing;  /* The server has offered to echo, only so that the client will stop. */
    bool offer_is_open; /* So the next DO ECHO is an answer, and not a request. */

    char prompt[32]; /* The last one, or empty. */
    bool is_secret;  /* It asked for a password. */
    bool at_prompt;  /* The cursor is on its line. */
    size_t redrawn;  /* If the last thing written is a redrawn prompt, its size. */
    struct line_editor editor;
};

static struct fb_buffer *output(struct session *session)
{
    session->redrawn = 0;
    return connection_output(session->connection);
}

/* A prompt that was redrawn and has not been sent yet is taken back when more follows. So a burst
 * of notices has one prompt after it, and a farewell has none. */
static void take_back_prompt(struct session *session)
{
    size_t size = session->redrawn;
    struct fb_buffer *out = output(session);
    if (size > 0 && out->length >= size && !out->failed) {
        fb_buffer_truncate(out, out->length - size);
        session->at_prompt = false;
    }
}

/* What is drawn is valid UTF-8, which never holds telnet's escape byte, so it needs no escaping. */
static struct fb_buffer *fresh_line(struct session *session)
{
    take_back_prompt(session);
    struct fb_buffer *out = output(session);
    if (session->at_prompt)
        fb_buffer_puts(out, "\r\n");
    session->at_prompt = false;
    return out;
}

/* What is pasted after a name may be a password, though the game has yet to ask for one. */
static bool may_show_typing(const struct session *session)
{
    return !session->is_secret && (!session->player->login || player_is_idle(session->player));
}

/* The mark tells a MUD client that this is a prompt, and not the first half of a line. */
static void draw_prompt(struct session *session, bool with_typing)
{
    fb_buffer_puts(output(session), session->prompt);
    if (session->sends_end_of_record)
        telnet_iac(session->telnet, TELNET_EOR);
    else if (!session->suppresses_go_ahead)
        telnet_iac(session->telnet, TELNET_GA);
    if (with_typing && may_show_typing(session))
        line_editor_redraw(&session->editor, output(session));
    session->at_prompt = true;
}

/* The game prompts after its answer to a line, but not after what the player did not ask for. */
static void redraw_prompt(struct session *session)
{
    if (session->player->owed_prompt || !*session->prompt)
        return;
    size_t start = output(session)->length;
    draw_prompt(session, session->echoes || player_is_idle(session->player));
    size_t end = output(session)->length;
    session->redrawn = end - start;
}

static void set_secret(struct session *session, bool secret)
{
    bool hide = secret && !session->echoes;
    if (hide != session->hides_typing) {
        session->offer_is_open |= hide;
        telnet_negotiate(session->telnet, hide ? TELNET_WILL : TELNET_WONT, TELNET_TELOPT_ECHO);
    }
    session->hides_typing = hide;
    session->is_secret = secret;
}

static void show_text(void *context, enum tone tone, const char *text)
{
    struct session *session = context;
    draw_text(fresh_line(session), tone, text, session->player->sees_colour);
    redraw_prompt(session);
}

static void show_view(void *context, const struct view *view)
{
    struct session *session = context;
    draw_view(fresh_line(session), view, session->player->sees_colour);
    redraw_prompt(session);
}

static void show_prompt(void *context, const char *question, bool secret)
{
    struct session *session = context;
    if (session->is_console)
        return;
    fresh_line(session);
    set_secret(session, secret);
    if (question)
        snprintf(session->prompt, sizeof session->prompt, "%s", question);
    else
        memcpy(session->prompt, "> ", sizeof "> ");
    draw_prompt(session, session->echoes);
}

static bool is_congested(void *context)
{
    return connection_is_congested(((struct session *)context)->connection);
}

static void resume(void *context)
{
    connection_set_reading(((struct session *)context)->connection, true);
}

static void close_session(void *context)
{
    struct session *session = context;
    take_back_prompt(session);
    set_secret(session, false);
    session->player = NULL;
    connection_close(session->connection);
}

static void send_answer(void *context)
{
    connection_send_now(((struct session *)context)->connection);
}

static const struct front front = {.text = show_text,
                                   .view = show_view,
                                   .prompt = show_prompt,
                                   .is_congested = is_congested,
                                   .resume = resume,
                                   .close = close_session,
                                   .settled = send_answer};

static void end_line(struct session *session)
{
    if (session->echoes) {
        fb_buffer_puts(output(session), "\r\n");
        session->at_prompt = false;
    }
    if (!player_input(session->player, line_editor_text(&session->editor)))
        connection_set_reading(session->connection, false);
    line_editor_clear(&session->editor);
}

static void take_key(struct session *session, char key)
{
    if (session->must_close)
        return;
    bool is_shown = session->echoes && may_show_typing(session);
    bool ends_line = line_editor_take(&session->editor, key, is_shown ? output(session) : NULL);
    session->at_prompt |= is_shown && session->editor.length > 0;
    if (ends_line)
        end_line(session);
}

static void take_command(struct session *session, unsigned char command)
{
    if (command == TELNET_EC)
        take_key(session, KEY_BACKSPACE);
    else if (command == TELNET_EL || command == TELNET_IP)
        take_key(session, KEY_ERASE_LINE);
    else if (command == TELNET_AYT)
        session->owes_sign_of_life = true;
}

static void set_option(struct session *session, unsigned char option, bool on)
{
    if (option == TELNET_TELOPT_EOR) {
        session->sends_end_of_record = on;
    } else if (option == TELNET_TELOPT_SGA) {
        session->suppresses_go_ahead = on;
    } else if (option == TELNET_TELOPT_ECHO) {
        session->echoes = on && !session->offer_is_open;
        session->offer_is_open &= !on;
    }
}

static void on_telnet(telnet_t *telnet UNUSED, telnet_event_t *event, void *context)
{
    struct session *session = context;
    if (event->type == TELNET_EV_DATA) {
        for (size_t i = 0; i < event->data.size; i++)
            take_key(session, event->data.buffer[i]);
    } else if (event->type == TELNET_EV_IAC) {
        take_command(session, event->iac.cmd);
    } else if (event->type == TELNET_EV_DO || event->type == TELNET_EV_DONT) {
        set_option(session, event->neg.telopt, event->type == TELNET_EV_DO);
    } else if (event->type == TELNET_EV_SEND) {
        fb_buffer_append(output(session), event->data.buffer, event->data.size);
    } else if (event->type == TELNET_EV_ERROR || event->type == TELNET_EV_COMPRESS) {
        /* libtelnet would inflate a stream that was never agreed on, a thousand bytes for one. */
        session->must_close = true;
    }
}

static void free_session(void *context)
{
    struct session *session = context;
    if (session->telnet)
        telnet_free(session->telnet);
    line_editor_clear(&session->editor);
    free(session);
}

static void *open_session(struct connection *connection, struct game *game, const char *address)
{
    static const telnet_telopt_t options[] = {
        {TELNET_TELOPT_ECHO, TELNET_WILL, TELNET_DONT},
        {TELNET_TELOPT_SGA, TELNET_WILL, TELNET_DO},
        {TELNET_TELOPT_EOR, TELNET_WILL, TELNET_DONT},
        {-1, 0, 0},
    };
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->connection = connection;
    session->telnet = telnet_init(options, on_telnet, 0, session);
    session->player = session->telnet ? game_join(game, &front, session, address) : NULL;
    if (session->player)
        return session;
    free_session(session);
    return NULL;
}

static void start_telnet(void *context)
{
    struct session *session = context;
    telnet_negotiate(session->telnet, TELNET_WILL, TELNET_TELOPT_EOR);
    player_start(session->player, MUST_LOG_IN);
}

static void start_console(void *context)
{
    struct session *session = context;
    session->is_console = true;
    player_start(session->player, LOCAL_OPERATOR);
}

static void receive(void *context, const char *bytes, size_t count)
{
    struct session *session = context;
    telnet_recv(session->telnet, bytes, count);
    if (session->owes_sign_of_life)
        show_text(session, TONE_NOTICE, "[the server is here]");
    session->owes_sign_of_life = false;
    if (session->must_close)
        player_drop(session->player);
    else
        player_advance(session->player);
}

/* The console does not speak telnet, where a stray 0xFF can swallow all that follows it. */
static void receive_from_console(void *context, const char *bytes, size_t count)
{
    struct session *session = context;
    for (size_t i = 0; i < count; i++)
        take_key(session, bytes[i]);
    player_advance(session->player);
}

static void end(void *context)
{
    struct session *session = context;
    if (session->editor.length > 0)
        end_line(session);
    player_end_input(session->player);
}

static void lose(void *context)
{
    player_drop(((struct session *)context)->player);
}

static void refuse(struct fb_buffer *out)
{
    fb_buffer_puts(out, "The server is full. Please try again later.\r\n");
}

const struct protocol telnet_protocol = {
    .name = "telnet",
    .open = open_session,
    .start = start_telnet,
    .receive = receive,
    .end = end,
    .lose = lose,
    .free = free_session,
    .refuse = refuse,
};

const struct protocol console_protocol = {
    .name = "console",
    .open = open_session,
    .start = start_console,
    .receive = receive_from_console,
    .end = end,
    .lose = lose,
    .free = free_session,
    .refuse = refuse,
};
