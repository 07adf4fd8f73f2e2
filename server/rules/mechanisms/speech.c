/* Words: what a player says and who answers, and signs and books.
 *
 * Whatever lies within two squares of a speaker answers if its `msg` has a line `@match A|B` that
 * fits the words. The lines from there to the next `@match` are the answer. Among them, each line
 * `@reply WORD TEXT` or `@question WORD TEXT` offers the player something to say next. A magic ear
 * answers without a name, and alternates between sending a push and a release. */
#include "server/rules/mechanisms/mechanisms.h"
#include "server/view/things.h"

#include <regex.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Reading a dialogue. */

enum { EARSHOT = 2, LONGEST_PATTERN = 255 };

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

/* How many bytes of blank the text begins with. Text that was pasted may have no-break spaces. */
static size_t count_blanks(const char *text)
{
    size_t count = strspn(text, " \t");
    while (strncmp(text + count, "\xC2\xA0", 2) == 0)
        count += 2 + strspn(text + count + 2, " \t");
    return count;
}

/* What follows `keyword` and its blanks if that is the line's first word, and else NULL. */
static const char *after_keyword(const char *line, const char *keyword)
{
    size_t length = strlen(keyword);
    if (strncmp(line, keyword, length) != 0)
        return NULL;
    size_t blanks = count_blanks(line + length);
    return blanks > 0 || line[length] == '\n' ? line + length + blanks : NULL;
}

/* The first `@match` line from here on, or else the end of the text. */
static const char *find_match_line(const char *line)
{
    while (*line && !after_keyword(line, "@match"))
        line = next_line(line);
    return line;
}

/* A pattern that is not a regular expression is taken as it stands. */
static bool fits_pattern(const char *text, size_t length, const char *words)
{
    /* Map makers write `*` for anything at all, and `*word*` for `word`. */
    bool had_star = false;
    for (; length > 0 && strchr(" \t*", *text); text++, length--)
        had_star |= *text == '*';
    while (length > 0 && strchr(" \t", text[length - 1]))
        length--;
    if (length == 0 || length > LONGEST_PATTERN)
        return length == 0 && had_star;

    char pattern[LONGEST_PATTERN + 1];
    size_t size = 0;
    for (size_t at = 0; at < length;) {
        size_t blanks = count_blanks(text + at);
        pattern[size++] = (char)(blanks > 0 ? ' ' : text[at]);
        at += MAX(blanks, 1);
    }
    pattern[size] = '\0';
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
    /* A bare `@match` is a map maker's slip for `@match *`. */
    if (*patterns == '\n')
        return true;
    for (;; patterns++) {
        size_t length = strcspn(patterns, "|\n");
        if (fits_pattern(patterns, length, words))
            return true;
        patterns += length;
        if (*patterns != '|')
            return false;
    }
}

static const char *message_of(const struct fb_object *object)
{
    const char *text = fb_object_text(object, FB_KEY_MSG);
    return text ? text : "";
}

/* The line after the first `@match` that fits, or NULL if none does. */
static const char *find_answer(const struct fb_object *object, const char *words)
{
    const char *line = message_of(object);
    while (*(line = find_match_line(line)) && !fits_line(after_keyword(line, "@match"), words))
        line = next_line(line);
    return *line ? next_line(line) : NULL;
}

/* A `@reply` or a `@question`: the word to type, and what the player is then heard to say. */
struct offer {
    const char *word, *text;
    int word_length, text_length;
};

static bool read_offer(const char *line, struct offer *offer)
{
    const char *word = after_keyword(line, "@reply") ? after_keyword(line, "@reply")
                                                     : after_keyword(line, "@question");
    if (!word)
        return false;
    size_t length = 0;
    while (word[length] && word[length] != '\n' && count_blanks(word + length) == 0)
        length++;
    const char *text = word + length + count_blanks(word + length);
    *offer = (struct offer){word, text, (int)length, (int)strcspn(text, "\n")};
    return offer->text_length > 0;
}

static bool find_offer(const struct fb_object *object, const char *words, struct offer *offer)
{
    for (const char *line = message_of(object); *line; line = next_line(line))
        if (read_offer(line, offer) && strlen(words) == (size_t)offer->word_length &&
            strncasecmp(offer->word, words, strlen(words)) == 0)
            return true;
    return false;
}

/* -------------------------------------------------------------------------------------------------
 * Speaking and answering. */

typedef ARRAY(struct fb_object *) listeners;

static bool talks_by_script(const struct fb_object *head)
{
    return fb_object_is(head, FB_TRAIT_PEACEFUL) && holds_script(head);
}

static void add_if_listening(listeners *found, struct fb_object *head)
{
    if (!*find_match_line(message_of(head)) && !talks_by_script(head))
        return;

    /* Several parts of one object may be within earshot. */
    for (size_t i = 0; fb_object_is(head, FB_TRAIT_HAS_PARTS) && i < found->count; i++)
        if (found->items[i] == head)
            return;
    array_push(found, head);
}

static void find_listeners(void *context, const struct fb_patch *patch)
{
    for (int x = patch->x; patch->map && x < patch->x + patch->width; x++) {
        for (int y = patch->y; y < patch->y + patch->height; y++) {
            int left = PILE_DEPTH;
            for (struct fb_object *part = fb_map_top(patch->map, x, y); part;
                 part = thing_below(part, &left))
                add_if_listening(context, fb_object_head(part));
        }
    }
}

/* A player whose client is not keeping up misses the remark. Otherwise other people's talk could
 * overflow their connection. */
static void tell_onlookers(struct game *game, const struct fb_object *speaker, enum tone tone,
                           const char *name, const char *text)
{
    struct fb_buffer remark = {0};
    fb_buffer_printf(&remark, "%s%s%s", name ? name : "", name ? " says: " : "", text);
    const struct fb_site *site = fb_map_site(speaker->map);
    const struct player *self = player_of(game, speaker);
    struct player *other;
    DL_FOREACH (game->players, other)
        if (other != self && other->front && site_set_has(&other->in_view, site) &&
            !other->front->is_congested(other->context))
            player_send_text(other, tone, &remark);
    fb_buffer_free(&remark);
}

static void give_answer(struct player *player, struct fb_object *listener, const char *line)
{
    struct fb_buffer text = {0}, offers = {0};
    struct offer offer;
    for (const char *end = find_match_line(line); line != end; line = next_line(line)) {
        if (*line != '@')
            fb_buffer_append(&text, line, (size_t)(next_line(line) - line));
        else if (read_offer(line, &offer))
            fb_buffer_printf(&offers, "\n  say %.*s: %.*s", offer.word_length, offer.word,
                             offer.text_length, offer.text);
    }

    bool is_ear = fb_object_traits(listener)->type == FB_TYPE_MAGIC_EAR;
    if (text.length > 0)
        tell_onlookers(player->game, listener, is_ear ? TONE_READING : TONE_SPEECH,
                       is_ear ? NULL : fb_object_name(listener), fb_buffer_text(&text));
    if (offers.length > 0)
        player_say(player, TONE_PLAIN, "You could answer:%s", fb_buffer_text(&offers));
    if (is_ear)
        mechanism_send_by_turns(player->game, listener);
    fb_buffer_free(&text);
    fb_buffer_free(&offers);
}

void speech_say(struct player *player, const char *words)
{
    listeners found = {0};
    player_cover(player, EARSHOT, find_listeners, &found);

    struct fb_buffer spoken = {0};
    struct offer offer;
    for (size_t i = 0; i < found.count && spoken.length == 0; i++)
        if (find_offer(found.items[i], words, &offer))
            fb_buffer_append(&spoken, offer.text, (size_t)offer.text_length);
    const char *shown = spoken.length > 0 ? fb_buffer_text(&spoken) : words;
    player_say(player, TONE_SPEECH, "You say: %s", shown);
    tell_onlookers(player->game, player_body(player), TONE_SPEECH, player->character->name, shown);
    fb_buffer_free(&spoken);

    bool is_answered = false;
    const struct fb_object *mute = NULL;
    for (size_t i = 0; i < found.count; i++) {
        const char *line = find_answer(found.items[i], words);
        if (line)
            give_answer(player, found.items[i], line);
        is_answered |= line != NULL;
        mute = talks_by_script(found.items[i]) ? found.items[i] : mute;
    }
    if (mute && !is_answered)
        player_say(player, TONE_NOTICE, "The %s talks only by a script, and this server runs none.",
                   fb_object_name(mute));
    array_free(&found);
}

/* -------------------------------------------------------------------------------------------------
 * Books and signs. */

static bool read_writing(struct player *player, struct fb_object *head)
{
    if (fb_object_text(head, FB_KEY_MSG))
        player_show_message(player, head);
    else
        player_say(player, TONE_READING, "Nothing is written on it.");
    return true;
}

static bool has_words_left(const struct fb_object *sign)
{
    int64_t most = fb_object_int(sign, FB_KEY_FOOD);
    return fb_object_text(sign, FB_KEY_MSG) &&
           (most <= 0 || fb_object_int(sign, FB_KEY_LAST_EAT) < most);
}

/* A sign's `food` limits how often it is shown, and `last_eat` counts the showings. Returns whether
 * it may be shown now. */
static bool count_showing(struct game *game, struct fb_object *sign)
{
    if (!has_words_left(sign))
        return false;
    if (fb_object_int(sign, FB_KEY_FOOD) > 0 && !(sign->flags & FB_OBJECT_HELD))
        mechanism_set(game, sign, FB_KEY_LAST_EAT, fb_object_int(sign, FB_KEY_LAST_EAT) + 1);
    return true;
}

static bool read_sign(struct player *player, struct fb_object *sign)
{
    if (!fb_object_text(sign, FB_KEY_MSG) || count_showing(player->game, sign))
        return read_writing(player, sign);
    player_say(player, TONE_READING, "The writing has faded.");
    return true;
}

static void read_in_passing(struct player *player, struct fb_object *part)
{
    struct fb_object *head = fb_object_head(part);
    if ((thing_fires_underfoot(part) || thing_is_shown(head)) && count_showing(player->game, head))
        read_writing(player, head);
}

static void sign_speak(const struct signal *signal)
{
    if (!thing_has_dialogue(signal->head) && count_showing(signal->game, signal->head))
        announce_on_map(signal->game, signal->head, fb_object_text(signal->head, FB_KEY_MSG));
}

static bool sign_heeds(const struct signal *signal)
{
    return !thing_has_dialogue(signal->head) && has_words_left(signal->head);
}

const struct behaviour sign_behaviour = {
    .apply = read_sign,
    .step_on = read_in_passing,
    .explains_itself = true,
    .signal = sign_speak,
    .heeds = sign_heeds,
    .only_speaks = true,
};

const struct behaviour book_behaviour = {
    .apply = read_writing,
};
