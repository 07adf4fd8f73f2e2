#include "server/rules/ear.h"

#include "server/player/bodies.h"
#include "server/rules/effects.h"
#include "server/rules/mechanism.h"

#include <regex.h>
#include <string.h>

#define MATCH "@match "

enum { LONGEST_PATTERN = 255 };

/* A pattern that is not a regular expression is taken as it stands. */
static bool fits_pattern(const char *text, size_t length, const char *words)
{
    /* Makers write `*` for anything at all, and `*word*` for `word`. */
    bool had_star = false;
    for (; length > 0 && (*text == ' ' || *text == '*'); text++, length--)
        had_star |= *text == '*';
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (length == 0 || length > LONGEST_PATTERN)
        return length == 0 && had_star;

    char pattern[LONGEST_PATTERN + 1];
    memcpy(pattern, text, length);
    pattern[length] = '\0';
    regex_t compiled;
    if (!strpbrk(pattern, "^$.[*+?\\") ||
        regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return strcasestr(words, pattern) != NULL;
    bool fits = regexec(&compiled, words, 0, NULL, 0) == 0;
    regfree(&compiled);
    return fits;
}

static bool fits_line(const char *patterns, const char *words)
{
    for (;; patterns++) {
        size_t length = strcspn(patterns, "|\n");
        if (fits_pattern(patterns, length, words))
            return true;
        patterns += length;
        if (*patterns != '|')
            return false;
    }
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static bool is_match_line(const char *line)
{
    return strncmp(line, MATCH, strlen(MATCH)) == 0;
}

static void reply(struct game *game, const struct fb_object *ear, const char *line)
{
    struct fb_buffer text = {0};
    for (; *line && !is_match_line(line); line = next_line(line))
        if (*line != '@')
            fb_buffer_append(&text, line, (size_t)(next_line(line) - line));
    if (text.length > 0)
        announce_on_map(game, ear, fb_buffer_text(&text));
    fb_buffer_free(&text);
}

static void hear(struct game *game, struct fb_object *ear, const char *words)
{
    const char *line = fb_object_text(ear, FB_KEY_MSG);
    while (line && *line && !(is_match_line(line) && fits_line(line + strlen(MATCH), words)))
        line = next_line(line);
    if (!line || !*line)
        return;
    reply(game, ear, next_line(line));
    if (fb_object_int(ear, FB_KEY_CONNECTED)) {
        bool is_push = !mechanism_is_on(ear);
        mechanism_set(game, ear, FB_KEY_VALUE, is_push);
        effect_signal(game, ear, is_push);
    }
}

const struct behaviour ear_behaviour = {
    .hear = hear,
};
