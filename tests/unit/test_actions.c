#include "ui/tui/feeds/live.h"
#include "ui/tui/keys.h"

// After the others, since cmocka makes `fail` a macro.
#include "tests/unit/support/expect.h"

#include <stdio.h>

// The feed is offered a key before the common groups, which are asked in order.
static const Action *action_that_gets(const char *key)
{
    const Action *action = action_for_key(&live_actions, key);
    for (size_t index = 0; action == NULL && common_actions_at(index) != NULL; index++) {
        action = action_for_key(common_actions_at(index), key);
    }
    return action;
}

TEST(no_action_hides_another)
{
    for (size_t group = 0; common_actions_at(group) != NULL; group++) {
        for (size_t index = 0; index < common_actions_at(group)->count; index++) {
            const Action *action = &common_actions_at(group)->actions[index];
            Span keys = span_of(action->keys);
            for (Span key; span_take_word(&keys, &key);) {
                char name[32];
                snprintf(name, sizeof name, "%.*s", (int)key.length, key.bytes);
                const Action *taker = action_that_gets(span_equals(key, "1-9") ? "1" : name);
                assert_string_equal(taker->name, action->name);
            }
        }
    }
}

TEST(the_keys_of_top_and_htop_keep_their_meaning)
{
    static const char *const habits[][2] = {
        {"q", "quit"},         {"k", "signal"},
        {"r", "renice"},       {"H", "threads"},
        {"P", "sort-cpu"},     {"M", "sort-memory"},
        {"T", "sort-time"},    {"u", "user"},
        {"t", "tree"},         {"/", "search"},
        {"\\", "filter"},      {"Space", "tag"},
        {"F1", "help"},        {"F2", "columns"},
        {"F3", "search-next"}, {"F4", "filter"},
        {"F5", "tree"},        {"F6", "sort"},
        {"F7", "nice-down"},   {"F8", "nice-up"},
        {"F9", "signal"},      {"F10", "quit"},
        {"Up", "up"},          {"Down", "down"},
        {"PageUp", "page-up"}, {"PageDown", "page-down"},
        {"Home", "first"},     {"End", "last"},
    };
    for (size_t index = 0; index < LENGTH_OF(habits); index++) {
        const Action *action = action_that_gets(habits[index][0]);
        assert_non_null(action);
        assert_string_equal(action->name, habits[index][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_action_hides_another),
        cmocka_unit_test(the_keys_of_top_and_htop_keep_their_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
