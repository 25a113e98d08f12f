#include "ui/tui/actions.h"

#include "ui/tui/feeds/live.h"

extern const ActionGroup general_actions;
extern const ActionGroup movement_actions;
extern const ActionGroup sort_actions;
extern const ActionGroup row_actions;
extern const ActionGroup probe_actions;

const ActionGroup *const common_actions[] = {
    &general_actions, &movement_actions, &sort_actions, &row_actions, &probe_actions,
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

static void list_group(Buffer *out, const ActionGroup *group)
{
    for (size_t index = 0; index < group->count; index++) {
        const Action *action = &group->actions[index];
        buffer_printf(out, "%s\t%s\t%s\n", action->name, action->keys, action->help);
    }
}

void actions_list(Buffer *out)
{
    for (size_t index = 0; index < common_actions_count; index++) {
        list_group(out, common_actions[index]);
    }
    list_group(out, &live_actions);
}
