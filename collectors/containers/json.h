// Picks single values out of JSON text, and builds no tree. A value is the span of its text, and
// is empty where it is absent or damaged.
#pragma once

#include "base/span.h"

// `object` may be cut off or damaged after that member.
Span json_member(Span object, const char *key);
// Takes the next item. `rest` is the whole array at first.
bool json_take_item(Span *rest, Span *item);
// Copies a string without its quotes and escapes. False, and empty, where it is not a string, is
// empty or does not fit.
bool json_copy_string(Span value, char *text, size_t capacity);
