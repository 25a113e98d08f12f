// CRuby.
#include "collectors/probes/runtimes/interpreters/steady_walk.h"
#include "collectors/probes/runtimes/ruby/lines.h"
#include "collectors/probes/runtimes/ruby/names.h"
#include "collectors/probes/runtimes/ruby/versions.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_SEARCHED_BYTES = 4 << 20 };

static_assert(sizeof(RubyFacts) <= sizeof(InterpreterView){}.facts);

// A stripped file does not say where the variable is, so all of them are tried.
static AddressRange range_of(const RuntimeHost *host, const char *variable)
{
    const uint64_t address = runtime_variable(host, variable);
    if (address != 0) {
        return (AddressRange){address, address + 1};
    }
    return (AddressRange){host->data_start / 8 * 8,
                          MIN(host->data_end, host->data_start + MOST_SEARCHED_BYTES)};
}

static Readiness prepare(Interpreter *interpreter)
{
    const RuntimeHost *host = interpreter->host;
    uint32_t version[2];
    if (!runtime_read(host, runtime_variable(host, "ruby_api_version"), version, sizeof version)) {
        return READY_LATER;
    }
    if (version[0] != 3 || version[1] < OLDEST_RUBY || version[1] > NEWEST_RUBY) {
        runtime_explain(host,
                        "Ruby %u.%u is not one that usetop knows (3.%d to 3.%d), so its stacks "
                        "show the interpreter's native functions.",
                        version[0], version[1], OLDEST_RUBY, NEWEST_RUBY);
        return READY_NEVER;
    }
    StateSearch search = {{.minor_version = version[1]},
                          range_of(host, "ruby_current_vm_ptr"),
                          range_of(host, "ruby_global_symbols")};
    RubyFacts facts = {.offsets = ruby_offsets[version[1]]};
    memcpy(search.view.facts, &facts, sizeof facts);
    outside_file_work(&host->memory, ruby_find_state, &search, sizeof search);
    memcpy(&facts, search.view.facts, sizeof facts);
    if (facts.vm == 0 || facts.names == 0) {
        return READY_LATER;
    }
    interpreter->view = search.view;
    return READY;
}

static void walk_once(FrameWalk *walk)
{
    WALK_ALL(walk, ruby_begin, ruby_search, ruby_step);
}

static void walk_in_helper(int memory, void *walk)
{
    walk_until_steady(memory, walk, walk_once);
}

// As backtraces have it: "Cart#total", "Cart.load" and "block in Cart#total". What a script defines
// at its top level is a method of Object, which says nothing. Release with free().
static char *qualify(const char *label, const MethodNames *names)
{
    const bool is_of_method = span_ends_with(span_of(label), names->method);
    const int before = is_of_method ? (int)(strlen(label) - strlen(names->method)) : 0;
    if (!is_of_method || names->method[0] == '\0' || (before > 0 && label[before - 1] != ' ') ||
        names->owner[0] == '\0' || strcmp(names->owner, "Object") == 0) {
        return copy_string(label[0] != '\0' ? label : "[unknown]");
    }
    return format_string("%.*s%s%c%s", before, label, names->owner, names->is_singleton ? '.' : '#',
                         names->method);
}

static const Function *name_code(Interpreter *interpreter, const CapturedFrame *frame,
                                 const char *label, const char *path)
{
    const RuntimeHost *host = interpreter->host;
    MethodNames names = {interpreter->view, frame->code};
    if (interpreter->readiness == READY && frame->code.method != 0) {
        outside_file_work(&host->memory, ruby_name_method, &names, sizeof names);
    }
    const bool is_native = (frame->flags & FRAME_IS_NATIVE) != 0;
    char *symbol = qualify(is_native ? names.method : label, &names);
    const Function *function =
        is_native ? function_named(
                        host->functions, FRAME_OF_USER,
                        symbolizer_user(host->symbolizer, host->pid, frame->code.detail)->object,
                        span_of(symbol))
                  : function_in_source(host->functions, path, span_of(symbol));
    free(symbol);
    return function;
}

// The outermost native frame of an extension's method, from `index` on; the stack's count for none.
// That is its function's, unless the function ended in a jump to another.
static size_t find_extension(const Weaving *weaving, size_t index, const InterpretedFrame *frame)
{
    const Stack *stack = weaving->stack;
    const RuntimeHost *host = weaving->interpreter->host;
    size_t found = stack->count;
    if ((frame->captured->flags & FRAME_IS_NATIVE) == 0 ||
        strcmp(frame->function->object, object_name(host->object)) == 0) {
        return found;
    }
    const Function *function =
        symbolizer_user(host->symbolizer, host->pid, frame->captured->code.detail);
    for (; index < stack->count && stack->frames[index] != function; index++) {
        found = strcmp(stack->frames[index]->object, function->object) == 0 ? index : found;
    }
    return index < stack->count ? index : found;
}

// Nothing in Ruby's frames leads to the native stack, except the function of a method in C. So all
// go to the innermost stretch of the interpreter, until an extension's method leads further out.
static void place_frames(Weaving *weaving)
{
    size_t searched = weaving->native->first;
    size_t place = weaving_find(weaving, weaving_find(weaving, searched, true), false);
    for (size_t index = 0; index < weaving->count; index++) {
        const size_t extension = find_extension(weaving, searched, &weaving->frames[index]);
        if (extension < weaving->stack->count) {
            searched = weaving_find(weaving, extension, true);
            place = MAX(place, weaving_find(weaving, searched, false));
        }
        weaving->frames[index].place = place;
    }
}

extern const Runtime ruby_runtime;

static const Language ruby = {
    .runtime = &ruby_runtime,
    .kind = INTERPRETER_RUBY,
    .lock_wait = "[waiting for the GVL]",
    .has_other_conditions = true,
    .own_symbols = "rb_* vm_* ruby_*",
    .telling_symbols = "gc_start gc_start.* gc_sweep_step* gc_marks_continue* onig_search*",
    .prepare = prepare,
    .walk = walk_in_helper,
    .name = name_code,
    .read_lines = ruby_read_lines,
    .place = place_frames,
};

static void *attach(RuntimeHost *host)
{
    return interpreter_new(&ruby, host);
}

const Runtime ruby_runtime = {
    .name = "Ruby",
    .file_prefixes = {"ruby", "libruby"},
    .telltale_variable = "ruby_api_version",
    .attach = attach,
    .detach = interpreter_free,
    .weave = interpreter_weave,
    .view = interpreter_view,
};
