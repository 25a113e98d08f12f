// The lines above every screen.
#pragma once

#include "tables/finding.h"
#include "ui/tui/feeds/feed.h"

// The machine, its load, and the time of the sample.
void draw_header(Area line, Feed *feed);
// The top finding, or else why there is none.
void draw_verdict(Area area, const Sample *sample);
// A row of the finding table: its sign and its summary, on the lines that it takes from `area`.
void put_finding(Area *area, const Reading *finding);
// The sign of a finding's severity, and a space.
void put_severity(Area *line, const Reading *finding);
Style style_of_finding(const Reading *finding);
Style style_of_severity(Severity severity);
wchar_t symbol_of_severity(Severity severity);
