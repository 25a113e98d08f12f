// The collector table: what each collector costs, what it cannot see, and what would help.
#pragma once

#include "ui/tui/dashboard.h"

void collectors_open(Dashboard *dashboard);
