// Which row of the collector table speaks for which tables.
#pragma once

#include "model/sample.h"

// Whether that collector fills any of them.
bool status_is_about(const Reading *status, TableSet tables);
// The status of a collector that fills the table and has a reason to give, or NULL.
const Reading *troubled_status_of(const Sample *sample, const TableType *table);
// "REASON (ADVICE)". The caller frees it.
char *status_in_words(const Reading *status);
