#include "collectors/containers/supervisors.h"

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

// "PID (NAME) STATE PARENT ...", where the name may hold anything.
static bool read_name_and_parent(KernelFiles *files, int32_t pid, Span *name, uint64_t *parent)
{
    Span text;
    Span word;
    if (!kernel_read(files, &text, "proc/%d/stat", pid) || !span_take_until(&text, '(', &word)) {
        return false;
    }
    const char *end = memrchr(text.bytes, ')', text.length);
    if (end == NULL) {
        return false;
    }
    *name = (Span){text.bytes, (size_t)(end - text.bytes)};
    Span rest = span_of(end + 1);
    return span_take_word(&rest, &word) && span_take_unsigned(&rest, parent);
}

int32_t find_supervisor(KernelFiles *files, int32_t pid, ContainerRuntime *runtime)
{
    for (int depth = 0; pid > 0 && depth < MOST_ANCESTORS_TO_SUPERVISOR; depth++) {
        Span name;
        uint64_t parent = 0;
        if (!read_name_and_parent(files, pid, &name, &parent)) {
            break;
        }
        *runtime = supervisor_runtime(name);
        if (*runtime != CONTAINER_RUNTIME_UNSAID) {
            return pid;
        }
        pid = (int32_t)parent;
    }
    return 0;
}
