/* Terminals: drawing text and views, editing a typed line, and the telnet and console protocols.
 *
 * Bytes from the connection pass through libtelnet and then the line editor, and each finished line
 * goes to player_input(). The game answers through `front`, whose functions draw into the
 * connection's output. */
#include "server/net/telnet.h"

#include "common/base/util.h"
#include "server/base/text.h"
#include "server/commands/command.h"
#include "server/view/view.h"

#include <endian.h>
#include <libtelnet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* -------------------------------------------------------------------------------------------------
 * Drawing text and views. */

#define END_COLOUR "\x1b[0m"

enum {
    TERMINAL_WIDTH = 79,
    ENTRY_MARGIN = 5,   /* What a legend's entry takes besides its label. */
    MOST_SPRITES = 128, /* Different symbols in one view. Any further are left blank. */
    BLANK = 0,          /* The sprite for what cannot be seen. */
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
    fb_buffer_puts(out, style ? END_COLOUR "\r\n" : "\r\n");
}

/* A thousand players may each be sent a view every tick. So each different symbol in a view is
 * prepared once, as a sprite, and a run of equal squares is drawn at once, with no branch. */
struct sprite {
    char ink[INK_SIZE]; /* The escape sequence for its colour. */
    uint8_t ink_size;
    uint8_t colour, prominence;
    uint8_t distance; /* From the viewer to its nearest square, unless it is ground. */
    const struct symbol *symbol;
};

struct drawing {
    bool colour;
    uint8_t squares[VIEW_SIDE][ROW_SIZE]; /* Indices into `sprites`, by y and then x. */
    size_t count;
    struct sprite sprites[MOST_SPRITES];
    struct known {
        uint16_t summary;
        uint8_t sprite;
        bool stands_out;
    } known[128]; /* A cache by summary number: a collision replaces the older entry. */
};

static uint8_t add_sprite(struct drawing *drawing, const struct symbol *symbol)
{
    struct sprite *sprite = &drawing->sprites[drawing->count];
    *sprite = (struct sprite){.colour = symbol->colour,
                              .prominence = symbol->prominence,
                              .distance = UINT8_MAX,
                              .symbol = symbol};
    if (drawing->colour && drawing->count != BLANK) {
        static const char start[] = "\x1b[38;5;";
        char *at = sprite->ink + sizeof start - 1;
        memcpy(sprite->ink, start, sizeof start);
        if (symbol->colour >= 100)
            *at++ = (char)('0' + symbol->colour / 100);
        *at++ = (char)('0' + symbol->colour / 10 % 10);
        *at++ = (char)('0' + symbol->colour % 10);
        *at++ = 'm';
        sprite->ink_size = (uint8_t)(at - sprite->ink);
    }
    return (uint8_t)drawing->count++;
}

static uint8_t sprite_for(struct drawing *drawing, const struct symbol *symbol)
{
    if (!symbol->glyph[0])
        return BLANK;
    for (size_t i = BLANK + 1; i < drawing->count; i++)
        if (drawing->sprites[i].colour == symbol->colour &&
            memcmp(drawing->sprites[i].symbol, symbol, sizeof *symbol) == 0)
            return (uint8_t)i;
    return drawing->count < MOST_SPRITES ? add_sprite(drawing, symbol) : BLANK;
}

static void compose_column(struct drawing *drawing, const struct view *view, int x)
{
    uint32_t seen = view->seen.columns[x];
    if (x == view->radius_x)
        seen &= ~(UINT32_C(1) << view->radius_y);

    for (int y = 0; seen; y++, seen >>= 1) {
        uint16_t summary = (uint16_t)(view->squares[x][y] * (seen & 1));
        struct known *known = &drawing->known[summary % COUNT_OF(drawing->known)];
        if (UNLIKELY(known->summary != summary)) {
            uint8_t sprite = sprite_for(drawing, &view->summaries[summary].symbol);
            *known = (struct known){summary, sprite,
                                    drawing->sprites[sprite].prominence != PROMINENCE_GROUND};
        }
        drawing->squares[y][x] = known->sprite;
        if (UNLIKELY(known->stands_out)) {
            struct sprite *sprite = &drawing->sprites[known->sprite];
            int distance = abs(x - view->radius_x) + abs(y - view->radius_y);
            sprite->distance = (uint8_t)MIN(sprite->distance, distance);
        }
    }
}

static void compose(struct drawing *drawing, const struct view *view, bool colour)
{
    /* The legend lists the blank sprite in place of the ways that it leaves out. */
    static const struct symbol blank = {"  ", 0, PROMINENCE_GROUND, "and others further off"};
    drawing->colour = colour;
    drawing->count = 0;
    memset(drawing->squares, BLANK, sizeof drawing->squares);
    memset(drawing->known, 0, sizeof drawing->known);
    add_sprite(drawing, &blank);
    uint8_t own = add_sprite(drawing, &own_symbol);
    drawing->sprites[own].distance = 0;
    for (int x = 0; x <= 2 * view->radius_x; x++)
        compose_column(drawing, view, x);
    drawing->squares[view->radius_y][view->radius_x] = own;
}

static uint64_t load_word(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/* Returns a bit for each square whose sprite differs from that of the square before it. */
static uint32_t find_changes(const uint8_t row[ROW_SIZE])
{
    _Static_assert(MOST_SPRITES <= 0x80, "adding 0x7F to an index cannot carry into the next");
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

/* draw_run() always writes up to this much. What lies past the end of the run is overwritten or
 * left out. */
enum { RUN_ROOM = INK_SIZE + 2 * ROW_SIZE };

/* Returns the end of the run. `pen` is the colour in use, or -1. */
static char *draw_run(char *at, const struct sprite *sprite, int pen, size_t length)
{
    uint16_t glyph, glyphs[ROW_SIZE];
    memcpy(&glyph, sprite->symbol->glyph, sizeof glyph);
    for (size_t i = 0; i < ROW_SIZE; i++)
        glyphs[i] = glyph;
    size_t ink_size = (size_t)(sprite->colour != pen) * sprite->ink_size;
    memcpy(at, sprite->ink, INK_SIZE);
    memcpy(at + ink_size, glyphs, sizeof glyphs);
    return at + ink_size + length * sizeof glyph;
}

static char *end_colour(char *at, const struct drawing *drawing)
{
    memcpy(at, END_COLOUR, sizeof END_COLOUR);
    return drawing->colour ? at + sizeof END_COLOUR - 1 : at;
}

static void draw_row(struct fb_buffer *out, const struct drawing *drawing, int y, int width)
{
    char text[VIEW_SIDE * INK_SIZE + RUN_ROOM], *at = text;
    const uint8_t *row = drawing->squares[y];
    uint32_t row_end = UINT32_C(1) << width;
    uint32_t ends = (find_changes(row) & (row_end - 1)) | row_end;
    int pen = -1;
    for (size_t x = 0; ends; ends &= ends - 1) {
        const struct sprite *sprite = &drawing->sprites[row[x]];
        size_t end = lowest_bit(ends);
        int colour = sprite->colour;
        at = draw_run(at, sprite, pen, end - x);
        pen = colour;
        x = end;
    }
    fb_buffer_append(out, text, (size_t)(end_colour(at, drawing) - text));
}

struct legend {
    uint8_t sprites[MOST_SPRITES];
    size_t count;
};

static bool comes_before(const struct sprite *a, const struct sprite *b)
{
    return a->prominence != b->prominence ? a->prominence < b->prominence
                                          : a->distance < b->distance;
}

static void make_legend(struct legend *legend, const struct drawing *drawing)
{
    uint8_t order[MOST_SPRITES];
    for (size_t i = 0; i + 1 < drawing->count; i++) {
        size_t at = i;
        for (; at > 0 && comes_before(&drawing->sprites[i + 1], &drawing->sprites[order[at - 1]]);
             at--)
            order[at] = order[at - 1];
        order[at] = (uint8_t)(i + 1);
    }

    size_t ways = 0;
    legend->count = 0;
    for (size_t i = 0; i + 1 < drawing->count; i++) {
        bool is_way = drawing->sprites[order[i]].prominence == PROMINENCE_WAY;
        ways += is_way;
        if (!is_way || ways <= MOST_WAYS_NAMED)
            legend->sprites[legend->count++] = order[i];
        else if (ways == MOST_WAYS_NAMED + 1)
            legend->sprites[legend->count++] = BLANK;
    }
}

static void draw_entry(struct fb_buffer *out, const struct drawing *drawing, uint8_t index)
{
    char text[2 + RUN_ROOM] = "  ";
    char *end = end_colour(draw_run(text + 2, &drawing->sprites[index], -1, 1), drawing);
    *end++ = ' ';
    fb_buffer_append(out, text, (size_t)(end - text));
    text_append_safe(out, drawing->sprites[index].symbol->label, " ");
}

void draw_view(struct fb_buffer *out, const struct view *view, bool colour)
{
    struct drawing drawing;
    struct legend legend;
    compose(&drawing, view, colour);
    make_legend(&legend, &drawing);

    size_t entry = 0;
    for (int y = 0; y <= 2 * view->radius_y; y++) {
        draw_row(out, &drawing, y, 2 * view->radius_x + 1);
        if (entry < legend.count)
            draw_entry(out, &drawing, legend.sprites[entry++]);
        fb_buffer_append(out, "\r\n", 2);
    }

    /* What did not fit beside the view goes under it. */
    while (entry < legend.count) {
        for (size_t width = 0; entry < legend.count; entry++) {
            width += ENTRY_MARGIN + strlen(drawing.sprites[legend.sprites[entry]].symbol->label);
            if (width > TERMINAL_WIDTH)
                break;
            draw_entry(out, &drawing, legend.sprites[entry]);
        }
        fb_buffer_append(out, "\r\n", 2);
    }
}

/* -------------------------------------------------------------------------------------------------
 * Editing a line, from the keys that a terminal sends one by one.
 *
 * The cursor is always at the end of the line, so arrow and function keys are ignored. Text is
 * UTF-8, and a byte that is not counts as one character. Each function appends to `echo` what
 * brings the terminal up to date, ready for telnet's wire. `echo` may be NULL. */

enum editing_key {
    KEY_BACKSPACE = '\b',
    KEY_CANCEL = 'C' - '@',
    KEY_ERASE_LINE = 'U' - '@',
    KEY_ERASE_WORD = 'W' - '@',
    KEY_ESCAPE = 0x1B,
    KEY_DELETE = 0x7F,
};

/* Start from all zeroes. */
struct line_editor {
    char sequence[8]; /* What may be the start of a key's escape sequence. */
    size_t sequence_length;
    bool after_cr;
    size_t excess; /* Characters for which there was no room. */
    size_t length;
    char text[MAX_COMMAND + 1];
};

enum { LONGEST_CHARACTER = 4, TELNET_ESCAPE = 0xFF };

enum sequence_step { NOT_A_KEY, KEY_GOES_ON, KEY_IS_OVER };

static bool is_continuation(char byte)
{
    return (byte & 0xC0) == 0x80;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

/* Each control character is shown as one column, so that it can be seen and erased. */
static void echo_byte(struct fb_buffer *echo, char byte)
{
    if (!echo)
        return;
    if ((unsigned char)byte < ' ')
        byte = byte == '\t' ? ' ' : '?';
    fb_buffer_append(echo, (char[]){byte, byte}, (unsigned char)byte == TELNET_ESCAPE ? 2 : 1);
}

static void shorten_line(struct line_editor *editor, size_t length)
{
    explicit_bzero(editor->text + length, editor->length - length);
    editor->length = length;
}

/* Where the last character would begin if it were UTF-8. The line must not be empty. */
static size_t last_lead_byte(const struct line_editor *editor)
{
    size_t start = editor->length - 1;
    while (start > 0 && editor->length - start < LONGEST_CHARACTER &&
           is_continuation(editor->text[start]))
        start--;
    return start;
}

/* Erases the last code point, and returns how many columns it took. */
static int erase_code_point(struct line_editor *editor)
{
    size_t start = last_lead_byte(editor), size = editor->length - start;
    int32_t character;
    bool is_multibyte = size > 1 && fbi_utf8_read(editor->text + start, size, &character) == size;
    shorten_line(editor, is_multibyte ? start : editor->length - 1);
    return is_multibyte ? utf8proc_charwidth(character) : 1;
}

/* A combining accent is erased together with its letter. */
static void erase_character(struct line_editor *editor, struct fb_buffer *echo)
{
    if (editor->excess > 0) {
        editor->excess--;
        return;
    }
    int columns = 0;
    while (columns == 0 && editor->length > 0)
        columns = erase_code_point(editor);
    for (; echo && columns > 0; columns--)
        fb_buffer_puts(echo, "\b \b");
}

/* The excess of a line that is too long is not kept, so its words cannot be erased one by one. */
static void erase_word(struct line_editor *editor, struct fb_buffer *echo)
{
    if (editor->excess > 0)
        return;
    while (editor->length > 0 && is_blank(editor->text[editor->length - 1]))
        erase_character(editor, echo);
    while (editor->length > 0 && !is_blank(editor->text[editor->length - 1]))
        erase_character(editor, echo);
}

static void erase_line(struct line_editor *editor, struct fb_buffer *echo)
{
    editor->excess = 0;
    while (editor->length > 0)
        erase_character(editor, echo);
}

static void insert_byte(struct line_editor *editor, char byte, struct fb_buffer *echo)
{
    if (editor->length < MAX_COMMAND && editor->excess == 0) {
        editor->text[editor->length++] = byte;
        echo_byte(echo, byte);
    } else if (!is_continuation(byte)) {
        editor->excess++;
    } else if (editor->excess == 0) {
        /* The limit falls within this character, so all of it is excess. */
        shorten_line(editor, last_lead_byte(editor));
        editor->excess = 1;
    }
}

static void keep_sequence(struct line_editor *editor, struct fb_buffer *echo)
{
    for (size_t i = 0; i < editor->sequence_length; i++)
        insert_byte(editor, editor->sequence[i], echo);
    editor->sequence_length = 0;
}

/* Keys send ESC O P, ESC [ A, ESC [ 1 ; 5 C, ESC [ 3 ~, or on the Linux console ESC [ [ A. */
static enum sequence_step judge_sequence(const struct line_editor *editor, char byte)
{
    size_t length = editor->sequence_length;
    if (length == 1)
        return byte == '[' || byte == 'O' ? KEY_GOES_ON : NOT_A_KEY;
    if (strchr("ABCDEFHPQRSZ~", byte))
        return KEY_IS_OVER;
    bool goes_on = strchr("0123456789;", byte) || (length == 2 && byte == '[');
    return goes_on && length < sizeof editor->sequence ? KEY_GOES_ON : NOT_A_KEY;
}

/* Returns whether the byte is, or may be, part of a key's escape sequence. Any other escape
 * sequence is kept as text. */
static bool take_sequence(struct line_editor *editor, char byte, struct fb_buffer *echo)
{
    enum sequence_step step =
        editor->sequence_length > 0 ? judge_sequence(editor, byte) : NOT_A_KEY;
    if (step == NOT_A_KEY)
        keep_sequence(editor, echo);
    if (step == KEY_IS_OVER)
        editor->sequence_length = 0;
    else if (step == KEY_GOES_ON || byte == KEY_ESCAPE)
        editor->sequence[editor->sequence_length++] = byte;
    return step != NOT_A_KEY || byte == KEY_ESCAPE;
}

/* Returns true if the byte ends the line. Clients end a line with CR LF, CR NUL, CR or LF. */
static bool edit_line(struct line_editor *editor, char byte, struct fb_buffer *echo)
{
    bool ends_pair = editor->after_cr && byte == '\n';
    editor->after_cr = byte == '\r';
    if (ends_pair || byte == '\0' || take_sequence(editor, byte, echo))
        return false;
    if (byte == '\r' || byte == '\n')
        return true;

    if (byte == KEY_BACKSPACE || byte == KEY_DELETE)
        erase_character(editor, echo);
    else if (byte == KEY_ERASE_WORD)
        erase_word(editor, echo);
    else if (byte == KEY_ERASE_LINE || byte == KEY_CANCEL)
        erase_line(editor, echo);
    else
        insert_byte(editor, byte, echo);
    return false;
}

/* Wipes the line, which may be a password. */
static void clear_line(struct line_editor *editor)
{
    shorten_line(editor, 0);
    editor->excess = 0;
}

/* -------------------------------------------------------------------------------------------------
 * The front end: what the game sends to the terminal. */

struct session {
    struct connection *connection;
    struct player *player; /* NULL once the player has left. */
    telnet_t *telnet;
    bool is_console, must_close;
    bool owes_sign_of_life; /* One answer serves all the AYT commands in a read. */

    /* What has been negotiated. */
    bool sends_end_of_record, suppresses_go_ahead;
    bool echoes;        /* The client asked the server to echo, as telnet does in character mode. */
    bool hides_typing;  /* The server has offered to echo, only so that the client will stop. */
    bool offer_is_open; /* That offer is unanswered, so the next DO ECHO is not a request. */

    char prompt[32]; /* The last prompt, or empty. */
    bool is_secret;  /* That prompt asked for a password. */
    bool at_prompt;  /* The cursor is on the prompt's line. */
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

/* Starts a new line of output. What is drawn is valid UTF-8, which never holds telnet's escape
 * byte, so it needs no escaping. */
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

/* The GA or EOR after a prompt tells a MUD client that it is a prompt, and not the first half of a
 * line. */
static void draw_prompt(struct session *session, bool with_typing)
{
    fb_buffer_puts(output(session), session->prompt);
    if (session->sends_end_of_record)
        telnet_iac(session->telnet, TELNET_EOR);
    else if (!session->suppresses_go_ahead)
        telnet_iac(session->telnet, TELNET_GA);
    if (with_typing && may_show_typing(session)) {
        struct fb_buffer *echo = output(session);
        for (size_t i = 0; i < session->editor.length; i++)
            echo_byte(echo, session->editor.text[i]);
    }
    session->at_prompt = true;
}

/* The game prompts after it has answered a line, but not after output that the player did not ask
 * for. This puts the prompt back after such output. */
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

/* -------------------------------------------------------------------------------------------------
 * The protocols: what the connection brings from the terminal. */

static void end_line(struct session *session)
{
    if (session->echoes) {
        fb_buffer_puts(output(session), "\r\n");
        session->at_prompt = false;
    }
    if (!player_input(session->player, session->editor.excess > 0 ? NULL : session->editor.text))
        connection_set_reading(session->connection, false);
    clear_line(&session->editor);
}

static void take_key(struct session *session, char key)
{
    if (session->must_close)
        return;
    bool is_shown = session->echoes && may_show_typing(session);
    bool ends_line = edit_line(&session->editor, key, is_shown ? output(session) : NULL);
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
        /* libtelnet would inflate a compressed stream that was never agreed on, and each byte of
         * that can become a thousand. */
        session->must_close = true;
    }
}

static void free_session(void *context)
{
    struct session *session = context;
    if (session->telnet)
        telnet_free(session->telnet);
    clear_line(&session->editor);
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

/* The console's bytes do not go through libtelnet, where a stray 0xFF could swallow all that
 * follows it. */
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
