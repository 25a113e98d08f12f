#include "collectors/probes/runtimes/ruby/names.h"

#include "collectors/probes/runtimes/ruby/versions.h"

enum {
    NAMES_BY_ID = 16,
    IDS_IN_ARRAY = 512,
    WORDS_FOR_ID = 2,
    // An operator's ID is its number, and all others have their kind in their lowest bits.
    LAST_OPERATOR_ID = 255,
    ID_KIND_BITS = 4,
    MOST_IDS = 1 << 24,
    MOST_CLASS_VARIABLES = 256,
    TABLE_ENTRY_BYTES = 24,
    SHAPE_OF_VARIABLE = 1,
    // The list of shapes lies behind locks, whose size depends on the processor.
    FIRST_SHAPE_LIST_OFFSET = 256,
    LAST_SHAPE_LIST_OFFSET = 1024,
};

static unsigned type_of(uint64_t object)
{
    return object % 8 == 0 ? pages_word(object) & RUBY_TYPE_MASK : 0;
}

static uint64_t array_item(uint64_t array, uint64_t index)
{
    if (type_of(array) != RUBY_TYPE_ARRAY) {
        return 0;
    }
    const bool is_embedded = (pages_word(array) & RUBY_ARRAY_IS_EMBEDDED) != 0;
    return pages_word(
        (is_embedded ? array + RUBY_ARRAY_EMBEDDED : pages_word(array + RUBY_ARRAY_DATA)) +
        index * 8);
}

static void read_string(const InterpreterView *view, uint64_t string,
                        char out[static MOST_CAPTURED_TEXT_BYTES])
{
    RemoteText text = {};
    ruby_find_text(view, string, &text);
    const bool is_read =
        text.bytes < MOST_CAPTURED_TEXT_BYTES && pages_read(text.address, out, (size_t)text.bytes);
    out[is_read ? text.bytes : 0] = '\0';
}

static uint64_t string_of_id(uint64_t names, uint64_t id)
{
    const uint64_t number = id > LAST_OPERATOR_ID ? id >> ID_KIND_BITS : id;
    const uint64_t array = array_item(pages_word(names + NAMES_BY_ID), number / IDS_IN_ARRAY);
    return array_item(array, number % IDS_IN_ARRAY * WORDS_FOR_ID);
}

static bool string_equals(const InterpreterView *view, uint64_t string, const char *wanted)
{
    char text[MOST_CAPTURED_TEXT_BYTES];
    read_string(view, string, text);
    return strcmp(text, wanted) == 0;
}

static bool is_vm(uint64_t vm)
{
    const uint64_t thread = vm % 8 == 0 ? pages_word(vm + RUBY_VM_MAIN_THREAD) : 0;
    return thread != 0 && pages_word(thread + RUBY_THREAD_VM) == vm &&
           pages_word(thread + RUBY_THREAD_RACTOR) == pages_word(vm + RUBY_VM_MAIN_RACTOR);
}

// It begins with the count of IDs.
static bool is_name_table(const InterpreterView *view, uint64_t names)
{
    const uint64_t count = pages_word(names);
    return count > LAST_OPERATOR_ID && count < MOST_IDS &&
           string_equals(view, string_of_id(names, '+'), "+") &&
           string_equals(view, string_of_id(names, '%'), "%");
}

void ruby_find_state(int memory, void *message)
{
    StateSearch *search = message;
    RubyFacts facts = *ruby_facts(&search->view);
    pages_open(memory);
    const AddressRange *range = &search->vm_variable;
    for (uint64_t at = range->start; facts.vm == 0 && at < range->end; at += 8) {
        facts.vm = is_vm(pages_word(at)) ? pages_word(at) : 0;
    }
    range = &search->names_variable;
    for (uint64_t at = range->start; facts.names == 0 && at < range->end; at += 8) {
        facts.names = is_name_table(&search->view, at) ? at : 0;
    }
    memcpy(search->view.facts, &facts, sizeof facts);
}

static bool id_equals(const InterpreterView *view, uint64_t id, const char *name)
{
    return string_equals(view, string_of_id(ruby_facts(view)->names, id), name);
}

static uint64_t variable_in_table(const InterpreterView *view, uint64_t class, const char *name)
{
    const uint64_t table =
        pages_word(pages_word(class + RUBY_CLASS_EXTENSION) + RUBY_EXTENSION_TABLE);
    const uint64_t count = pages_word(table + RUBY_TABLE_BOUND);
    for (uint64_t index = 0; index < count && index < MOST_CLASS_VARIABLES; index++) {
        const uint64_t entry = pages_word(table + RUBY_TABLE_ENTRIES) + index * TABLE_ENTRY_BYTES;
        if (id_equals(view, pages_word(entry + 8), name)) {
            return pages_word(entry + 16);
        }
    }
    return 0;
}

// The VM points to the list, and next to that to the root shape, which is the list's first.
static uint64_t find_shapes(uint64_t vm)
{
    for (uint64_t at = vm + FIRST_SHAPE_LIST_OFFSET; at < vm + LAST_SHAPE_LIST_OFFSET; at += 8) {
        const uint64_t list = pages_word(at);
        RubyShape root;
        if (list == pages_word(at + 8) && pages_read(list, &root, sizeof root) && root.name == 0 &&
            root.parent == UINT32_MAX) {
            return list;
        }
    }
    return 0;
}

static uint64_t variable_by_shape(const InterpreterView *view, uint64_t class, const char *name)
{
    const uint64_t shapes = find_shapes(ruby_facts(view)->vm);
    RubyShape shape = {.parent = (uint32_t)(pages_word(class) >> 32)};
    for (int depth = 0; shapes != 0 && shape.parent != UINT32_MAX && depth < MOST_CLASS_VARIABLES &&
                        pages_read(shapes + shape.parent * sizeof shape, &shape, sizeof shape);
         depth++) {
        if (shape.type == SHAPE_OF_VARIABLE && id_equals(view, shape.name, name)) {
            return pages_word(pages_word(class + RUBY_CLASS_VARIABLES) +
                              (shape.next_index - 1) * sizeof(uint64_t));
        }
    }
    return 0;
}

static uint64_t class_member(const InterpreterView *view, uint64_t class, uint8_t offset,
                             const char *variable)
{
    if (type_of(class) != RUBY_TYPE_CLASS && type_of(class) != RUBY_TYPE_MODULE) {
        return 0;
    }
    if (offset != 0) {
        return pages_word(class + offset);
    }
    return (view->minor_version == 1 ? variable_in_table : variable_by_shape)(view, class,
                                                                              variable);
}

void ruby_name_method(int memory, void *message)
{
    MethodNames *names = message;
    const InterpreterView *view = &names->view;
    const RubyFacts *facts = ruby_facts(view);
    pages_open(memory);
    read_string(view, string_of_id(facts->names, names->code.method), names->method);
    uint64_t class = names->code.owner;
    names->is_singleton = type_of(class) == RUBY_TYPE_CLASS &&
                          (pages_word(class) >> facts->offsets.singleton_bit & 1) != 0;
    if (names->is_singleton) {
        class = class_member(view, class, facts->offsets.class_attached, "__attached__");
    }
    read_string(view, class_member(view, class, facts->offsets.class_name, "__classpath__"),
                names->owner);
    // That of a class without a name is its address: "#<Class:0x00007f6d>".
    if (names->owner[0] == '#') {
        names->owner[0] = '\0';
    }
}
