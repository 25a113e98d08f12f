// The chain in one sentence.
#pragma once

#include "collectors/probes/why/chain.h"

// `subject` names the target, in case the chain is empty.
void answer_append(Buffer *out, const char *subject, const Expenses *expenses,
                   const WaitChain *chain);
// "gzip (812)", or "thread 814 of java (812)".
void member_append(Buffer *out, const BranchMember *member);
