/* Naming and listing objects for players, and finding the object that a player means by a name. */
#include "server/view/things.h"

#include "common/base/util.h"
#include "server/base/name.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LIST = 1000 };

bool thing_is_shown(const struct fb_object *object)
{
    return !fb_object_is(object, FB_TRAIT_INVISIBLE | FB_TRAIT_PLACEHOLDER);
}

bool thing_can_be_taken(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_HAS_WEIGHT) && !(object->flags & FB_OBJECT_TAIL) &&
           !fb_object_is(object, FB_TRAIT_NO_PICK | FB_TRAIT_ALIVE | FB_TRAIT_INVISIBLE |
                                     FB_TRAIT_HAS_PARTS | FB_TRAIT_FLOOR) &&
           !fb_object_int(object, FB_KEY_NO_DROP);
}

bool thing_is_container(const struct fb_object *object)
{
    object = thing_head(object);
    uint8_t type = fb_object_traits(object)->type;

    /* Crossfire's chests are treasure, and so are its markers for random things. */
    return type == FB_TYPE_CONTAINER ||
           (type == FB_TYPE_TREASURE && !fb_object_int(object, FB_KEY_AUTO_APPLY));
}

bool thing_has_dialogue(const struct fb_object *object)
{
    const char *text = fb_object_text(object, FB_KEY_MSG);
    return text && text[0] == '@';
}

int64_t thing_count(const struct fb_object *object)
{
    int64_t count = fb_object_int(object, FB_KEY_NROF);
    return MAX(count, 1);
}

double thing_kilograms(const struct fb_object *object)
{
    double grams = 0;
    for (const struct fb_object *each = object; each; each = fb_object_walk(object, each))
        grams += (double)fb_object_int(each, FB_KEY_WEIGHT) * (double)thing_count(each);
    return grams / 1000;
}

static const char *thing_plural(const struct fb_object *object)
{
    /* The archetype's plural does not suit an object that has been given another name. */
    const struct fb_object plain = {.kind = object->kind->archetype->kind};
    const char *plural = fb_object_text(object, FB_KEY_NAME_PL);
    bool renamed = strcmp(fb_object_name(object), fb_object_name(&plain)) != 0;
    bool inherited = plural == fb_object_text(&plain, FB_KEY_NAME_PL);
    return !plural || (renamed && inherited) ? fb_object_name(object) : plural;
}

void thing_append_name(struct fb_buffer *out, const struct fb_object *object)
{
    object = thing_head(object);
    if (thing_count(object) > 1)
        fb_buffer_printf(out, "%" PRId64 " %s", thing_count(object), thing_plural(object));
    else
        fb_buffer_puts(out, fb_object_name(object));

    const char *title = fb_object_text(object, FB_KEY_TITLE);
    if (title)
        fb_buffer_printf(out, " %s", title);
}

bool thing_is_unpaid(const struct fb_object *object)
{
    return fb_object_int(object, FB_KEY_UNPAID) != 0;
}

bool thing_is_locked(const struct fb_object *object)
{
    return fb_object_int(object, FB_KEY_INV_LOCKED) != 0;
}

void thing_append_label(struct fb_buffer *out, const struct fb_object *object)
{
    thing_append_name(out, object);
    if (thing_is_unpaid(object))
        fb_buffer_puts(out, " " UNPAID_NOTE);
    if (thing_is_locked(object))
        fb_buffer_puts(out, " " LOCKED_NOTE);
}

struct fb_object *thing_first(struct fb_object *top)
{
    while (top && (!thing_is_shown(top) || top->flags & FB_OBJECT_TRANSIENT))
        top = top->below;
    return top;
}

struct fb_object *thing_next(const struct fb_object *object)
{
    bool hides_the_rest = fb_object_is(object, FB_TRAIT_FLOOR) && !(object->flags & FB_OBJECT_HELD);
    return hides_the_rest ? NULL : thing_first(object->below);
}

void thing_append_list(struct fb_buffer *out, struct fb_object *top)
{
    size_t count = 0;
    for (const struct fb_object *object = thing_first(top); object; object = thing_next(object)) {
        if (++count > LONGEST_LIST)
            continue;
        fb_buffer_puts(out, "\n  ");
        thing_append_label(out, object);
    }
    if (count > LONGEST_LIST)
        fb_buffer_printf(out, "\n  and %zu more", count - LONGEST_LIST);
}

/* -------------------------------------------------------------------------------------------------
 * Finding a thing by name. */

/* Crossfire's client shows the counts from two to twenty in words. */
static long read_count(const char *word, size_t length)
{
    static const char *const words[] = {"two",       "three",    "four",     "five",    "six",
                                        "seven",     "eight",    "nine",     "ten",     "eleven",
                                        "twelve",    "thirteen", "fourteen", "fifteen", "sixteen",
                                        "seventeen", "eighteen", "nineteen", "twenty"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strlen(words[i]) == length && memcmp(word, words[i], length) == 0)
            return (long)i + 2;
    return strspn(word, "0123456789") == length ? strtol(word, NULL, 10) : 0;
}

struct search search_begin(const char *name)
{
    struct search search = {0};
    name_append_folded(&search.wanted, name);
    const char *wanted = fb_buffer_text(&search.wanted), *space = strchr(wanted, ' ');
    if (space) {
        search.count = read_count(wanted, (size_t)(space - wanted));
        search.after_count = (size_t)(space + 1 - wanted);
    }
    return search;
}

void search_end(struct search *search)
{
    fb_buffer_free(&search->wanted);
    fb_buffer_free(&search->candidate);
}

/* What follows a name when it is shown: the title and the notes. Any of them may be NULL. */
struct endings {
    const char *texts[3];
};

/* An ending matches only if `wanted` has the whole name before it. */
static enum fit fit_name(struct search *search, const char *wanted, const char *name,
                         struct endings endings)
{
    struct fb_buffer *candidate = &search->candidate;
    fb_buffer_truncate(candidate, 0);
    name_append_folded(candidate, name);
    const char *found = strstr(fb_buffer_text(candidate), wanted);
    enum fit fit = !found                                ? FIT_NONE
                   : candidate->length == strlen(wanted) ? FIT_WHOLE
                                                         : FIT_NAME_PART;
    for (size_t i = 0; fit == FIT_NONE && i < COUNT_OF(endings.texts); i++) {
        if (!endings.texts[i])
            continue;
        name_append_folded(candidate, endings.texts[i]);
        if (strncmp(fb_buffer_text(candidate), wanted, strlen(wanted)) == 0)
            fit = candidate->length == strlen(wanted) ? FIT_WHOLE : FIT_NAME_PART;
    }
    return candidate->failed ? FIT_NONE : fit;
}

/* The match must begin at a word, or `ring` would find a sword of Suffering. */
static bool is_in_title(struct search *search, const char *wanted, const char *title)
{
    struct fb_buffer *candidate = &search->candidate;
    fb_buffer_truncate(candidate, 0);
    name_append_folded(candidate, title);
    const char *words = fb_buffer_text(candidate), *found = strstr(words, wanted);
    while (found && found > words && found[-1] != ' ')
        found = strstr(found + 1, wanted);
    return found && !candidate->failed;
}

static enum fit fit_object(struct search *search, const struct fb_object *object)
{
    const char *wanted = fb_buffer_text(&search->wanted);
    const char *plural = thing_plural(object), *title = fb_object_text(object, FB_KEY_TITLE);
    struct endings endings = {{title, thing_is_unpaid(object) ? UNPAID_NOTE : NULL,
                               thing_is_locked(object) ? LOCKED_NOTE : NULL}};
    if (!*wanted)
        return search->wanted.failed ? FIT_NONE : FIT_WHOLE;
    if (search->count == thing_count(object) &&
        fit_name(search, wanted + search->after_count, plural, endings) == FIT_WHOLE)
        return FIT_WHOLE;

    enum fit as_one = fit_name(search, wanted, fb_object_name(object), endings);
    enum fit as_many = fit_name(search, wanted, plural, endings), best = MAX(as_one, as_many);
    if (best != FIT_WHOLE && fit_name(search, wanted, fb_object_archetype_name(object),
                                      (struct endings){0}) == FIT_WHOLE)
        return FIT_ARCHETYPE;
    return best == FIT_NONE && title && is_in_title(search, wanted, title) ? FIT_PART : best;
}

enum fit search_fit(struct search *search, const struct fb_object *object)
{
    object = thing_head(object);
    if (object->kind != search->last_kind)
        search->last_fit = fit_object(search, object);
    search->last_kind = object->kind;
    return search->last_fit;
}

struct fb_object *search_list(struct fb_object *top, const char *name, enum fit least,
                              bool (*test)(const struct fb_object *))
{
    struct search search = search_begin(name);
    struct fb_object *best = NULL;
    enum fit best_fit = FIT_NONE;
    for (struct fb_object *object = thing_first(top); object && best_fit != FIT_WHOLE;
         object = thing_next(object)) {
        enum fit fit = test && !test(object) ? FIT_NONE : search_fit(&search, object);
        if (fit > best_fit) {
            best = object;
            best_fit = fit;
        }
    }
    search_end(&search);
    return best_fit >= least ? best : NULL;
}
