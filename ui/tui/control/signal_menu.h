// The question which signal to send to the targets. Nothing is sent before Enter.
#pragma once

#include "ui/tui/dashboard.h"

void signal_menu_open(Dashboard *dashboard);
