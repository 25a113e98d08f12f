#include "collectors/probes/stacks/missing_names.h"

#include <stdlib.h>

static const double least_noted_percent = 10;

typedef struct NamelessShare {
    const char *object;
    uint64_t weight;
} NamelessShare;

static void add_note(const char *object, double percent, ProbeResults *results)
{
    if (strcmp(object, "[jit]") == 0) {
        probe_results_note(results,
                           "%.0f%% is in generated code without names. Its runtime can list them: "
                           "start Node.js with --perf-basic-prof, .NET with "
                           "DOTNET_PerfMapEnabled=1, and Erlang with +JPperf true.",
                           percent);
    } else if (object[0] != '[') {
        probe_results_note(results,
                           "%.0f%% is in functions of %s that have no names. Its debug package "
                           "(-dbgsym or -debuginfo) or a build that is not stripped has them.",
                           percent, object);
    }
}

void note_missing_names(const CallTree *tree, ProbeResults *results)
{
    KeyMap shares = {};
    for (size_t index = 1; index < tree->nodes.count; index++) {
        const CallNode *node = &tree->nodes.items[index];
        const Function *function = node->function;
        if (node->self > 0 && function->kind == FRAME_OF_USER && function->source == NULL &&
            !function_has_name(function)) {
            NamelessShare *share = key_map_get_or_add(
                &shares, (Key){span_hash(span_of(function->object))}, sizeof *share);
            *share = (NamelessShare){function->object, share->weight + node->self};
        }
    }
    size_t cursor = 0;
    for (const NamelessShare *share; (share = key_map_next(&shares, &cursor)) != NULL;) {
        const double percent = 100.0 * (double)share->weight / (double)call_tree_weight(tree);
        if (percent >= least_noted_percent) {
            add_note(share->object, percent, results);
        }
    }
    key_map_free(&shares, free);
}
