#include "base/key_map.h"
#include "base/key_map_sweep.h"
#include "tests/unit/support/expect.h"

TEST(keys_sort_by_major_and_then_minor)
{
    assert_true(key_compare((Key){1, 9}, (Key){2, 0}) < 0);
    assert_true(key_compare((Key){2, UINT64_MAX}, (Key){2, 0}) > 0);
    assert_int_equal(key_compare((Key){2, 3}, (Key){2, 3}), 0);
}

TEST(an_empty_map_has_nothing)
{
    KeyMap map = {};
    size_t cursor = 0;
    assert_null(key_map_get(&map, (Key){}));
    assert_null(key_map_remove(&map, (Key){}));
    assert_null(key_map_next(&map, &cursor));
}

static void count_up(void *value)
{
    ++*(int *)value;
}

TEST(it_behaves_like_a_plain_array)
{
    enum { KEYS = 300 };
    int times_freed[KEYS] = {};
    int *plain[KEYS] = {};
    KeyMap map = {};
    uint64_t seed = 1;
    for (int step = 0; step < 50000; step++) {
        const uint64_t index = roll(&seed, KEYS);
        const Key key = {index / 3 << 32, index % 3};
        assert_ptr_equal(key_map_get(&map, key), plain[index]);
        if (roll(&seed, 5) < 3) {
            plain[index] = &times_freed[index];
            key_map_put(&map, key, plain[index]);
        } else {
            assert_ptr_equal(key_map_remove(&map, key), plain[index]);
            plain[index] = NULL;
        }
    }
    size_t count = map.count;
    key_map_free(&map, count_up);
    for (size_t index = 0; index < KEYS; index++) {
        assert_int_equal(times_freed[index], plain[index] != NULL);
        count -= plain[index] != NULL;
    }
    assert_int_equal(count, 0);
}

// Among maps of every small size, some have a run that wraps around the end.
TEST(a_sweep_meets_each_value_once_and_removes_only_what_it_is_told_to)
{
    enum { MOST_KEYS = 200 };
    uint64_t seed = 1;
    for (size_t count = 0; count <= MOST_KEYS; count++) {
        int times_met[MOST_KEYS] = {};
        bool is_removed[MOST_KEYS] = {};
        KeyMap map = {};
        for (size_t index = 0; index < count; index++) {
            key_map_put(&map, (Key){index, count}, &times_met[index]);
        }
        KeyMapSweep sweep = {&map};
        for (int *value; (value = key_map_sweep_next(&sweep)) != NULL;) {
            ++*value;
            if (roll(&seed, 10) < count % 11) {
                is_removed[value - times_met] = true;
                assert_ptr_equal(key_map_sweep_remove(&sweep), value);
            }
        }
        for (size_t index = 0; index < count; index++) {
            assert_int_equal(times_met[index], 1);
            assert_ptr_equal(key_map_get(&map, (Key){index, count}),
                             is_removed[index] ? NULL : &times_met[index]);
        }
        assert_true(map.capacity <= 8 * map.count);
        key_map_free(&map, NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_sort_by_major_and_then_minor),
        cmocka_unit_test(an_empty_map_has_nothing),
        cmocka_unit_test(it_behaves_like_a_plain_array),
        cmocka_unit_test(a_sweep_meets_each_value_once_and_removes_only_what_it_is_told_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
