// Jobs that run one after another, as compilers do under make. Each outlasts a few samples, but the
// load is that of the process which starts them. A shell that runs one command and then another is
// no such process.
#pragma once

#include "diagnose/inquiry.h"

// The build tool or script of whose series of jobs this process is one. NULL for none.
const Reading *runner_of(const Inquiry *inquiry, const Reading *process);

// Whether its children may well be the orphans of others: it is init, and no container's script.
bool adopts_orphans(const Reading *process);

// Who started a young process, past those that only wrap it, as sh -c and gcc do. NULL for an old
// one.
const Reading *starter_of(const Reading *process);
