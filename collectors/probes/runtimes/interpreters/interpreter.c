#include "collectors/probes/runtimes/interpreters/interpreter.h"

#include "base/clock.h"

#include <stdlib.h>

enum {
    // An interpreter is met as soon as it is mapped, and takes a moment to set itself up.
    MOST_ATTEMPTS = 24,
    RETRY_MILLISECONDS = 4, // times the attempts so far
    MOST_KNOWN_CODES = 100000,
    // UTF-8 takes up to twice the bytes of Latin-1, and a cut path has a mark.
    TEXT_ROOM_BYTES = 2 * MOST_CAPTURED_TEXT_BYTES + 4,
};

typedef struct KnownCode {
    const Function *function;
    CodeLines lines;
} KnownCode;

typedef struct CapturedText {
    Span bytes;
    size_t width;
    bool is_cut;
} CapturedText;

void *interpreter_new(const Language *language, RuntimeHost *host)
{
    Interpreter *interpreter = NEW(Interpreter);
    *interpreter = (Interpreter){language, host, .readiness = READY_LATER};
    return interpreter;
}

static void free_code(void *code)
{
    free(((KnownCode *)code)->lines.items);
    free(code);
}

void interpreter_free(void *state)
{
    Interpreter *interpreter = state;
    key_map_free(&interpreter->codes, free_code);
    key_map_free(&interpreter->roles, free);
    free(interpreter);
}

static void try_to_prepare(Interpreter *interpreter)
{
    const int64_t now = clock_monotonic_nanoseconds();
    if (now < interpreter->retry_nanoseconds) {
        return;
    }
    interpreter->readiness = interpreter->language->prepare(interpreter);
    interpreter->view.kind = interpreter->language->kind;
    interpreter->retry_nanoseconds =
        now + NANOSECONDS_PER_MILLISECOND * RETRY_MILLISECONDS * ++interpreter->attempts;
    if (interpreter->readiness == READY_LATER && interpreter->attempts == MOST_ATTEMPTS) {
        runtime_explain(
            interpreter->host,
            "For a second or more, the state of %s was not found in the memory of process %d. Its "
            "stacks of that time show the interpreter's native functions.",
            interpreter->language->runtime->name, interpreter->host->pid);
    }
}

const InterpreterView *interpreter_view(void *state)
{
    Interpreter *interpreter = state;
    if (interpreter->readiness == READY_LATER) {
        try_to_prepare(interpreter);
    }
    return interpreter->readiness == READY ? &interpreter->view : NULL;
}

static char *put_utf8(char *out, uint32_t point)
{
    if (point < 0x80) {
        *out++ = (char)point;
        return out;
    }
    const int following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    *out++ = (char)(0xff80U >> following | (point >> 6 * following & 0x3f));
    for (int index = following - 1; index >= 0; index--) {
        *out++ = (char)(0x80 | (point >> 6 * index & 0x3f));
    }
    return out;
}

static void decode(CapturedText text, char out[static TEXT_ROOM_BYTES])
{
    out = stpcpy(out, text.is_cut ? "..." : "");
    if (text.width == 0 || text.width > sizeof(uint32_t)) {
        memcpy(out, text.bytes.bytes, text.bytes.length);
        out[text.bytes.length] = '\0';
        return;
    }
    for (size_t at = 0; at + text.width <= text.bytes.length; at += text.width) {
        uint32_t point = 0;
        memcpy(&point, text.bytes.bytes + at, text.width);
        out = put_utf8(out, point);
    }
    *out = '\0';
}

static const KnownCode *code_of(Interpreter *interpreter, const CapturedFrame *frame,
                                CapturedText name, CapturedText path)
{
    const Key key = {span_hash((Span){(const char *)&frame->code, sizeof frame->code}),
                     span_hash(name.bytes) + 3 * span_hash(path.bytes)};
    KnownCode *code = key_map_get_or_add(&interpreter->codes, key, sizeof *code);
    if (code->function == NULL) {
        char name_text[TEXT_ROOM_BYTES];
        char path_text[TEXT_ROOM_BYTES];
        decode(name, name_text);
        decode(path, path_text);
        code->function = interpreter->language->name(interpreter, frame, name_text, path_text);
        if (interpreter->readiness == READY && code->function->source != NULL) {
            interpreter->language->read_lines(interpreter, &frame->code, &code->lines);
        }
    }
    return code;
}

// Where the frame brings a path, it replaces `path`.
static const Function *function_of(Interpreter *interpreter, const CapturedFrame *frame,
                                   CapturedText *path)
{
    const char *text = (const char *)(frame + 1);
    const CapturedText name = {{text, frame->name_bytes}, frame->name_width};
    const bool is_native = (frame->flags & FRAME_IS_NATIVE) != 0;
    if (!is_native && (frame->flags & FRAME_REPEATS_PATH) == 0) {
        *path = (CapturedText){{text + PADDED_TEXT_BYTES(frame->name_bytes), frame->path_bytes},
                               frame->path_width,
                               (frame->flags & FRAME_PATH_IS_CUT) != 0};
    }
    const KnownCode *code =
        code_of(interpreter, frame, name, is_native ? (CapturedText){span_of("")} : *path);
    const bool has_line = frame->position < code->lines.count;
    return function_at_line(interpreter->host->functions, code->function,
                            has_line ? code->lines.items[frame->position] : 0);
}

void interpreter_name_frames(Weaving *weaving, Span capture)
{
    Interpreter *interpreter = weaving->interpreter;
    if (interpreter->codes.count > MOST_KNOWN_CODES) {
        key_map_free(&interpreter->codes, free_code);
    }
    weaving->flags = ((const CaptureHead *)capture.bytes)->flags;
    CapturedText path = {span_of("")};
    for (size_t at = sizeof(CaptureHead);
         at < capture.length && weaving->count < MOST_CAPTURED_FRAMES;) {
        const CapturedFrame *frame = (const CapturedFrame *)(capture.bytes + at);
        const bool is_hidden = (frame->flags & FRAME_IS_HIDDEN) != 0;
        weaving->frames[weaving->count++] =
            (InterpretedFrame){frame, is_hidden ? NULL : function_of(interpreter, frame, &path)};
        at += sizeof *frame + PADDED_TEXT_BYTES(frame->name_bytes) +
              PADDED_TEXT_BYTES(frame->path_bytes);
    }
}
