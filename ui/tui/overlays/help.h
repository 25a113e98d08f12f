// The list of the keys that work right now.
#pragma once

#include "ui/tui/dashboard.h"

void help_open(Dashboard *dashboard);
