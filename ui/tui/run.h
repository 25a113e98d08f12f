// The way into the dashboard.
#pragma once

#include "ui/options/option.h"
#include "ui/tui/feed.h"

extern const OptionGroup dashboard_options;

// Shows the running machine, the sysroots or a recording, until the user quits.
bool dashboard_run(const Options *options, Error *error);
// The same for any feed, which it takes over.
bool dashboard_run_feed(const Options *options, Feed *feed, Error *error);
