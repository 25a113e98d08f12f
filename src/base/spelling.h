// How near a mistyped word is to a valid one.
#pragma once

#include "base/span.h"

// The edits (a letter more, less, changed, or two swapped) that turn `word` into `candidate`, or
// into its beginning at a small price for the rest.
size_t spelling_distance(Span word, Span candidate);
