// HotSpot, the JVM of OpenJDK, which generates all the code that runs Java: its interpreter too.
#include "base/clock.h"
#include "collectors/probes/runtimes/hotspot/description.h"
#include "collectors/probes/runtimes/hotspot/frames.h"

#include <stdlib.h>

// Bare loops are worth a note when they have more than one sample in so many.
enum { BARE_LOOP_RATIO = 5, SAMPLES_BETWEEN_NOTES = 50 };
static constexpr int64_t retry_nanoseconds = 10 * NANOSECONDS_PER_MILLISECOND;

typedef struct Jvm {
    const RuntimeHost *host;
    VmLookup lookup;
    int64_t next_lookup_nanoseconds;
    JavaCache *cache; // NULL until the JVM is ready
    uint64_t samples; // that fell in generated code
    uint64_t samples_in_bare_loops;
} Jvm;

static void look_up(Jvm *jvm)
{
    const int64_t now = clock_monotonic_nanoseconds();
    if (now < jvm->next_lookup_nanoseconds) {
        return;
    }
    jvm->next_lookup_nanoseconds = now + retry_nanoseconds;
    outside_file_work(&jvm->host->memory, vm_look_up, &jvm->lookup, sizeof jvm->lookup);
    if (jvm->lookup.state == VM_READY) {
        jvm->cache = java_cache_new(jvm->host, &jvm->lookup.description);
        symbolizer_expect_deep_stacks(jvm->host->symbolizer);
    } else if (jvm->lookup.state == VM_UNSUPPORTED) {
        jvm->next_lookup_nanoseconds = INT64_MAX;
        runtime_explain(
            jvm->host,
            "Java methods have no names: usetop reads HotSpot 11 to 22 and 25, and this "
            "is %s. From 17 on, `jcmd PID Compiler.perfmap` names the compiled ones.",
            jvm->lookup.release[0] != '\0' ? jvm->lookup.release : "another");
    }
}

static void *attach(RuntimeHost *host)
{
    Jvm *jvm = NEW(Jvm);
    jvm->host = host;
    for (VmExport each = 0; each < EXPORT_COUNT; each++) {
        jvm->lookup.exports[each] = runtime_variable(host, vm_export_names[each]);
    }
    jvm->lookup.description.routines = runtime_variable(host, "_ZN12StubCodeDesc5_listE");
    look_up(jvm);
    return jvm;
}

static void detach(void *state)
{
    Jvm *jvm = state;
    java_cache_free(jvm->cache);
    free(jvm);
}

static void count_sample(Jvm *jvm, const JavaPlace *place)
{
    jvm->samples++;
    if (place->is_in_bare_loop && ++jvm->samples_in_bare_loops % SAMPLES_BETWEEN_NOTES == 0 &&
        jvm->samples_in_bare_loops * BARE_LOOP_RATIO > jvm->samples) {
        runtime_explain(jvm->host,
                        "A Java method that was inlined may count for its caller: some hot loops "
                        "have no debug information, which -XX:+UnlockDiagnosticVMOptions "
                        "-XX:+DebugNonSafepoints would give them.");
    }
}

static UnwindStep step(void *state, Unwinding *unwinding, Stack *stack)
{
    Jvm *jvm = state;
    if (jvm->cache == NULL) {
        look_up(jvm);
    }
    const uint64_t pc = unwinding->registers.values[REGISTER_PC] & CODE_ADDRESS_MASK;
    if (jvm->cache == NULL || !vm_range_has(jvm->lookup.description.code, pc)) {
        return UNWIND_NOT_MINE;
    }
    const bool is_innermost = unwinding->was_interrupted;
    JavaPlace place = {};
    const UnwindStep result = java_step(jvm->cache, jvm->host, unwinding, stack, &place);
    if (is_innermost) {
        count_sample(jvm, &place);
    }
    return result;
}

const Runtime hotspot_runtime = {
    .name = "Java",
    .file_prefixes = {"libjvm.so"},
    .telltale_variable = "gHotSpotVMStructs",
    .attach = attach,
    .detach = detach,
    .step = step,
};
