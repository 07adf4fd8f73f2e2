/* key.h - what each built-in key holds, and how to find one by its spelling. */
#ifndef COMMON_OBJECT_KEY_H
#define COMMON_OBJECT_KEY_H

#include <firebreak/key.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum value_type {
    VALUE_STRING,
    VALUE_TEXT,
    VALUE_FLOAT,
    VALUE_MOVE,
    VALUE_FLAG,
    VALUE_S8,
    VALUE_U8,
    VALUE_S16,
    VALUE_U16,
    VALUE_S32,
    VALUE_U32,
    VALUE_S64,
};

/* A stretch of text that is not NUL-terminated. */
struct span {
    const char *text;
    size_t length;
};

/* For printing a span with "%.*s". Longer ones are cut, so that a message stays a line. */
#define SPAN_ARGS(span) (int)((span).length < 80 ? (span).length : 80), (span).text

union number {
    int64_t integer;
    double real;
};

/* One line of an object, parsed. It borrows its text. */
struct setting {
    enum fb_key key;
    struct span name; /* Of a custom key. */
    struct span value;
    union number number;
};

/* A hash table of the keys. It is built at run time because C cannot build it any earlier. */
struct key_index {
    uint8_t slots[1024];
};

void fbi_key_index_init(struct key_index *index);
void fbi_key_index_prefetch(const struct key_index *index);

/* Built-in keys match in any case. Anything else is FB_KEY_CUSTOM. */
enum fb_key fbi_key_find(const struct key_index *index, struct span name);

enum value_type fbi_key_type(enum fb_key key);

/* Reads an optional sign and digits, wrapping at 64 bits. Returns false if the text is anything
 * else, in which case `*number` is what Crossfire would make of it. */
bool fbi_parse_integer(struct span text, int64_t *number);

enum { SHORT_DIGITS = sizeof "-32768" };

/* Returns the number as text, somewhere within `digits`. A map has thousands of these, and printf()
 * would take most of the time. */
static inline const char *spell_short(int16_t number, char digits[SHORT_DIGITS])
{
    char *at = digits + SHORT_DIGITS - 1;
    *at = '\0';
    int rest = number < 0 ? -number : number;
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (number < 0)
        *--at = '-';
    return at;
}

/* Sets `setting->number` from its key and value. Returns false as fbi_parse_integer() does. */
bool fbi_setting_parse(struct setting *setting);

/* Whether the span is `word`, in any case. `word` is in lower case. */
bool fbi_span_is(struct span span, const char *word);

#endif
