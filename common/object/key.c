#include "common/object/key.h"

#include "common/base/util.h"

#include <assert.h>
#include <string.h>

static const struct {
    char name[22];
    uint8_t length;
    uint8_t type;
} keys[FB_KEY_COUNT] = {
    [FB_KEY_CUSTOM] = {"", 0, VALUE_STRING},
    [FB_KEY_ARCH] = {"arch", 4, VALUE_STRING},
#define FB_KEY(constant, spelling, type) {spelling, sizeof(spelling) - 1, VALUE_##type},
#include <firebreak/keys.def>
#undef FB_KEY
};

static_assert(FB_KEY_COUNT <= UINT8_MAX, "a key must fit a slot of the index");

const char *fb_key_name(enum fb_key key)
{
    return keys[key].name;
}

enum value_type fbi_key_type(enum fb_key key)
{
    return keys[key].type;
}

/* The C library's tolower() and strtod() follow the host's locale, and the format does not. */
static char lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c + ('a' - 'A')) : c;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool same_letters(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (lower(a[i]) != lower(b[i]))
            return false;
    return true;
}

bool fbi_span_is(struct span span, const char *word)
{
    return span.length == strlen(word) && same_letters(span.text, word, span.length);
}

static size_t first_slot(struct span name)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 33 + ((unsigned char)name.text[i] | 0x20U);
    return hash * 2654435761U >> 22;
}

void fbi_key_index_init(struct key_index *index)
{
    *index = (struct key_index){0};
    for (unsigned key = FB_KEY_ARCH; key < FB_KEY_COUNT; key++) {
        size_t slot = first_slot((struct span){keys[key].name, keys[key].length});
        while (index->slots[slot])
            slot = (slot + 1) % COUNT_OF(index->slots);
        index->slots[slot] = (uint8_t)key;
    }
}

void fbi_key_index_prefetch(const struct key_index *index)
{
    prefetch_all(index, sizeof *index);
    prefetch_all(keys, sizeof keys);
}

enum fb_key fbi_key_find(const struct key_index *index, struct span name)
{
    for (size_t slot = first_slot(name);; slot = (slot + 1) % COUNT_OF(index->slots)) {
        enum fb_key key = index->slots[slot];
        if (key == FB_KEY_CUSTOM || (keys[key].length == name.length &&
                                     same_letters(keys[key].name, name.text, name.length)))
            return key;
    }
}

/* Returns whether the sign was a minus. */
static bool skip_sign(const char **at, const char *end)
{
    if (*at == end || (**at != '-' && **at != '+'))
        return false;
    return *(*at)++ == '-';
}

bool fbi_parse_integer(struct span text, int64_t *number)
{
    const char *at = text.text, *end = at + text.length;
    bool negative = skip_sign(&at, end);
    const char *digits = at;
    uint64_t value = 0;
    for (; at < end && is_digit(*at); at++)
        value = value * 10 + (uint64_t)(*at - '0');
    *number = (int64_t)(negative ? 0 - value : value);
    return at > digits && at == end;
}

/* Crossfire keeps single precision, so plain arithmetic in double is exact enough. */
static bool parse_float(struct span text, double *number)
{
    const char *at = text.text, *end = at + text.length;
    bool negative = skip_sign(&at, end), point = false, digits = false;
    double value = 0;
    int64_t exponent = 0;
    for (; at < end && (is_digit(*at) || (*at == '.' && !point)); at++) {
        if (*at == '.') {
            point = true;
            continue;
        }
        digits = true;
        value = value * 10 + (*at - '0');
        exponent -= point;
    }

    bool whole = at == end;
    if (digits && at < end && lower(*at) == 'e') {
        int64_t written;
        whole = fbi_parse_integer((struct span){at + 1, (size_t)(end - at - 1)}, &written);
        exponent += MAX(-400, MIN(written, 400));
    }
    double scale = 1;
    for (int64_t i = MIN(exponent < 0 ? -exponent : exponent, 300); i > 0; i--)
        scale *= 10;
    value = exponent < 0 ? value / scale : value * scale;
    *number = negative ? -value : value;
    return digits && whole;
}

static int64_t move_word(struct span word)
{
    static const struct {
        char name[12];
        int bits;
    } words[] = {
        {"all", FB_MOVE_ALL},
        {"walk", FB_MOVE_WALK},
        {"fly_low", FB_MOVE_FLY_LOW},
        {"fly_high", FB_MOVE_FLY_HIGH},
        {"flying", FB_MOVE_FLY_LOW | FB_MOVE_FLY_HIGH},
        {"swim", FB_MOVE_SWIM},
        {"boat", FB_MOVE_BOAT},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (fbi_span_is(word, words[i].name))
            return words[i].bits;
    return 0;
}

static bool parse_move_mask(struct span text, int64_t *mask)
{
    if (text.length > 0 && is_digit(text.text[0]))
        return fbi_parse_integer(text, mask);

    *mask = 0;
    for (size_t start = 0, end; start < text.length; start = end + 1) {
        bool remove = text.text[start] == '-';
        start += remove;
        for (end = start; end < text.length && text.text[end] != ' ' && text.text[end] != '\t';)
            end++;
        int64_t bits = move_word((struct span){text.text + start, end - start});
        if (!remove)
            *mask |= bits;
        else if (bits != FB_MOVE_ALL) /* Crossfire does not know the word `-all`. */
            *mask &= ~bits;
    }
    return true;
}

static int64_t narrow(int64_t value, enum value_type type)
{
    switch (type) {
    case VALUE_FLAG:
        return value != 0;
    case VALUE_S8:
        return (int8_t)value;
    case VALUE_U8:
        return (uint8_t)value;
    case VALUE_S16:
        return (int16_t)value;
    case VALUE_U16:
        return (uint16_t)value;
    case VALUE_S32:
        return (int32_t)value;
    case VALUE_U32:
        return (uint32_t)value;
    default:
        return value;
    }
}

bool fbi_setting_parse(struct setting *setting)
{
    enum value_type type = keys[setting->key].type;
    setting->number.integer = 0;
    if (type == VALUE_STRING || type == VALUE_TEXT)
        return true;
    if (type == VALUE_FLOAT)
        return parse_float(setting->value, &setting->number.real);
    if (type == VALUE_MOVE)
        return parse_move_mask(setting->value, &setting->number.integer);

    bool valid = fbi_parse_integer(setting->value, &setting->number.integer);
    setting->number.integer = narrow(setting->number.integer, type);
    return valid;
}
