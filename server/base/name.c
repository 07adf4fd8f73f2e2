/* Folding names, so that a typed name can be compared with a shown one. */
#include "server/base/name.h"

#include "server/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

static bool is_printable_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

static char fold_byte(char byte)
{
    if (byte >= 'A' && byte <= 'Z')
        return (char)(byte - 'A' + 'a');
    return (char)(byte == '[' ? '(' : byte == ']' ? ')' : byte);
}

static void append_words(struct fb_buffer *out, const char *text)
{
    if (!fb_buffer_reserve(out, strlen(text) + 1))
        return;
    for (bool after_space = true; *text; text++) {
        if (*text != ' ' && after_space && out->length > 0)
            out->data[out->length++] = ' ';
        after_space = *text == ' ';
        if (!after_space)
            out->data[out->length++] = fold_byte(*text);
    }
    out->data[out->length] = '\0';
}

void name_append_folded(struct fb_buffer *out, const char *name)
{
    /* A search may fold every name in a huge pile, so an ASCII name must cost no allocation. */
    if (is_printable_ascii(name)) {
        append_words(out, name);
        return;
    }
    struct fb_buffer shown = {0};
    text_append_safe(&shown, name, " ");
    char *folded = (char *)utf8proc_NFKC_Casefold((const uint8_t *)fb_buffer_text(&shown));
    if (folded && !shown.failed)
        append_words(out, folded);
    else
        out->failed = true;
    free(folded);
    fb_buffer_free(&shown);
}

/* Whether the two buffers have the same text. Frees both. */
static bool hold_the_same(struct fb_buffer *a, struct fb_buffer *b)
{
    bool same = !a->failed && !b->failed && strcmp(fb_buffer_text(a), fb_buffer_text(b)) == 0;
    fb_buffer_free(a);
    fb_buffer_free(b);
    return same;
}

bool name_is_same(const char *a, const char *b)
{
    struct fb_buffer folded_a = {0}, folded_b = {0};
    name_append_folded(&folded_a, a);
    name_append_folded(&folded_b, b);
    return hold_the_same(&folded_a, &folded_b);
}

bool name_is_shown_as(const char *name, const char *typed)
{
    if (is_printable_ascii(name))
        return strcmp(name, typed) == 0;
    struct fb_buffer shown = {0}, shown_typed = {0};
    text_append_safe(&shown, name, " ");
    text_append_safe(&shown_typed, typed, " ");
    return hold_the_same(&shown, &shown_typed);
}

bool name_is_unambiguous(const char *typed)
{
    return is_printable_ascii(typed) && !strchr(typed, '?');
}
