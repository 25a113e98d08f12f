// How findings and their severities look.
#pragma once

#include "model/reading.h"
#include "tables/finding.h"
#include "ui/tui/terminal/canvas.h"

Style style_of_severity(Severity severity);
wchar_t symbol_of_severity(Severity severity);
Style style_of_finding(const Reading *finding);

// The sign of a finding's severity, and a space.
void put_severity(Area *line, const Reading *finding);
// Its sign and its summary, on the lines that it takes from `area`. Returns what is left of the
// last one.
Area put_finding(Area *area, const Reading *finding);
