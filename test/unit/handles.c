/* The table of handles, on its own. lifetimes.c has handles to objects. */
#include <firebreak/handle.h>

#include "test/unit/support.h"

static struct fb_handles *handles;
static int targets[1000];

static void setup(void)
{
    handles = fb_handles_create();
    ck_assert_ptr_nonnull(handles);
}

static void teardown(void)
{
    fb_handles_destroy(handles);
}

static struct fb_handle make(size_t target, struct fb_handle_scope *scope)
{
    return fb_handle_make(handles, &targets[target], scope);
}

static void *resolve(struct fb_handle handle)
{
    return fb_handle_resolve(handles, handle);
}

START_TEST(zeroes_and_strangers_name_nothing)
{
    ck_assert_ptr_null(resolve((struct fb_handle){0}));
    make(0, NULL);
    ck_assert_ptr_null(resolve((struct fb_handle){0}));
    ck_assert_ptr_null(resolve((struct fb_handle){UINT32_MAX, 1}));
}
END_TEST

START_TEST(a_target_has_one_handle)
{
    struct fb_handle first = make(0, NULL), again = make(0, NULL);
    ck_assert_mem_eq(&first, &again, sizeof first);
    ck_assert_ptr_eq(resolve(first), &targets[0]);
}
END_TEST

START_TEST(a_reused_slot_does_not_revive_old_handles)
{
    struct fb_handle old = make(0, NULL);
    fb_handle_revoke(handles, &targets[0]);
    ck_assert_ptr_null(resolve(old));

    /* The same address too, as when an allocator hands the memory out again. */
    struct fb_handle fresh = make(0, NULL);
    ck_assert_uint_eq(fresh.slot, old.slot);
    ck_assert_uint_gt(fresh.generation, old.generation);
    ck_assert_ptr_eq(resolve(fresh), &targets[0]);
    ck_assert_ptr_null(resolve(old));
}
END_TEST

START_TEST(a_scope_is_revoked_together)
{
    struct fb_handle_scope scopes[2] = {0};
    struct fb_handle made[COUNT_OF(targets)];
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        made[i] = make(i, &scopes[i % 2]);
    fb_handle_revoke_scope(handles, &scopes[0]);
    ck_assert_ptr_null(scopes[0].members);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        EXPECT(resolve(made[i]) == (i % 2 ? &targets[i] : NULL));
}
END_TEST

START_TEST(a_handle_follows_its_target_between_scopes)
{
    struct fb_handle_scope here = {0}, there = {0};
    struct fb_handle moved = make(0, &here), loose = make(1, &here);
    fb_handle_move(handles, &targets[0], &there);
    fb_handle_move(handles, &targets[1], NULL);
    fb_handle_revoke_scope(handles, &here);
    ck_assert_ptr_eq(resolve(moved), &targets[0]);
    fb_handle_revoke_scope(handles, &there);
    ck_assert_ptr_null(resolve(moved));
    ck_assert_ptr_eq(resolve(loose), &targets[1]);
}
END_TEST

START_TEST(a_target_without_a_handle_is_left_alone)
{
    struct fb_handle_scope scope = {0};
    struct fb_handle other = make(0, NULL);
    fb_handle_move(handles, &targets[1], &scope);
    fb_handle_revoke(handles, &targets[1]);
    ck_assert_ptr_null(scope.members);
    ck_assert_ptr_eq(resolve(other), &targets[0]);
}
END_TEST

START_TEST(churn_does_not_grow_the_table)
{
    enum { LIVE = 100 };
    struct fb_handle current[LIVE] = {0};
    for (int step = 0; step < 20000; step++) {
        size_t i = (size_t)random_below(LIVE);
        struct fb_handle old = current[i];
        fb_handle_revoke(handles, &targets[i]);
        current[i] = make(i, NULL);
        EXPECT(current[i].slot < LIVE && resolve(current[i]) == &targets[i] && !resolve(old));
    }
}
END_TEST

Suite *handles_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("handles", setup, teardown, &tests);
    tcase_add_test(tests, zeroes_and_strangers_name_nothing);
    tcase_add_test(tests, a_target_has_one_handle);
    tcase_add_test(tests, a_reused_slot_does_not_revive_old_handles);
    tcase_add_test(tests, a_scope_is_revoked_together);
    tcase_add_test(tests, a_handle_follows_its_target_between_scopes);
    tcase_add_test(tests, a_target_without_a_handle_is_left_alone);
    tcase_add_test(tests, churn_does_not_grow_the_table);
    return suite;
}
