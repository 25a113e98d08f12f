#include "collectors/probes/runtimes/python/methods.h"

#include "collectors/probes/runtimes/python/versions.h"

enum {
    KEYS_SIZE = 8,
    KEYS_ENTRY_COUNT = 32,
    KEYS_INDICES = 40,
    ENTRY_KEY = 8,
    ENTRY_VALUE = 16,
    ENTRY_BYTES = 24,
    MOST_ENTRIES = 2000,
    WRAPPED_FUNCTION = 16, // in a property, a static method and a class method
};

static const uint64_t type_of_types_flag = UINT64_C(1) << 31;

typedef struct DictionaryEntries {
    uint64_t start;
    uint64_t end;
} DictionaryEntries;

static DictionaryEntries entries_of(uint64_t dictionary)
{
    const uint64_t keys = pages_word(dictionary + PYTHON_DICTIONARY_KEYS);
    const uint64_t size = pages_word(keys + KEYS_SIZE);
    const uint64_t count = pages_word(keys + KEYS_ENTRY_COUNT);
    const uint64_t index_bytes = size <= UINT8_MAX ? 1 : size <= UINT16_MAX ? 2 : 4;
    const uint64_t start = keys + KEYS_INDICES + size * index_bytes;
    return (DictionaryEntries){start,
                               start + (count < MOST_ENTRIES ? count : MOST_ENTRIES) * ENTRY_BYTES};
}

static bool take_name(MethodSearch *search, uint64_t function)
{
    const FunctionOffsets *offsets = &python_function_offsets[search->view.minor_version];
    if (pages_word(function + offsets->code) != search->code.address) {
        return false;
    }
    RemoteText text = {};
    python_find_text(&python_facts(&search->view)->offsets,
                     pages_word(function + offsets->qualified_name), &text);
    return text.width == 1 && text.bytes < sizeof search->name &&
           pages_read(text.address, search->name, (size_t)text.bytes);
}

// Names are interned, so the code's own is the very key.
static bool search_namespace(MethodSearch *search, uint64_t dictionary)
{
    const DictionaryEntries entries = entries_of(dictionary);
    for (uint64_t entry = entries.start; entry < entries.end; entry += ENTRY_BYTES) {
        if (pages_word(entry + ENTRY_KEY) == search->code.method) {
            const uint64_t value = pages_word(entry + ENTRY_VALUE);
            return take_name(search, value) ||
                   take_name(search, pages_word(value + WRAPPED_FUNCTION));
        }
    }
    return false;
}

static bool is_class(uint64_t object)
{
    const uint64_t type = pages_word(object + PYTHON_OBJECT_TYPE);
    return (pages_word(type + PYTHON_TYPE_FLAGS) & type_of_types_flag) != 0;
}

void python_find_method(int memory, void *message)
{
    MethodSearch *search = message;
    pages_open(memory);
    bool is_found = search_namespace(search, search->code.owner);
    const DictionaryEntries globals = entries_of(search->code.owner);
    for (uint64_t entry = globals.start; !is_found && entry < globals.end; entry += ENTRY_BYTES) {
        const uint64_t value = pages_word(entry + ENTRY_VALUE);
        is_found =
            is_class(value) && search_namespace(search, pages_word(value + PYTHON_TYPE_DICTIONARY));
    }
}
