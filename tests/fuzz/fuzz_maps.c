// A libFuzzer target for two texts that the profiled program has a hand in. The input is taken as
// its /tmp/perf-PID.map and as its /proc/PID/maps, and every number in it is looked up.
// Reaches: function_named mappings_add
#include "collectors/probes/symbols/jit_symbols.h"
#include "collectors/probes/symbols/mappings.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const Span text = {(const char *)data, size};
    char *path = format_string("/tmp/perf-%d.map", getpid());
    write_file(path, text);
    JitSymbols *jit = jit_symbols_new(getpid());
    FunctionSet functions = {};
    jit_symbols_find(jit, &functions, 0); // This opens the file.
    unlink(path);
    Mappings mappings = {};
    mappings_parse(&mappings, text);

    for (Span rest = text, word; span_take_word(&rest, &word);) {
        uint64_t address = 0;
        span_take_prefix(&word, "0x");
        if (span_take_hex(&word, &address)) {
            jit_symbols_find(jit, &functions, address);
            const Mapping *mapping = mappings_find(&mappings, address);
            assert(mapping == NULL || (mapping->start <= address && address < mapping->end));
        }
    }
    mappings_free(&mappings);
    function_set_free(&functions);
    jit_symbols_free(jit);
    free(path);
    return 0;
}
