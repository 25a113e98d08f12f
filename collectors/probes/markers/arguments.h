// A marker's arguments, such as "8@%rdi -4@12(%rsp)": for each, its size and where it is.
#pragma once

#include "base/buffer.h"
#include "collectors/probes/markers/operand_layout.h"

bool argument_take(Span *rest, Span *argument);
// The argument with this number, from 1.
bool argument_numbered(const char *arguments, size_t number, Span *argument);

// "int32", "uint64", "float64".
void argument_append_type(Buffer *out, Span argument);

// It knows the assembly of x86-64 and arm64. False for other forms, such as a variable's name.
bool argument_locate(Span argument, Operand *operand);
