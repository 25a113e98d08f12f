// The name, source file and lines of a Java method.
#pragma once

#include "collectors/probes/runtimes/hotspot/reader.h"

typedef struct JavaName {
    char symbol[400]; // "com.shop.Cart.total"
    char source[240]; // "com/shop/Cart.java"
} JavaName;

// False if no Method lies at that address.
bool java_method_name(VmReader *reader, uint64_t method, JavaName *name, VmWitnesses *witnesses);

VmRange java_method_bytecodes(VmReader *reader, uint64_t method);

enum { MOST_JAVA_LINES = 1024 };

typedef struct JavaLine {
    uint16_t first_bytecode;
    uint16_t line;
} JavaLine;

// Returns how many there are: none for a method that was compiled without them, or has too many.
size_t java_method_lines(VmReader *reader, uint64_t method, JavaLine lines[MOST_JAVA_LINES]);
// 0 for unknown.
uint32_t java_line_of(const JavaLine lines[], size_t count, uint64_t bytecode_index);
