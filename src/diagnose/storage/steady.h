// What has changed since a disk was last at ease. Those who only do what they did then are not why
// it is saturated now.
#pragma once

#include "diagnose/culprits/tally.h"
#include "diagnose/finding.h"

// Takes them out of the suspects, if much of the load has come on top of theirs. `bytes` has what
// each process moves on that disk now, and may be the same tally.
// If nothing has come on top, and the disk does much less than it did then, it is the device that
// has changed. Then this says so in the summary, frees the suspects, and returns true.
bool spare_steady_users(const Inquiry *inquiry, Finding *finding, const Reading *disk,
                        Tally *suspects, const Tally *bytes);
