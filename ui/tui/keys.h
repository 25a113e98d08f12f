// The groups of actions, for those who list them.
#pragma once

#include "ui/tui/view/action.h"

// Those that work on every screen, in the order of the help: from 0, and then NULL.
const ActionGroup *common_actions_at(size_t index);
// For the manual: likewise the common groups, the live feed's and the screens' own.
const ActionGroup *action_group_at(size_t index);
