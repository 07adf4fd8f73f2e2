#include "server/net/line_editor.h"

#include "common/base/utf8.h"

#include <string.h>
#include <utf8proc.h>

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

static void shorten(struct line_editor *editor, size_t length)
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

/* Returns how many columns it took. */
static int erase_code_point(struct line_editor *editor)
{
    size_t start = last_lead_byte(editor), size = editor->length - start;
    int32_t character;
    bool is_multibyte = size > 1 && fbi_utf8_read(editor->text + start, size, &character) == size;
    shorten(editor, is_multibyte ? start : editor->length - 1);
    return is_multibyte ? utf8proc_charwidth(character) : 1;
}

/* A combining accent goes together with its letter. */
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

/* Where the words of the excess begin is not known, so such a line stays too long. */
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

static void insert(struct line_editor *editor, char byte, struct fb_buffer *echo)
{
    if (editor->length < MAX_COMMAND && editor->excess == 0) {
        editor->text[editor->length++] = byte;
        echo_byte(echo, byte);
    } else if (!is_continuation(byte)) {
        editor->excess++;
    } else if (editor->excess == 0) {
        /* The limit falls within this character, so all of it is excess. */
        shorten(editor, last_lead_byte(editor));
        editor->excess = 1;
    }
}

static void keep_sequence(struct line_editor *editor, struct fb_buffer *echo)
{
    for (size_t i = 0; i < editor->sequence_length; i++)
        insert(editor, editor->sequence[i], echo);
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

/* Whether the byte is, or may be, part of such a key. Any other escape sequence is text. */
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

/* Clients end a line with CR LF, CR NUL, CR or LF. */
bool line_editor_take(struct line_editor *editor, char byte, struct fb_buffer *echo)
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
        insert(editor, byte, echo);
    return false;
}

const char *line_editor_text(const struct line_editor *editor)
{
    return editor->excess > 0 ? NULL : editor->text;
}

void line_editor_redraw(const struct line_editor *editor, struct fb_buffer *echo)
{
    for (size_t i = 0; i < editor->length; i++)
        echo_byte(echo, editor->text[i]);
}

void line_editor_clear(struct line_editor *editor)
{
    shorten(editor, 0);
    editor->excess = 0;
}
