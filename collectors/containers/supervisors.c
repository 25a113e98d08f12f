#include "collectors/containers/supervisors.h"

#include "base/stat_line.h"

ContainerRuntime supervisor_runtime(Span name)
{
    if (span_equals(name, "conmon")) {
        return CONTAINER_RUNTIME_PODMAN;
    }
    return span_equals(name, "containerd-shim") ? CONTAINER_RUNTIME_CONTAINERD
                                                : CONTAINER_RUNTIME_UNSAID;
}

Span supervisor_option(Span command, char separator, const char *option)
{
    for (Span word; span_take_until(&command, separator, &word);) {
        if (span_equals(word, option) && span_take_until(&command, separator, &word)) {
            return word;
        }
    }
    return span_of("");
}

int32_t find_supervisor(KernelFiles *files, int32_t pid, ContainerRuntime *runtime)
{
    for (int depth = 0; pid > 0 && depth < MOST_ANCESTORS_TO_SUPERVISOR; depth++) {
        Span stat;
        uint64_t parent = 0;
        if (!kernel_read(files, &stat, "proc/%d/stat", pid) ||
            !stat_line_number(stat, STAT_LINE_PARENT, &parent)) {
            break;
        }
        *runtime = supervisor_runtime(stat_line_name(stat));
        if (*runtime != CONTAINER_RUNTIME_UNSAID) {
            return pid;
        }
        pid = (int32_t)parent;
    }
    return 0;
}
