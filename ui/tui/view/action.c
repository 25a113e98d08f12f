#include "ui/tui/view/action.h"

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

const Action *action_named(const ActionGroup *group, const char *name)
{
    for (size_t index = 0; group != NULL && index < group->count; index++) {
        if (strcmp(group->actions[index].name, name) == 0) {
            return &group->actions[index];
        }
    }
    return NULL;
}
