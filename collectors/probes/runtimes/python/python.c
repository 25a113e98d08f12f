// CPython.
#include "collectors/probes/runtimes/interpreters/steady_walk.h"
#include "collectors/probes/runtimes/python/lines.h"
#include "collectors/probes/runtimes/python/methods.h"
#include "collectors/probes/runtimes/python/versions.h"

#include <sys/param.h>

enum { MOST_LINE_TABLE_BYTES = 32 << 10, RELEASE_CANDIDATE = 0xc };

static_assert(sizeof(PythonFacts) <= sizeof(InterpreterView){}.facts);

typedef struct LineTable {
    InterpreterView view;
    CapturedCode code;
    uint32_t first_line;
    size_t length;
    char bytes[MOST_LINE_TABLE_BYTES];
} LineTable;

// As PY_VERSION_HEX, or 0 if it cannot be read. Before 3.11 no variable holds it, but each
// version brought new functions.
static uint32_t version_of(const RuntimeHost *host)
{
    uint32_t version = 0;
    const uint64_t address = runtime_variable(host, "Py_Version");
    if (address != 0) {
        return runtime_read(host, address, &version, sizeof version) ? version : 0;
    }
    if (runtime_function(host, "PyIter_Send") != 0) {
        return 0x030a00f0;
    }
    return runtime_function(host, "PyFrame_GetBack") != 0 ? 0x030900f0 : 0x030800f0;
}

static Readiness refuse(const RuntimeHost *host, const char *kind, unsigned minor,
                        const char *remark)
{
    runtime_explain(host,
                    "%sPython 3.%u%s is not one that usetop knows (3.%d to 3.%d, with the GIL), so "
                    "its stacks show the interpreter's native functions.",
                    kind, minor, remark, OLDEST_PYTHON, NEWEST_PYTHON);
    return READY_NEVER;
}

// These offsets lie far into large structs, where a patch release may move them.
static Readiness read_offset_table(const RuntimeHost *host, unsigned minor, PythonFacts *facts)
{
    uint64_t table[PYTHON_TABLE_BYTES / 8];
    if (!runtime_read(host, facts->runtime, table, sizeof table) ||
        memcmp(table, "xdebugpy", sizeof *table) != 0) {
        return READY_LATER;
    }
    if (table[PYTHON_TABLE_IS_FREE_THREADED / 8] != 0) {
        return refuse(host, "Free-threaded ", minor, "");
    }
    PythonOffsets *offsets = &facts->offsets;
    offsets->runtime_interpreters = (uint16_t)table[PYTHON_TABLE_INTERPRETERS / 8];
    offsets->runtime_main_thread =
        (uint16_t)(offsets->runtime_interpreters + PYTHON_INTERPRETERS_TO_MAIN_THREAD);
    offsets->interpreter_next = (uint16_t)table[PYTHON_TABLE_INTERPRETER_NEXT / 8];
    offsets->interpreter_threads = (uint16_t)table[PYTHON_TABLE_INTERPRETER_THREADS / 8];
    return READY;
}

static Readiness prepare(Interpreter *interpreter)
{
    const RuntimeHost *host = interpreter->host;
    const uint32_t version = version_of(host);
    const unsigned minor = version >> 16 & 0xff;
    if (version == 0) {
        return READY_LATER;
    }
    if (version >> 24 != 3 || minor < OLDEST_PYTHON || minor > NEWEST_PYTHON) {
        return refuse(host, "", minor, minor < OLDEST_PYTHON ? " or older" : "");
    }
    if ((version >> 4 & 0xf) < RELEASE_CANDIDATE) {
        return refuse(host, "", minor, " before its release");
    }
    if (minor < 13 && runtime_function(host, "_Py_ForgetReference") != 0) {
        return refuse(host, "", minor, " with larger objects (Py_TRACE_REFS)");
    }
    PythonFacts facts = {runtime_variable(host, "_PyRuntime"),
                         runtime_variable(host, "PyCode_Type"), python_offsets[minor]};
    const Readiness readiness = minor >= 13 ? read_offset_table(host, minor, &facts) : READY;
    if (readiness == READY) {
        interpreter->view.minor_version = minor;
        memcpy(interpreter->view.facts, &facts, sizeof facts);
    }
    return readiness;
}

static void walk_once(FrameWalk *walk)
{
    WALK_ALL(walk, python_begin, python_search, python_step);
}

static void walk_in_helper(int memory, void *walk)
{
    walk_until_steady(memory, walk, walk_once);
}

static const Function *name_code(Interpreter *interpreter, const CapturedFrame *frame,
                                 const char *name, const char *path)
{
    const RuntimeHost *host = interpreter->host;
    MethodSearch search = {interpreter->view, frame->code};
    if (interpreter->readiness == READY && frame->code.owner != 0 && name[0] != '<' &&
        outside_file_work(&host->memory, python_find_method, &search, sizeof search) &&
        span_ends_with(span_of(search.name), name)) {
        name = search.name;
    }
    return function_in_source(host->functions, path, span_of(name[0] ? name : "[unknown]"));
}

static bool is_still_there(const PythonFacts *facts, const CapturedCode *code)
{
    return pages_word(code->address) != 0 && // its count of references
           pages_word(code->address + PYTHON_OBJECT_TYPE) == facts->code_type &&
           pages_word(code->address + facts->offsets.code_lines) == code->detail &&
           pages_word(code->address + facts->offsets.code_name) == code->method;
}

static void copy_line_table(int memory, void *message)
{
    LineTable *table = message;
    const PythonFacts *facts = python_facts(&table->view);
    const CapturedCode *code = &table->code;
    pages_open(memory);
    const size_t length =
        (size_t)MIN(pages_word(code->detail + PYTHON_OBJECT_SIZE), sizeof table->bytes);
    if (is_still_there(facts, code) &&
        pages_read(code->detail + PYTHON_BYTES_DATA, table->bytes, length)) {
        table->first_line = (uint32_t)pages_word(code->address + facts->offsets.code_first_line);
        table->length = length;
    }
}

static void read_lines(Interpreter *interpreter, const CapturedCode *code, CodeLines *lines)
{
    LineTable table = {interpreter->view, *code};
    if (outside_file_work(&interpreter->host->memory, copy_line_table, &table, sizeof table) &&
        table.first_line != 0) {
        python_lines_decode(interpreter->view.minor_version, (Span){table.bytes, table.length},
                            table.first_line, lines);
    }
}

// The native frame that runs an entry, from `index` on. In 3.9 only its name tells it.
static size_t find_evaluator(const Weaving *weaving, size_t index, const CapturedFrame *entry)
{
    const Stack *stack = weaving->stack;
    for (; index < stack->count; index++) {
        const bool is_evaluator =
            entry->native_place != 0
                ? index + 1 == stack->count ||
                      entry->native_place < weaving->native->stack_pointers[index + 1]
                : span_starts_with(span_of(stack->frames[index]->symbol),
                                   "_PyEval_EvalFrameDefault");
        if (is_evaluator) {
            break;
        }
    }
    return weaving_find(weaving, index, true);
}

// An entry and the frames inside it go where the native frame that runs them is.
static void place_frames(Weaving *weaving)
{
    size_t next = weaving->native->first;
    size_t placed = 0;
    for (size_t index = 0; index < weaving->count; index++) {
        const CapturedFrame *frame = weaving->frames[index].captured;
        if ((frame->flags & FRAME_IS_ENTRY) == 0 && index + 1 < weaving->count) {
            continue;
        }
        next = MIN(find_evaluator(weaving, next, frame) + 1, weaving->stack->count);
        while (placed <= index) {
            weaving->frames[placed++].place = next;
        }
    }
}

extern const Runtime python_runtime;

static const Language python = {
    .runtime = &python_runtime,
    .kind = INTERPRETER_PYTHON,
    .lock_wait = "[waiting for the GIL]",
    .own_symbols = "Py* _Py*",
    .telling_symbols = "PyThread_acquire_lock* *SimpleQueue_get* gc_collect_main* collect "
                       "collect.* sre_ucs?_match* list_sort_impl*",
    .prepare = prepare,
    .walk = walk_in_helper,
    .name = name_code,
    .read_lines = read_lines,
    .place = place_frames,
};

static void *attach(RuntimeHost *host)
{
    return interpreter_new(&python, host);
}

const Runtime python_runtime = {
    .name = "Python",
    .file_prefixes = {"python", "libpython"},
    .telltale_variable = "PyCode_Type",
    .attach = attach,
    .detach = interpreter_free,
    .weave = interpreter_weave,
    .view = interpreter_view,
};
