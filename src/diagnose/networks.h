// Network namespaces, as rules see them: usetop's own and the others alike.
#pragma once

#include "diagnose/finding.h"

// The namespace that a row of any table belongs to, as in NETNS_NUMBER; 0 for usetop's own.
uint64_t namespace_of(const Reading *row);

static inline bool share_namespace(const Reading *one, const Reading *other)
{
    return namespace_of(one) == namespace_of(other);
}

// The counters of each namespace in turn, which the fields of the tcp table read: usetop's own, and
// then those that moved. Start with a cursor of 0.
const Reading *next_network(const Sample *sample, size_t *cursor);
// Those of one namespace. NULL if the sample lacks them.
const Reading *network_counters(const Sample *sample, uint64_t namespace);
// Whether such a field is above 0 in any of them.
bool is_in_any_network(const Sample *sample, const Field *field);

// The link at the other end of a veth that joins two namespaces. NULL if none is in sight.
const Reading *other_end_of(const Reading *link);

// Says in its subject and sentence that a finished finding is about that namespace. It does nothing
// for usetop's own.
void finding_place(Finding *finding, const Sample *sample, uint64_t namespace);
// Reports one about a link, with the container that the link is in or leads to.
void finding_report_on_link(const Inquiry *inquiry, Finding *finding);
