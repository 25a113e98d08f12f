// From the settings to the dashboard, and back.
#pragma once

#include "ui/settings/settings.h"
#include "ui/tui/dashboard.h"

// Fills in what the command line left open.
void options_take_settings(Options *options, const Settings *settings);
void dashboard_take_settings(Dashboard *dashboard, const Settings *settings);

// The action that writes the file.
void save_settings(Dashboard *dashboard, const Action *action);
