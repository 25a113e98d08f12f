#include "collectors/probes/perf/sources.h"

#include "collectors/probes/proc.h"
#include "collectors/reading/cpu_list.h"

#include <dirent.h>
#include <stdlib.h>

static bool read_in(const char *folder, const char *file, Buffer *text)
{
    char *path = format_string("%s/%s", folder, file);
    const bool is_read = small_file_read(path, text);
    free(path);
    return is_read;
}

static bool has_file(const char *folder, const char *file)
{
    Buffer text = {};
    const bool is_there = read_in(folder, file, &text);
    buffer_free(&text);
    return is_there;
}

bool event_source_number(const char *folder, const char *file, uint64_t *number)
{
    Buffer text = {};
    const bool is_read =
        read_in(folder, file, &text) && span_find_number(buffer_span(&text), "", number);
    buffer_free(&text);
    return is_read;
}

bool event_source_is_of_cpus(const char *folder)
{
    return !has_file(folder, "cpumask");
}

// Spreads the value's bits over the places that a format names: "config:0-7,32-35".
static bool place_bits(Span format, uint64_t value, uint64_t config[3])
{
    uint64_t word = 0;
    if (!span_take_prefix(&format, "config")) {
        return false;
    }
    span_take_unsigned(&format, &word);
    if (word > 2 || !span_take_prefix(&format, ":")) {
        return false;
    }
    for (uint64_t bit, last; cpu_list_take_range(&format, &bit, &last);) {
        for (; bit <= last && bit < 64; bit++, value >>= 1) {
            config[word] |= (value & 1) << bit;
        }
    }
    return true;
}

// "umask=0x01", "cmask=3", or "inv" for 1. False for "core=?", which a user would have to fill in.
static bool encode_term(const char *folder, Span term, uint64_t config[3])
{
    Span name;
    span_take_until(&term, '=', &name);
    uint64_t value = 1;
    if (term.length > 0 && !(span_take_prefix(&term, "0x") ? span_take_hex(&term, &value)
                                                           : span_take_unsigned(&term, &value))) {
        return false;
    }
    char *file = format_string("format/%.*s", (int)name.length, name.bytes);
    Buffer format = {};
    const bool is_placed =
        read_in(folder, file, &format) && place_bits(buffer_span(&format), value, config);
    buffer_free(&format);
    free(file);
    return is_placed;
}

bool event_source_encode(const char *folder, const char *event, uint64_t config[3])
{
    char *file = format_string("events/%s", event);
    Buffer text = {};
    bool is_sound = read_in(folder, file, &text);
    Span terms = span_trim(buffer_span(&text));
    for (Span term; is_sound && span_take_until(&terms, ',', &term);) {
        is_sound = encode_term(folder, term, config);
    }
    buffer_free(&text);
    free(file);
    return is_sound;
}

CoreKinds core_kinds_read(const char *devices)
{
    CoreKinds kinds = {};
    DIR *directory = opendir(devices);
    for (const struct dirent *entry; directory != NULL && (entry = readdir(directory)) != NULL;) {
        char *folder = format_string("%s/%s", devices, entry->d_name);
        uint64_t type = 0;
        if (kinds.count < MAX_CORE_KINDS && has_file(folder, "cpus") &&
            event_source_number(folder, "type", &type)) {
            kinds.config_bits[kinds.count++] = type << 32;
        }
        free(folder);
    }
    if (directory != NULL) {
        closedir(directory);
    }
    return kinds.count > 1 ? kinds : (CoreKinds){.count = 1};
}
