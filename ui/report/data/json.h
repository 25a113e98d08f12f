// Pieces of JSON, for a command that prints something other than a sample.
#pragma once

#include "base/buffer.h"
#include "model/reading.h"

// NULL is null. Invalid bytes become U+FFFD, and controls are escaped.
void json_append_string(Buffer *out, const char *text);
void json_append_number(Buffer *out, Unit unit, double number);
void json_append_value(Buffer *out, const Reading *reading, const Field *field);
