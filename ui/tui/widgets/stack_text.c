#include "ui/tui/widgets/stack_text.h"

#include "base/safe_text.h"

static const char separator[] = " < ";

static size_t frame_bytes(const char *frames)
{
    const char *end = strstr(frames, separator);
    return end != NULL ? (size_t)(end - frames) : strlen(frames);
}

// The end of the text, after the last frame.
static const char *next_frame(const char *frames)
{
    const char *end = frames + frame_bytes(frames);
    return *end != '\0' ? end + strlen(separator) : end;
}

size_t stack_shared_bytes(const char *stack, const char *other)
{
    if (stack == NULL || other == NULL) {
        return 0;
    }
    const char *own = stack;
    while (*own != '\0' && frame_bytes(own) == frame_bytes(other) &&
           memcmp(own, other, frame_bytes(own)) == 0) {
        own = next_frame(own);
        other = next_frame(other);
    }
    return *own != '\0' ? (size_t)(own - stack) : 0;
}

void put_stack(Area *line, const char *stack, size_t shared_bytes)
{
    const char *own = stack + shared_bytes;
    const Span telling = {stack, shared_bytes + frame_bytes(own)};
    if (shared_bytes > 0 && text_columns(stack) > line->width &&
        (int)safe_text_columns(telling) >= line->width) {
        put_symbol(line, STYLE_FAINT, symbols()->ellipsis);
        put_text(line, STYLE_FAINT, separator);
        do {
            stack = next_frame(stack);
        } while (stack < own && text_columns(stack) > line->width);
    }
    put_text(line, STYLE_PLAIN, stack);
}
