#include "collectors/probes/symbols/function.h"

#include <stdlib.h>

#if defined HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#elif defined HAVE_DEMANGLE_H
#include <demangle.h>
#endif

// Templates make names of any length; nobody reads past this.
enum { MAX_SYMBOL_BYTES = 1000 };

void function_set_free(FunctionSet *set)
{
    key_map_free(&set->by_hash, free);
}

const Function *function_named(FunctionSet *set, FunctionKind kind, const char *object, Span symbol)
{
    const Span object_name = span_of(object != NULL ? object : "");
    const Key key = {span_hash(symbol), span_hash(object_name) + kind};
    Function *function = key_map_get(&set->by_hash, key);
    if (function != NULL) {
        return function;
    }
    const size_t length = symbol.length < MAX_SYMBOL_BYTES ? symbol.length : MAX_SYMBOL_BYTES;
    function = allocate_zeroed(1, sizeof(Function) + length + 1 + object_name.length + 1);
    function->kind = kind;
    memcpy(function->symbol, symbol.bytes, length);
    if (object != NULL) {
        function->object = memcpy(function->symbol + length + 1, object, object_name.length);
    }
    key_map_put(&set->by_hash, key, function);
    return function;
}

// NULL for a name that is not mangled. Parameters and Rust's hashes are left out.
static char *demangle(const char *symbol)
{
#ifdef HAVE_LIBIBERTY
    // Rust's older names are valid C++ names too, so Rust goes first.
    char *name = rust_demangle(symbol, DMGL_NO_OPTS);
    return name != NULL ? name : cplus_demangle_v3(symbol, DMGL_NO_OPTS);
#else
    (void)symbol;
    return NULL;
#endif
}

const Function *function_of_symbol(FunctionSet *set, const char *object, const char *symbol)
{
    char *demangled = demangle(symbol);
    // "memcpy@@GLIBC_2.14" is memcpy.
    const Span name = demangled != NULL ? span_of(demangled) : (Span){symbol, strcspn(symbol, "@")};
    const Function *function = function_named(set, FRAME_OF_USER, object, name);
    free(demangled);
    return function;
}
