// From the settings to the dashboard, and back.
#pragma once

#include "ui/settings/settings.h"
#include "ui/tui/view/action.h"

// Fills in what the command line left open.
void options_take_settings(Options *options, const Settings *settings);
void screens_take_settings(ViewStack *views, const Settings *settings);

// Writes the file, and says how it went.
void preferences_save(const Input *input, double interval_seconds);
