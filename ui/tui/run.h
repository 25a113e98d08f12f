// The way into the dashboard.
#pragma once

#include "ui/options/option.h"

extern const OptionGroup dashboard_options;

// Shows the running machine, the sysroots or a recording, until the user quits.
bool dashboard_run(const Options *given, Error *error);
