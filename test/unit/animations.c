/* Reading animations: collected, in a tree, and within archetypes. */
#include <firebreak/animation.h>
#include <firebreak/object.h>

#include "test/unit/support.h"

static struct fb_folder *folder;
static struct fb_animations *set;
static struct fb_error error;
static struct fb_buffer warned;

static void teardown(void)
{
    fb_animations_free(set);
    fb_folder_close(folder);
    fb_buffer_free(&warned);
    set = NULL;
    folder = NULL;
}

static void note(void *context UNUSED, const struct fb_warning *warning)
{
    fb_buffer_printf(&warned, "%s:%u: %s\n", warning->file, warning->line, warning->message);
}

static bool read_from(const char *archetypes)
{
    teardown();
    folder = fb_folder_open_with_archetypes(".", archetypes, NULL, NULL, &error);
    EXPECT_MSG(folder, "%s", error.message);
    set = fb_animations_read(folder, &(struct fb_warning_sink){note, NULL}, &error);
    return set != NULL;
}

static const char *describe(const char *name)
{
    const struct fb_animation *animation = fb_animation_find(set, name);
    if (!animation)
        return "none";
    struct fb_buffer text = {0};
    fb_buffer_printf(&text, "%s:%u, %zu facings:", animation->origin.file, animation->origin.line,
                     animation->facings);
    for (size_t i = 0; i < animation->count; i++)
        fb_buffer_printf(&text, " %s", animation->frames[i]);
    return keep(&text);
}

START_TEST(the_collected_file_is_optional)
{
    write_file("w/archetypes", "Object a\nend\n");
    ck_assert(read_from("w"));
    ck_assert_ptr_null(fb_animation_next(set, NULL));

    write_file("w/animations", "arch map\nwidth 1\nheight 1\nend\n");
    ck_assert(read_from("w"));
    ck_assert_ptr_null(fb_animation_next(set, NULL));

    write_file("w/animations", "# Note\nanim big gate\r\nfacings 2\r\n g.111 \r\ng.112\r\nmina");
    ck_assert(read_from("w/archetypes"));
    ck_assert_str_eq(describe("big gate"), "w/animations:2, 2 facings: g.111 g.112");
    ck_assert_str_eq(describe("big"), "none");
}
END_TEST

START_TEST(in_a_tree_files_come_before_folders_and_the_last_wins)
{
    write_file("t/a.arc", "Object a\nend\n");
    write_file("t/z.face", "animation x\nz.111\nmina\nanimation y\nz.111\nmina\n");
    write_file("t/b/a.face", "face b.111\nmagicmap red\n\nanimation x\nb.111\nmina\nend\n");
    write_file("t/C/a.face", "animation x\nc.111\nmina\n");
    write_file("t/dev/a.face", "animation x\ndev.111\nmina\n");
    ck_assert(read_from("t"));
    ck_assert_str_eq(describe("x"), "t/b/a.face:4, 1 facings: b.111");
    ck_assert_str_eq(describe("y"), "t/z.face:4, 1 facings: z.111");
    const struct fb_animation *second = fb_animation_next(set, fb_animation_next(set, NULL));
    ck_assert(second && !fb_animation_next(set, second));
}
END_TEST

START_TEST(a_block_in_an_archetype_takes_its_name)
{
    write_file("t/a.arc", "Object sign\nmsg\nanim\nendmsg\nend\n"
                          "Object gate\nhp 3\nanim\ng.111\ng.112\nmina\nname bars\nend\n");
    ck_assert(read_from("t"));
    ck_assert_str_eq(describe("sign"), "none");
    ck_assert_str_eq(describe("gate"), "t/a.arc:8, 1 facings: g.111 g.112");
    struct fb_object gate = {.kind = fb_archetype_find(fb_folder_archetypes(folder), "gate")->kind};
    ck_assert_str_eq(fb_object_text(&gate, FB_KEY_ANIMATION), "gate");
    ck_assert_str_eq(fb_object_name(&gate), "bars");
}
END_TEST

START_TEST(faults_name_their_line)
{
    static const char *const errors[][2] = {
        {"\nanimation a\na.111\n", "2: the animation `a` is never closed by `mina`"},
        {"anim a\na.111\nanim b\nb.111\nmina\n", "1: the animation `a` is never closed by `mina`"},
        {"face a.111\nface a.112\nend\n", "1: `face` is never closed by `end`"},
        {"anim a\na.111\nmina\nmina\n",
         "4: `mina` is outside any block; expected `animation NAME` or `face NAME`"},
    };
    write_file("t/a.arc", "Object a\nend\n");
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        write_file("t/a.face", errors[i][0]);
        ck_assert(!read_from("t"));
        ck_assert_str_eq(error.message, format("t/a.face:%s", errors[i][1]));
    }

    write_file("t/a.face", "anim a\nmina\nanim b\nfacings 0\nb.111\nmina\n");
    ck_assert(read_from("t"));
    ck_assert_str_eq(fb_buffer_text(&warned),
                     "t/a.face:1: the animation `a` has no frames, and is left out\n"
                     "t/a.face:4: `facings 0` is not from 1 to 8; it counts as 1\n");
    ck_assert_str_eq(describe("a"), "none");
}
END_TEST

START_TEST(a_tree_is_read_whole_or_leaves_nothing)
{
    write_file("t/a.arc", "Object a\nanim\na.111\nmina\nend\n");
    write_file("t/b/b.arc", "Object b\nend\n");
    write_file("t/b/b.face", "animation b\nb.111\nmina\nanimation b\nb.112\nmina\n");
    long step = 0;
    for (bool struck = true; struck; step++) {
        long before = live_mallocs();
        faults_start(FAULT_MALLOC, step, ONCE);
        folder = fb_folder_open_with_archetypes(".", "t", NULL, NULL, &error);
        set = folder ? fb_animations_read(folder, NULL, &error) : NULL;
        struck = faults_stop();
        EXPECT_MSG(set ? !struck : error.status == FB_NO_MEMORY, "step %ld: %s", step,
                   error.message);
        teardown();
        EXPECT_MSG(live_mallocs() == before, "step %ld leaks", step);
    }
    ck_assert_int_gt(step, 10);
}
END_TEST

Suite *animations_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("animations", NULL, teardown, &tests);
    tcase_add_test(tests, the_collected_file_is_optional);
    tcase_add_test(tests, in_a_tree_files_come_before_folders_and_the_last_wins);
    tcase_add_test(tests, a_block_in_an_archetype_takes_its_name);
    tcase_add_test(tests, faults_name_their_line);
    tcase_add_test(tests, a_tree_is_read_whole_or_leaves_nothing);
    return suite;
}
