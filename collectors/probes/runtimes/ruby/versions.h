// Where each version of CRuby keeps what is read, on 64-bit machines.
#pragma once

#include "collectors/probes/runtimes/ruby/walk.h"

enum { OLDEST_RUBY = 1, NEWEST_RUBY = 4 };

// By the minor version.
static const RubyOffsets ruby_offsets[] = {
    // clang-format off
    [1] = {.thread_context = 40, .thread_ready_link = 104, .context_machine_stack = 144, .frame_bytes = 64,
           .body_lines = 120, .singleton_bit = 12},
    [2] = {.thread_context = 48, .thread_ready_link = 56, .context_machine_stack = 152, .frame_bytes = 64,
           .body_lines = 112, .singleton_bit = 12},
    [3] = {.thread_context = 48, .thread_ready_link = 72, .context_machine_stack = 152, .frame_bytes = 56,
           .body_lines = 112, .class_name = 152, .class_attached = 128, .singleton_bit = 12},
    [4] = {.thread_context = 48, .thread_ready_link = 72, .context_machine_stack = 144, .frame_bytes = 56,
           .body_lines = 112, .class_name = 152, .class_attached = 128, .singleton_bit = 13},
    // clang-format on
};

// From body_lines on.
enum { RUBY_LINES_ENTRIES = 0, RUBY_LINES_COUNT = 16, RUBY_LINES_INDEX = 24 };
enum { RUBY_LINE_ENTRY_BYTES = 12 };

// Before 3.3, a class has its name in a hidden instance variable. 3.1 keeps those in a hash table,
// and 3.2 in an array that a shape describes.
enum {
    RUBY_CLASS_EXTENSION = 24,
    RUBY_EXTENSION_TABLE = 8,
    RUBY_TABLE_BOUND = 40,
    RUBY_TABLE_ENTRIES = 48,
    RUBY_CLASS_VARIABLES = 32,
};

typedef struct RubyShape {
    __u64 edges;
    __u64 name;
    __u32 next_index;
    __u32 capacity;
    __u8 type;
    __u32 parent;
} RubyShape;
