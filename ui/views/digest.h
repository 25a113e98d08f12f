// What a page or a comparison says of any period: which machine, when, and what was found.
#pragma once

#include "base/buffer.h"
#include "diagnose/episodes.h"
#include "history/times.h"

typedef struct Digest {
    TimeRange period;
    double seconds; // that the samples cover, which is less than the period where it has gaps
    uint64_t samples;
    Episodes episodes;
    Sample *findings; // once they are ranked
    // The machine as it last was; NULL or NAN for unknown.
    char *hostname;
    char *kernel;
    double cpus;
    double memory_bytes;
} Digest;

Digest digest_new(void);
void digest_free(Digest *digest);
void digest_add(Digest *digest, const Sample *sample);
// Ranks the episodes. Add nothing after this.
void digest_finish(Digest *digest);
const Readings *digest_findings(const Digest *digest);
TimeRange finding_times(const Reading *finding);

// "Linux 6.1.0, 8 CPUs, 32 GiB", as far as it is known. Not yet safe for a terminal.
void digest_append_machine(Buffer *out, const Digest *digest);
// "3,600 samples cover 1 h 0 min"
void digest_append_coverage(Buffer *out, const Digest *digest);
// "measured" or "inferred". NULL where nobody is blamed, or the sentence already hedges.
const char *basis_to_tell(const Reading *finding);
// "seen for 4 min 10 s, 2027-01-01 03:12:05 to 03:16:15"
void append_finding_times(Buffer *out, const Reading *finding);
