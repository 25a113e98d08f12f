// How to get from one instruction to its caller's registers. libdw works a rule out of the file's
// call frame information once; applying it to a sample then takes a few loads.
#pragma once

#include "base/span.h"
#include "collectors/probes/unwind/plain_rule.h"
#include "collectors/probes/unwind/registers.h"

#include <sys/types.h>

typedef struct FrameRule FrameRule;

// Leave to read an interpreter's frames now, from a thread that has hardly moved since.
typedef struct LateReading LateReading;

struct LateReading {
    pid_t tid;                                    // 0 for no such leave
    bool (*still_holds)(const LateReading *late); // asked once they have been read
    void *context;
};

// A thread as a sample caught it, and then each of its callers in turn.
typedef struct Unwinding {
    Registers registers;
    int64_t nanoseconds; // when it was caught, on the monotonic clock; 0 for a moment ago
    uint64_t stack_address;
    Span stack;           // a copy of what lay from that address up
    bool was_interrupted; // its pc is the next instruction to run, not a return address
    Span captured;        // an interpreter's frames at that instant, if they were taken
    LateReading late;     // if they were not
    // How a runtime left the last frame, for as long as that code stays. It may be all zero.
    PlainRule generated_rule;
} Unwinding;

typedef enum UnwindStep {
    UNWIND_TO_CALLER,
    UNWIND_AT_OUTERMOST,
    UNWIND_STUCK,
    UNWIND_NOT_MINE, // from a runtime, of code that it did not generate
} UnwindStep;

static inline bool unwinding_read(const Unwinding *unwinding, uint64_t address, uint64_t *word)
{
    const uint64_t offset = address - unwinding->stack_address;
    if (offset > unwinding->stack.length || unwinding->stack.length - offset < sizeof *word) {
        return false;
    }
    memcpy(word, unwinding->stack.bytes + offset, sizeof *word);
    return true;
}

#ifdef HAVE_ELFUTILS
#include <elfutils/libdw.h>

// NULL for a frame that makes no sense. Release with free().
FrameRule *frame_rule_new(Dwarf_Frame *frame);
UnwindStep frame_rule_apply(const FrameRule *rule, Unwinding *unwinding);
// False for a rule that has no plain form.
bool frame_rule_make_plain(const FrameRule *rule, PlainRule *plain);
#endif
