#include "collectors/probes/runtimes/hotspot/interpreter.h"

#include "base/span.h"

enum { MOST_CODELETS = 1000 };

static VmRange codelet_at(VmReader *reader, uint64_t start)
{
    return (VmRange){start, start + vm_field(reader, start, VM_CODELET_BYTES)};
}

static void extend(VmRange *range, VmRange codelet)
{
    *range = (VmRange){range->start != 0 ? range->start : codelet.start, codelet.end};
}

bool interpreter_describe(VmReader *reader, VmDescription *description)
{
    const uint64_t queue = vm_field(reader, 0, VM_INTERPRETER);
    const uint64_t start = vm_field(reader, queue, VM_QUEUE_BUFFER);
    description->interpreter = (VmRange){start, start + vm_field(reader, queue, VM_QUEUE_END)};
    description->method_entries = description->returns = (VmRange){};
    VmRange codelet = {start, start};
    char name[32] = "";
    for (int count = 0;
         count < MOST_CODELETS && vm_range_has(description->interpreter, codelet.end); count++) {
        codelet = codelet_at(reader, codelet.end);
        vm_string(reader, vm_field(reader, codelet.start, VM_CODELET_DESCRIPTION), name,
                  sizeof name);
        if (span_starts_with(span_of(name), "method entry point")) {
            extend(&description->method_entries, codelet);
        } else if (span_ends_with(span_of(name), "return")) {
            extend(&description->returns, codelet);
        }
    }
    return strcmp(name, "deoptimization entry points") == 0;
}

JavaFrameState interpreter_frame_state(VmReader *reader, uint64_t pc)
{
    const VmDescription *description = reader->description;
    if (!vm_range_has(description->method_entries, pc)) {
        return vm_range_has(description->returns, pc) ? JAVA_FRAME_MAY_BE_GONE : JAVA_FRAME_WHOLE;
    }
    VmRange codelet = codelet_at(reader, description->method_entries.start);
    for (int count = 0; count < MOST_CODELETS && codelet.end <= pc; count++) {
        codelet = codelet_at(reader, codelet.end);
    }
    return machine_entry_state(reader, codelet, pc);
}
