#include "collectors/probes/runtimes/runtime.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_BYTES_AT_ONCE = 64 << 10 };

typedef struct MemoryRead {
    uint64_t address;
    size_t count;
    char bytes[MOST_BYTES_AT_ONCE];
} MemoryRead;

bool runtime_is_likely_in(const Runtime *runtime, const char *file)
{
    for (size_t index = 0; index < LENGTH_OF(runtime->file_prefixes); index++) {
        const char *prefix = runtime->file_prefixes[index];
        if (prefix != NULL && span_starts_with(span_of(file), prefix)) {
            return true;
        }
    }
    return false;
}

uint64_t runtime_variable(const RuntimeHost *host, const char *name)
{
    const uint64_t address = image_variable(object_image(host->object), name);
    return address != 0 ? address + host->bias : 0;
}

uint64_t runtime_function(const RuntimeHost *host, const char *name)
{
    const uint64_t address = image_function(object_image(host->object), name);
    return address != 0 ? address + host->bias : 0;
}

static void read_in_helper(int memory, void *message)
{
    MemoryRead *part = message;
    const ssize_t count = pread(memory, part->bytes, part->count, (off_t)part->address);
    part->count = count > 0 ? (size_t)count : 0;
}

// Returns how many bytes there were.
static size_t runtime_read_some(const RuntimeHost *host, uint64_t address, void *out, size_t bytes)
{
    MemoryRead part;
    size_t done = 0;
    for (bool has_more = address != 0; has_more && done < bytes;) {
        const size_t wanted = MIN(bytes - done, sizeof part.bytes);
        part.address = address + done;
        part.count = wanted;
        if (!outside_file_work(&host->memory, read_in_helper, &part,
                               offsetof(MemoryRead, bytes) + wanted)) {
            break;
        }
        memcpy((char *)out + done, part.bytes, part.count);
        done += part.count;
        has_more = part.count == wanted;
    }
    return done;
}

bool runtime_read(const RuntimeHost *host, uint64_t address, void *out, size_t bytes)
{
    return runtime_read_some(host, address, out, bytes) == bytes;
}

void runtime_explain(const RuntimeHost *host, const char *format, ...)
{
    char sentence[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    symbolizer_explain(host->symbolizer, sentence);
}
