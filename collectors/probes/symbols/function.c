#include "collectors/probes/symbols/function.h"

#include "base/allocate.h"

#include <fnmatch.h>
#include <stdlib.h>

#if defined HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#elif defined HAVE_DEMANGLE_H
#include <demangle.h>
#endif

// Templates make names of any length; nobody reads past this.
enum { MAX_SYMBOL_BYTES = 1000 };
enum { ROOM_FOR_LABELS = 4 };

void function_set_free(FunctionSet *set)
{
    key_map_free(&set->by_hash, free);
}

// It is new if it has no `whole` yet.
static Function *intern(FunctionSet *set, Key key, Span symbol, size_t spare_bytes)
{
    const size_t length = symbol.length < MAX_SYMBOL_BYTES ? symbol.length : MAX_SYMBOL_BYTES;
    Function *function =
        key_map_get_or_add(&set->by_hash, key, sizeof(Function) + length + 1 + spare_bytes);
    if (function->whole == NULL) {
        memcpy(function->symbol, symbol.bytes, length);
    }
    return function;
}

static const char *keep_after_symbol(Function *function, const char *text)
{
    return memcpy(strchr(function->symbol, '\0') + 1, text, strlen(text) + 1);
}

const Function *function_named(FunctionSet *set, FunctionKind kind, const char *object, Span symbol)
{
    const Span object_name = span_of(object != NULL ? object : "");
    const Key key = {span_hash(symbol), span_hash(object_name) + kind};
    Function *function = intern(set, key, symbol, object_name.length + 1);
    if (function->whole == NULL) {
        function->kind = kind;
        function->whole = function;
        function->object = object != NULL ? keep_after_symbol(function, object) : NULL;
    }
    return function;
}

// Every Python package has an __init__.py, so that one keeps its folder.
static const char *file_of_path(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (slash != NULL && strcmp(slash, "/__init__.py") == 0) {
        slash = memrchr(path, '/', (size_t)(slash - path));
    }
    return slash != NULL ? slash + 1 : path;
}

const Function *function_in_source(FunctionSet *set, const char *path, Span symbol)
{
    const Key key = {span_hash(symbol), ~span_hash(span_of(path))};
    Function *function = intern(set, key, symbol, strlen(path) + 1);
    if (function->whole == NULL) {
        function->whole = function;
        function->source = keep_after_symbol(function, path);
        function->object = file_of_path(function->source);
    }
    return function;
}

const Function *function_at_line(FunctionSet *set, const Function *function, uint32_t line)
{
    const Function *whole = function->whole;
    if (line == 0) {
        return whole;
    }
    Function *part = intern(set, (Key){(uintptr_t)whole, line}, span_of(whole->symbol), 0);
    part->kind = whole->kind;
    part->line = line;
    part->whole = whole;
    part->object = whole->object;
    part->source = whole->source;
    return part;
}

bool symbol_matches(const char *patterns, const char *symbol)
{
    Span rest = span_of(patterns);
    for (Span word; span_take_word(&rest, &word);) {
        char pattern[64] = "";
        memcpy(pattern, word.bytes, word.length);
        if (fnmatch(pattern, symbol, 0) == 0) {
            return true;
        }
    }
    return false;
}

bool function_has_name(const Function *function)
{
    return function->kind == FRAME_OF_USER &&
           !symbol_matches("*+0x* [[]unknown]", function->symbol);
}

char *function_place(const Function *function)
{
    if (function == NULL || function->source == NULL) {
        return NULL;
    }
    return function->line != 0 ? format_string("%s:%u", function->object, function->line)
                               : copy_string(function->object);
}

void stack_add(Stack *stack, const Function *function)
{
    if (stack->count < MAX_STACK_FRAMES) {
        stack->frames[stack->count++] = function;
    }
}

bool stack_has_room(const Stack *stack)
{
    return stack->count < MAX_STACK_FRAMES - ROOM_FOR_LABELS;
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
