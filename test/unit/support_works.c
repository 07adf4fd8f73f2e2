#include "test/unit/support_works.h"

#include <firebreak/animation.h>

#define WIRED "connected 1\nno_pick 1\n"
#define LISTENS WIRED "activate_on_push 1\nactivate_on_release 1\n"
#define FEELS "move_on walk\nmove_off walk\n"
#define SHUT "animation slide\nface slide.5\nwc 5\nmove_block all\n"

static const char archetypes[] =
    "Object lever\ntype 93\nanimation lever\nface lever.0\n" LISTENS "end\n"
    "Object grate\ntype 91\nblocksview 1\ndam 1\n" SHUT LISTENS "end\n"
    "Object spikes\ntype 91\nanimation slide\nmaxsp 1\nac 1\ndam 1\n" LISTENS "end\n"
    "Object pistons\ntype 91\nspeed -1\n" SHUT LISTENS "end\n"
    "Object wide_gate\ntype 91\n" SHUT LISTENS "end\n"
    "More\nObject wide_gate_south\ny 1\ntype 91\n" SHUT "end\n"
    "Object timed_gate\ntype 26\nspeed 0.5\nvalue 1\nhp 10\nmaxhp 10\n" SHUT LISTENS "end\n"
    "Object button\ntype 92\nweight 1\n" FEELS LISTENS "end\n"
    "Object pedestal\ntype 17\nslaying player\n" FEELS LISTENS "end\n"
    "Object trigger\ntype 27\nexp 30\n" WIRED "end\n"
    "Object trigger_button\ntype 30\nexp 30\nweight 1\n" FEELS WIRED "end\n"
    "Object checker\ntype 64\nlast_sp 1\ninvisible 1\n" FEELS WIRED "end\n"
    "Object pit\ntype 94\nanimation slide\nwc 5\n" LISTENS "end\n"
    "Object hole\ntype 94\nmove_on walk\nno_pick 1\nend\n"
    "Object trapdoor\ntype 95\nweight 100000\nmove_on walk\nno_pick 1\nend\n"
    "Object altar\ntype 18\nslaying gold\nfood 3\nmove_on walk\n" LISTENS "end\n"
    "Object toll\ntype 31\nslaying gold\nfood 3\nexp 30\nmove_on walk\n" WIRED "end\n"
    "Object ear\ntype 29\ninvisible 1\n" WIRED "end\n"
    "Object mouth\ntype 98\ninvisible 1\n" LISTENS "end\n"
    "Object mover\ntype 40\nspeed -0.2\nsp 3\nmove_on walk\nno_pick 1\nend\n"
    "Object detector\ntype 51\nspeed 0.5\nsp 1\n" WIRED "end\n"
    "Object creator\ntype 42\nhp 1\nother_arch apple\n" LISTENS "end\n"
    "Object marker\ntype 55\nspeed 0.5\nslaying brave\nno_pick 1\nend\n"
    "Object sender\ntype 41\n" LISTENS "end\n"
    "Object duplicator\ntype 83\n" LISTENS "end\n"
    "Object boulder\ncan_roll 1\nweight 500000\nmove_type walk\nmove_block all\nno_pick 1\nend\n"
    "Object weak_wall\ntear_down 1\nalive 1\nhp 30\nmaxhp 30\nblocksview 1\n" SHUT "end\n"
    "Object gold\ntype 36\nweight 10\nvalue 10\nnrof 1\nend\n";

static struct fb_animations *animations;

void works_setup(void)
{
    game_setup_with(archetypes);
    write_file("world/animations",
               "anim slide\nslide.0\nslide.1\nslide.2\nslide.3\nslide.4\nslide.5\nmina\n"
               "anim lever\nlever.0\nlever.1\nmina\n"
               "anim earth\nearth.0\nearth.1\nblank.111\nmina\n");
    struct fb_error error;
    game->animations = animations = fb_animations_read(rig.folder, NULL, &error);
    EXPECT_MSG(animations, "%s", error.message);
    game->gates_need_signals = true;
}

void works_teardown(void)
{
    game_teardown();
    fb_animations_free(animations);
}

struct client *enter_works_with(const char *const objects[])
{
    struct fb_buffer all = {0};
    while (*objects)
        fb_buffer_puts(&all, *objects++);
    write_map("/away", 1, 1, "", "");
    struct client *client = enter_yard(keep(&all));
    client->player->is_operator = true;
    return client;
}

static struct fb_map *yard(void)
{
    struct fb_map *map = fb_site_map(site("/yard"));
    EXPECT(map);
    return map;
}

struct fb_object *thing_at(int x, int y, const char *archetype)
{
    struct fb_object *object = fb_map_top(yard(), x, y);
    while (object && strcmp(fb_object_archetype_name(object), archetype) != 0)
        object = object->below;
    EXPECT_MSG(object, "there is no %s at %d,%d", archetype, x, y);
    return object;
}

const char *things_at(int x, int y)
{
    const char *all = names_at(yard(), x, y);
    return all + MIN(strlen(all), strlen("grass, "));
}

bool is_passable(int x, int y)
{
    return !fb_map_obstacle(yard(), x, y, FB_MOVE_WALK);
}

void swap_yard(struct client *client)
{
    struct fb_place place = client->player->character->place;
    type(client, "goto /away");
    swap_out("/yard");
    EXPECT(state_of("/yard") == FB_SITE_ABSENT);
    type(client, format("goto /yard %d %d", place.x, place.y));
}

int64_t stored_squares(void)
{
    run(10 * SECOND);
    return query("SELECT count(*) FROM squares");
}
