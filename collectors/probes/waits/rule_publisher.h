// Gives a program that includes stacks.bpf.h its unwinding rules. Only with libbpf.
#pragma once

#include "collectors/probes/waits/layout.h"

enum { REMEMBERED_UNWIND_RULES = 4093 }; // a prime, which spreads aligned addresses

typedef struct PublishedRule {
    UnwindRuleKey key;
    UnwindRule unwind_rule;
} PublishedRule;

// It starts zeroed, but for its map.
typedef struct RulePublisher {
    const struct bpf_map *rules;
    PublishedRule published[REMEMBERED_UNWIND_RULES];
} RulePublisher;

// For Sites.publish_rule, with the publisher as its context.
void rule_publisher_put(void *context, const UnwindRuleKey *key, const UnwindRule *unwind_rule);
// Call it now and then, since the kernel forgets some rules in time.
void rule_publisher_forget(RulePublisher *publisher);
