// The question which signal to send to the targets. Nothing is sent before Enter.
#pragma once

#include "ui/tui/control/targets.h"

void signal_menu_open(Control *control, const Input *input);
