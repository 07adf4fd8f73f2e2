/* The typed array of common/base/array.h. */
#include "test/unit/support.h"

#include "common/base/array.h"

struct point {
    int x, y;
};

START_TEST(items_keep_their_order_as_the_array_grows)
{
    ARRAY(struct point) points = {0};
    for (int i = 0; i < 1000; i++)
        EXPECT(array_push(&points, (struct point){i, -i}));
    ck_assert_uint_eq(points.count, 1000);
    for (int i = 0; i < 1000; i++)
        EXPECT(points.items[i].x == i && points.items[i].y == -i);

    array_free(&points);
    EXPECT(!points.items && points.count == 0 && points.capacity == 0);
}
END_TEST

START_TEST(reserved_room_needs_no_more_memory)
{
    ARRAY(int) numbers = {0};
    EXPECT(array_push(&numbers, -1) && array_make_room(&numbers, 100));
    faults_start(FAULT_MALLOC, 0, FROM_THEN_ON);
    for (int i = 0; i < 100; i++)
        EXPECT(array_push(&numbers, i));
    EXPECT(!faults_stop());
    array_free(&numbers);
}
END_TEST

START_TEST(a_failure_keeps_the_items_and_lasts_until_a_truncation)
{
    ARRAY(size_t) numbers = {0};
    do
        EXPECT(array_push(&numbers, 7));
    while (numbers.count < numbers.capacity);
    size_t full = numbers.count;

    faults_start(FAULT_MALLOC, 0, ONCE);
    EXPECT(!array_push(&numbers, 8));
    EXPECT(faults_stop());
    EXPECT(!array_push(&numbers, 8) && numbers.failed);
    EXPECT(numbers.count == full && numbers.items[full - 1] == 7);

    array_truncate(&numbers, 1);
    EXPECT(array_push(&numbers, 9) && !numbers.failed);
    EXPECT(numbers.count == 2 && numbers.items[0] == 7 && numbers.items[1] == 9);
    array_free(&numbers);
}
END_TEST

START_TEST(a_count_that_overflows_is_refused)
{
    ARRAY(int) numbers = {0};
    EXPECT(array_push(&numbers, 1));
    EXPECT(!array_make_room(&numbers, SIZE_MAX) && numbers.failed && numbers.items[0] == 1);
    array_free(&numbers);
}
END_TEST

static int by_value(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

START_TEST(sorting_orders_the_items_and_accepts_none)
{
    ARRAY(int) numbers = {0};
    array_sort(&numbers, by_value);
    for (int i = 0; i < 10; i++)
        EXPECT(array_push(&numbers, i * 7 % 10));
    array_sort(&numbers, by_value);
    for (int i = 0; i < 10; i++)
        EXPECT(numbers.items[i] == i);
    array_free(&numbers);
}
END_TEST

Suite *arrays_suite(void)
{
    TCase *tests;
    Suite *suite = new_suite("arrays", NULL, NULL, &tests);
    tcase_add_test(tests, items_keep_their_order_as_the_array_grows);
    tcase_add_test(tests, reserved_room_needs_no_more_memory);
    tcase_add_test(tests, a_failure_keeps_the_items_and_lasts_until_a_truncation);
    tcase_add_test(tests, a_count_that_overflows_is_refused);
    tcase_add_test(tests, sorting_orders_the_items_and_accepts_none);
    return suite;
}
