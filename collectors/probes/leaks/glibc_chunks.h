// Looks whether kept blocks are still in use, by the words that glibc puts before and after each.
// That finds what is freed in batches between two watches. It never takes a block in use for free.
#pragma once

#include "collectors/probes/leaks/accounts.h"

// Some of the process's kept blocks; the next call goes on where this one ends.
void glibc_chunks_check(Accounts *accounts, pid_t pid, uint64_t space);
