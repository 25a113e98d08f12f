// Mapped files. Each is read once, however many processes map it, and remembers its addresses.
#pragma once

#include "collectors/probes/symbols/function.h"
#include "collectors/probes/symbols/image.h"
#include "collectors/probes/symbols/mappings.h"
#include "collectors/probes/unwind/frame_rule.h"

// What is known of one instruction.
typedef struct CodeSite {
    const Function *function;
    const FrameRule *rule;           // NULL without unwinding information
    const PlainRule *generated_rule; // of a runtime's code, which may soon be replaced
} CodeSite;

// It starts zeroed.
typedef struct ObjectSet {
    KeyMap by_inode;
} ObjectSet;

void object_set_free(ObjectSet *objects);

// NULL for memory that no file backs. A file that cannot be read is still an object.
Object *object_of_mapping(ObjectSet *objects, const Mapping *mapping, pid_t pid);

// Without its folder.
const char *object_name(const Object *object);
// NULL for a file that cannot be read.
const Image *object_image(const Object *object);

// Code without a symbol is named by its place in the file: "postgres+0x1c2f40".
CodeSite object_site(Object *object, FunctionSet *functions, uint64_t offset);
