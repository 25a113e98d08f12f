#include "collectors/probes/runtimes/hosted.h"

#include "collectors/reading/kernel_files.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct HostedRuntime HostedRuntime;

struct HostedRuntime {
    const Runtime *runtime;
    RuntimeHost host;
    void *state; // NULL for one that cannot be read
    bool is_announced;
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

static bool open_memory(OutsideFile *memory, pid_t pid)
{
    kernel_allow_many_descriptors();
    return outside_memory_open(memory, pid);
}

// What a worker ran before it exited is still in the memory of its parent.
static bool open_program(OutsideFile *memory, const MappedProgram *program)
{
    const bool has_exited = strchr("ZX", task_state_read(process_living_id(program->pid))) != NULL;
    if (!has_exited) {
        return open_memory(memory, program->pid);
    }
    if (program->forked_from != 0) {
        open_memory(memory, program->forked_from);
    }
    return true;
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
    } else if (open_program(&host->memory, program)) {
        hosted->state = hosted->runtime->attach(host);
    } else if (errno == EACCES || errno == EPERM) {
        runtime_explain(host,
                        "%s functions have no names: reading the process's memory needs root, "
                        "CAP_SYS_PTRACE, or its own user with kernel.yama.ptrace_scope at 0.",
                        hosted->runtime->name);
    }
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
        const char *slash = strrchr(mapping->path, '/');
        const Object *object = slash != NULL && runtime_is_likely_in(runtime, slash + 1)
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

static HostedRuntime *interpreter_of(Symbolizer *symbolizer, pid_t pid)
{
    HostedRuntime *hosted = hosted_by(symbolizer, pid);
    while (hosted != NULL && (hosted->state == NULL || hosted->runtime->weave == NULL)) {
        hosted = hosted->next;
    }
    return hosted;
}

bool runtimes_can_step(Symbolizer *symbolizer, pid_t pid)
{
    const HostedRuntime *hosted = hosted_by(symbolizer, pid);
    while (hosted != NULL && (hosted->state == NULL || hosted->runtime->step == NULL)) {
        hosted = hosted->next;
    }
    return hosted != NULL;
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
    const HostedRuntime *hosted = interpreter_of(symbolizer, pid);
    if (hosted != NULL) {
        hosted->runtime->weave(hosted->state, native, stack);
    }
}

bool runtimes_have_view(Symbolizer *symbolizer, pid_t pid)
{
    const HostedRuntime *hosted = interpreter_of(symbolizer, pid);
    return hosted != NULL && hosted->runtime->view(hosted->state) != NULL;
}

const struct InterpreterView *runtimes_new_view(Symbolizer *symbolizer, pid_t pid)
{
    HostedRuntime *hosted = interpreter_of(symbolizer, pid);
    if (hosted == NULL || hosted->is_announced) {
        return NULL;
    }
    const struct InterpreterView *view = hosted->runtime->view(hosted->state);
    hosted->is_announced = view != NULL;
    return view;
}
