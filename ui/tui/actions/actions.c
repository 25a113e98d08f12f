#include "ui/tui/actions/actions.h"

#include "ui/tui/feeds/live.h"
#include "ui/tui/screens/registry.h"

extern const ActionGroup general_actions;
extern const ActionGroup movement_actions;
extern const ActionGroup searching_actions;
extern const ActionGroup arranging_actions;
extern const ActionGroup sort_actions;
extern const ActionGroup row_actions;
extern const ActionGroup control_actions;
extern const ActionGroup probe_actions;
extern const ActionGroup mouse_actions;

// What a newcomer looks for comes first, so that it is on the first page of the help.
const ActionGroup *const common_actions[] = {
    &searching_actions, &arranging_actions, &sort_actions,     &control_actions, &general_actions,
    &row_actions,       &probe_actions,     &movement_actions, &mouse_actions,
};
const size_t common_actions_count = LENGTH_OF(common_actions);

static bool key_matches(Span key, const char *name)
{
    const bool is_range = key.length == 3 && key.bytes[1] == '-';
    if (is_range) {
        return name[0] >= key.bytes[0] && name[0] <= key.bytes[2] && name[1] == '\0';
    }
    return span_equals(key, name);
}

const Action *action_for_key(const ActionGroup *group, const char *key_name)
{
    for (size_t index = 0; group != NULL && index < group->count; index++) {
        Span keys = span_of(group->actions[index].keys);
        for (Span key; span_take_word(&keys, &key);) {
            if (key_matches(key, key_name)) {
                return &group->actions[index];
            }
        }
    }
    return NULL;
}

const ActionGroup *action_group_at(size_t index)
{
    if (index <= common_actions_count) {
        return index < common_actions_count ? common_actions[index] : &live_actions;
    }
    size_t place = common_actions_count;
    for (size_t kind = 0; kind < all_pane_kinds_count; kind++) {
        if (all_pane_kinds[kind]->actions != NULL && ++place == index) {
            return all_pane_kinds[kind]->actions;
        }
    }
    return NULL;
}
