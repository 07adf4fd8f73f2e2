#include "server/rules/sign.h"

#include "server/view/things.h"

void show_message(struct player *player, const struct fb_object *object)
{
    /* Crossfire's dialogue scripts begin with an at sign. */
    const char *words = fb_object_text(object, FB_KEY_MSG);
    if (words && words[0] != '@')
        player_say(player, TONE_READING, "%s", words);
}

static bool read_writing(struct player *player, struct fb_object *head)
{
    const char *text = fb_object_text(head, FB_KEY_MSG);
    player_say(player, TONE_READING, "%s", text ? text : "Nothing is written on it.");
    return true;
}

static void read_in_passing(struct player *player, const struct fb_object *part)
{
    const struct fb_object *head = thing_head(part);
    const char *text = fb_object_text(head, FB_KEY_MSG);
    if (text && (thing_fires_underfoot(part) || thing_is_shown(head)))
        player_say(player, TONE_READING, "%s", text);
}

const struct behaviour sign_behaviour = {
    .apply = read_writing,
    .arrive = read_in_passing,
    .explains_itself = true,
};

const struct behaviour book_behaviour = {
    .apply = read_writing,
};
