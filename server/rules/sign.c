#include "server/rules/sign.h"

#include "server/player/bodies.h"
#include "server/rules/mechanism.h"
#include "server/rules/speech.h"
#include "server/view/things.h"

void show_message(struct player *player, const struct fb_object *object)
{
    const char *words = fb_object_text(object, FB_KEY_MSG);
    if (speech_is_scripted(object))
        player_say(player, TONE_NOTICE, "You may get an answer if you `say hello`.");
    else if (words)
        player_say(player, TONE_READING, "%s", words);
}

static bool read_writing(struct player *player, struct fb_object *head)
{
    if (fb_object_text(head, FB_KEY_MSG))
        show_message(player, head);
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

/* `food` limits the showings, and `last_eat` counts them. Returns whether this one may be made. */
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

static void speak(const struct signal *signal)
{
    if (!speech_is_scripted(signal->head) && count_showing(signal->game, signal->head))
        announce_on_map(signal->game, signal->head, fb_object_text(signal->head, FB_KEY_MSG));
}

static bool heeds(const struct signal *signal)
{
    return !speech_is_scripted(signal->head) && has_words_left(signal->head);
}

const struct behaviour sign_behaviour = {
    .apply = read_sign,
    .step_on = read_in_passing,
    .explains_itself = true,
    .signal = speak,
    .heeds = heeds,
    .only_speaks = true,
};

const struct behaviour book_behaviour = {
    .apply = read_writing,
};
