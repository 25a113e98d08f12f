#include "collectors/probes/symbols/symbolizer.h"

#include "base/clock.h"
#include "base/key_map_sweep.h"
#include "collectors/probes/proc.h"
#include "collectors/probes/symbols/jit_symbols.h"
#include "collectors/probes/symbols/kernel_symbols.h"

#include <stdlib.h>

enum {
    // A broken stack is full of unmapped addresses, and reading maps takes the target's lock.
    REREAD_MILLISECONDS = 500,
    PROCESSES_BETWEEN_SWEEPS = 512,
    MOST_EXPLANATIONS = 6,
};

typedef struct SymbolizedProcess {
    MappedProgram program;
    JitSymbols *jit;
    int64_t reread_nanoseconds;
    bool was_gone; // at the last sweep
} SymbolizedProcess;

struct Symbolizer {
    FunctionSet functions;
    KernelSymbols kernel;
    ObjectSet objects;
    KeyMap processes;
    size_t added_since_sweep;
    bool expects_deep_stacks;
    ARRAY_OF(char *) explanations;
};

Symbolizer *symbolizer_new(void)
{
    return NEW(Symbolizer);
}

static void free_process(void *pointer)
{
    SymbolizedProcess *process = pointer;
    if (process != NULL) {
        if (process->program.runtimes != NULL) {
            process->program.free_runtimes(process->program.runtimes);
        }
        mappings_free(&process->program.mappings);
        jit_symbols_free(process->jit);
        free(process);
    }
}

void symbolizer_free(Symbolizer *symbolizer)
{
    key_map_free(&symbolizer->processes, free_process);
    object_set_free(&symbolizer->objects);
    kernel_symbols_free(&symbolizer->kernel);
    function_set_free(&symbolizer->functions);
    for (size_t index = 0; index < symbolizer->explanations.count; index++) {
        free(symbolizer->explanations.items[index]);
    }
    free(symbolizer->explanations.items);
    free(symbolizer);
}

// Forgets the processes that were already gone at the sweep before, whose samples are all in.
static void forget_exited(Symbolizer *symbolizer)
{
    KeyMapSweep sweep = {&symbolizer->processes};
    for (SymbolizedProcess *process; (process = key_map_sweep_next(&sweep)) != NULL;) {
        if (process->was_gone) {
            free_process(key_map_sweep_remove(&sweep));
        } else {
            process->was_gone = task_is_gone(process->program.pid);
        }
    }
    symbolizer->added_since_sweep = 0;
}

static void put_process(Symbolizer *symbolizer, SymbolizedProcess *process)
{
    if (++symbolizer->added_since_sweep > PROCESSES_BETWEEN_SWEEPS) {
        forget_exited(symbolizer);
    }
    const Key key = {(uint64_t)process->program.pid};
    free_process(key_map_get(&symbolizer->processes, key));
    key_map_put(&symbolizer->processes, key, process);
}

static SymbolizedProcess *new_process(pid_t pid)
{
    SymbolizedProcess *process = NEW(SymbolizedProcess);
    process->program.pid = pid;
    return process;
}

static SymbolizedProcess *process_of(Symbolizer *symbolizer, pid_t pid)
{
    SymbolizedProcess *process = key_map_get(&symbolizer->processes, (Key){(uint64_t)pid});
    if (process == NULL) {
        process = new_process(pid);
        put_process(symbolizer, process);
    }
    return process;
}

static void read_mappings(SymbolizedProcess *process)
{
    mappings_read(&process->program.mappings, process->program.pid);
    process->program.has_new_files = true;
    process->reread_nanoseconds =
        clock_monotonic_nanoseconds() + REREAD_MILLISECONDS * NANOSECONDS_PER_MILLISECOND;
}

void symbolizer_read_process(Symbolizer *symbolizer, pid_t pid)
{
    read_mappings(process_of(symbolizer, pid));
}

void symbolizer_read_files(Symbolizer *symbolizer, pid_t pid)
{
    Mappings mappings = {};
    mappings_read(&mappings, pid);
    KeyMap devices = {};
    for (size_t index = 0; index < mappings.count; index++) {
        const Mapping *mapping = &mappings.items[index];
        if (mapping->inode != 0 && key_map_get(&devices, (Key){mapping->device}) == NULL) {
            key_map_put(&devices, (Key){mapping->device},
                        object_of_mapping(&symbolizer->objects, mapping, pid));
        }
    }
    key_map_free(&devices, NULL);
    mappings_free(&mappings);
}

void symbolizer_note_mapping(Symbolizer *symbolizer, pid_t pid, const Mapping *mapping)
{
    MappedProgram *program = &process_of(symbolizer, pid)->program;
    mappings_add(&program->mappings, mapping);
    program->has_new_files |= mapping->inode != 0;
}

void symbolizer_note_fork(Symbolizer *symbolizer, pid_t parent, pid_t child)
{
    SymbolizedProcess *original = process_of(symbolizer, parent);
    if (original->program.mappings.count == 0) {
        read_mappings(original);
    }
    SymbolizedProcess *copy = new_process(child);
    copy->program.forked_from = parent;
    copy->program.has_new_files = true;
    for (size_t index = 0; index < original->program.mappings.count; index++) {
        mappings_add(&copy->program.mappings, &original->program.mappings.items[index]);
    }
    put_process(symbolizer, copy);
}

void symbolizer_note_exec(Symbolizer *symbolizer, pid_t pid)
{
    put_process(symbolizer, new_process(pid));
}

static Mapping *find_mapping(SymbolizedProcess *process, uint64_t address)
{
    Mapping *mapping = mappings_find(&process->program.mappings, address);
    if (mapping == NULL && clock_monotonic_nanoseconds() >= process->reread_nanoseconds) {
        read_mappings(process);
        mapping = mappings_find(&process->program.mappings, address);
    }
    return mapping;
}

static const Function *compiled_function(Symbolizer *symbolizer, SymbolizedProcess *process,
                                         uint64_t address)
{
    if (process->jit == NULL) {
        process->jit = jit_symbols_new(process->program.pid);
    }
    return jit_symbols_find(process->jit, &symbolizer->functions, address);
}

static const Function *unknown_function(Symbolizer *symbolizer, const char *object)
{
    return function_named(&symbolizer->functions, FRAME_OF_USER, object, span_of("[unknown]"));
}

// Some compilers keep their code in a file that lives in memory.
static bool is_memory_file(const Mapping *mapping)
{
    const Span path = span_of(mapping->path);
    return span_starts_with(path, "/memfd:") || span_starts_with(path, "/dev/zero") ||
           span_starts_with(path, "/anon_hugepage");
}

MappedProgram *symbolizer_program(Symbolizer *symbolizer, pid_t pid)
{
    SymbolizedProcess *process = process_of(symbolizer, pid);
    if (process->program.mappings.count == 0) {
        find_mapping(process, 0);
    }
    return &process->program;
}

Object *symbolizer_object(Symbolizer *symbolizer, MappedProgram *program, Mapping *mapping)
{
    if (mapping->object == NULL) {
        mapping->object = object_of_mapping(&symbolizer->objects, mapping, program->pid);
        program->has_new_files |= mapping->object != NULL;
    }
    return mapping->object;
}

FunctionSet *symbolizer_functions(Symbolizer *symbolizer)
{
    return &symbolizer->functions;
}

CodeSite symbolizer_site(Symbolizer *symbolizer, pid_t pid, uint64_t address)
{
    SymbolizedProcess *process = process_of(symbolizer, pid);
    Mapping *mapping = find_mapping(process, address);
    if (mapping == NULL) {
        return (CodeSite){};
    }
    if (symbolizer_object(symbolizer, &process->program, mapping) == NULL ||
        is_memory_file(mapping)) {
        const Function *function = compiled_function(symbolizer, process, address);
        if (function != NULL || mapping->object == NULL) {
            return (CodeSite){function != NULL ? function : unknown_function(symbolizer, "[jit]")};
        }
    }
    const uint64_t offset = address - mapping->start + mapping->offset;
    return object_site(mapping->object, &symbolizer->functions, offset);
}

const Function *symbolizer_user(Symbolizer *symbolizer, pid_t pid, uint64_t address)
{
    const Function *function = symbolizer_site(symbolizer, pid, address).function;
    return function != NULL ? function : unknown_function(symbolizer, "[unknown]");
}

const Function *symbolizer_kernel(Symbolizer *symbolizer, uint64_t address)
{
    return kernel_symbols_find(&symbolizer->kernel, &symbolizer->functions, address);
}

bool symbolizer_expects_deep_stacks(const Symbolizer *symbolizer)
{
    return symbolizer->expects_deep_stacks;
}

void symbolizer_expect_deep_stacks(Symbolizer *symbolizer)
{
    symbolizer->expects_deep_stacks = true;
}

bool symbolizer_prepare_kernel(Symbolizer *symbolizer)
{
    return kernel_symbols_prepare(&symbolizer->kernel);
}

const Function *symbolizer_label(Symbolizer *symbolizer, FunctionKind kind, const char *text)
{
    return function_named(&symbolizer->functions, kind, NULL, span_of(text));
}

void symbolizer_explain(Symbolizer *symbolizer, const char *sentence)
{
    for (size_t index = 0; index < symbolizer->explanations.count; index++) {
        if (strcmp(symbolizer->explanations.items[index], sentence) == 0) {
            return;
        }
    }
    if (symbolizer->explanations.count < MOST_EXPLANATIONS) {
        ARRAY_PUSH(&symbolizer->explanations, copy_string(sentence));
    }
}

void symbolizer_add_notes(const Symbolizer *symbolizer, ProbeResults *results)
{
    for (size_t index = 0; index < symbolizer->explanations.count; index++) {
        probe_results_note(results, "%s", symbolizer->explanations.items[index]);
    }
}
