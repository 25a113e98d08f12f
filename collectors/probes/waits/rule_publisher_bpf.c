#include "collectors/probes/waits/rule_publisher.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>

// Stacks share most of their frames, and a system call for each would cost more than unwinding.
void rule_publisher_put(void *context, const UnwindRuleKey *key, const UnwindRule *unwind_rule)
{
    RulePublisher *publisher = context;
    const PublishedRule next = {*key, *unwind_rule};
    PublishedRule *last = &publisher->published[(key->space + key->pc) % REMEMBERED_UNWIND_RULES];
    if (memcmp(last, &next, sizeof next) != 0) {
        *last = next;
        bpf_map_update_elem(bpf_map__fd(publisher->rules), key, unwind_rule, BPF_ANY);
    }
}

void rule_publisher_forget(RulePublisher *publisher)
{
    memset(publisher->published, 0, sizeof publisher->published);
}
