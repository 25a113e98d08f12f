#include "collectors/probes/runtimes/hosted.h"

#include "collectors/reading/kernel_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct HostedRuntime HostedRuntime;

struct HostedRuntime {
    const Runtime *runtime;
    RuntimeHost host;
    void *state; // NULL for one that cannot be read
    HostedRuntime *next;
};

static void free_hosted(void *first)
{
    for (HostedRuntime *hosted = first, *next; hosted != NULL; hosted = next) {
        next = hosted->next;
        if (hosted->state != NULL) {
            hosted->runtime->detach(hosted->state);
        }
        if (hosted->host.memory.handle >= 0) {
            close(hosted->host.memory.handle);
        }
        free(hosted);
    }
}

// Here and not in the helper, because Yama lets only an ancestor open it. The descriptor never
// reads another program than the present one.
static bool open_memory(OutsideFile *memory, pid_t pid)
{
    kernel_allow_many_descriptors();
    snprintf(memory->name, sizeof memory->name, "/proc/%d/mem", process_living_id(pid));
    memory->handle = open(memory->name, O_RDONLY | O_CLOEXEC);
    return memory->handle >= 0;
}

static void attach(HostedRuntime *hosted, const MappedProgram *program, const Mapping *mapping)
{
    RuntimeHost *host = &hosted->host;
    const ImageExtent extent =
        image_extent(object_image(host->object), mapping->offset, mapping->end - mapping->start);
    host->bias = mapping->start - extent.mapped_address;
    host->data_start = extent.data_start + host->bias;
    host->data_end = extent.data_end + host->bias;
    if (!CAN_UNWIND || !extent.is_64_bit) {
        runtime_explain(host, "%s functions are named only in 64-bit programs on x86-64 and arm64.",
                        hosted->runtime->name);
    } else if (open_memory(&host->memory, program->pid)) {
        hosted->state = hosted->runtime->attach(host);
    } else if (errno == EACCES || errno == EPERM) {
        runtime_explain(host,
                        "%s functions have no names: reading the process's memory needs root, "
                        "CAP_SYS_PTRACE, or its own user with kernel.yama.ptrace_scope at 0.",
                        hosted->runtime->name);
    }
}

static bool has_likely_name(const Runtime *runtime, const Mapping *mapping)
{
    const char *slash = strrchr(mapping->path, '/');
    for (size_t index = 0; slash != NULL && index < LENGTH_OF(runtime->file_prefixes); index++) {
        const char *prefix = runtime->file_prefixes[index];
        if (prefix != NULL && span_starts_with(span_of(slash + 1), prefix)) {
            return true;
        }
    }
    return false;
}

static void look_for(const Runtime *runtime, Symbolizer *symbolizer, MappedProgram *program)
{
    for (const HostedRuntime *known = program->runtimes; known != NULL; known = known->next) {
        if (known->runtime == runtime) {
            return;
        }
    }
    for (size_t index = 0; index < program->mappings.count; index++) {
        Mapping *mapping = &program->mappings.items[index];
        const Object *object = has_likely_name(runtime, mapping)
                                   ? symbolizer_object(symbolizer, program, mapping)
                                   : mapping->object;
        if (object != NULL &&
            image_variable(object_image(object), runtime->telltale_variable) != 0) {
            HostedRuntime *hosted = NEW(HostedRuntime);
            *hosted = (HostedRuntime){runtime,
                                      {program->pid, symbolizer, symbolizer_functions(symbolizer),
                                       object, .memory.handle = -1},
                                      .next = program->runtimes};
            program->runtimes = hosted;
            program->free_runtimes = free_hosted;
            attach(hosted, program, mapping);
            return;
        }
    }
}

static HostedRuntime *hosted_by(Symbolizer *symbolizer, pid_t pid)
{
    MappedProgram *program = symbolizer_program(symbolizer, pid);
    if (program->has_new_files) {
        for (const Runtime *const *runtime = runtimes; *runtime != NULL; runtime++) {
            look_for(*runtime, symbolizer, program);
        }
        program->has_new_files = false;
    }
    return program->runtimes;
}

UnwindStep runtimes_step(Symbolizer *symbolizer, pid_t pid, Unwinding *unwinding, Stack *stack)
{
    UnwindStep step = UNWIND_NOT_MINE;
    for (const HostedRuntime *hosted = hosted_by(symbolizer, pid);
         hosted != NULL && step == UNWIND_NOT_MINE; hosted = hosted->next) {
        if (hosted->state != NULL && hosted->runtime->step != NULL) {
            step = hosted->runtime->step(hosted->state, unwinding, stack);
        }
    }
    return step;
}

void runtimes_weave(Symbolizer *symbolizer, pid_t pid, NativeFrames *native, Stack *stack)
{
    for (const HostedRuntime *hosted = hosted_by(symbolizer, pid); hosted != NULL;
         hosted = hosted->next) {
        if (hosted->state != NULL && hosted->runtime->weave != NULL) {
            hosted->runtime->weave(hosted->state, native, stack);
            return;
        }
    }
}
