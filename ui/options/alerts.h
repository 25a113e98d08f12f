// Ignores and conditions, as the command line and the settings file give them.
#pragma once

#include "base/error.h"
#include "diagnose/alerting.h"

// Choices: the ids of findings.
const char *finding_id_choice(size_t index);

// "ID[:SUBJECT]", or several between commas.
bool parse_ignores(const char *text, Alerting *alerting, Error *error);
bool parse_warning(const char *text, Alerting *alerting, Error *error);
bool parse_critical(const char *text, Alerting *alerting, Error *error);
