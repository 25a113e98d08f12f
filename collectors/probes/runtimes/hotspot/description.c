#include "collectors/probes/runtimes/hotspot/description.h"

#include "collectors/probes/runtimes/hotspot/interpreter.h"

#include "base/span.h"

#include <stdio.h>

enum { MOST_ENTRIES = 4000, MOST_NAME_BYTES = 64, OLDEST_VERSION = 11, NEWEST_VERSION = 25 };

const char *const vm_export_names[EXPORT_COUNT] = {
    [EXPORT_FIELDS] = "gHotSpotVMStructs",
    [EXPORT_FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
    [EXPORT_FIELD_OWNER] = "gHotSpotVMStructEntryTypeNameOffset",
    [EXPORT_FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
    [EXPORT_FIELD_TYPE] = "gHotSpotVMStructEntryTypeStringOffset",
    [EXPORT_FIELD_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
    [EXPORT_FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
    [EXPORT_FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
    [EXPORT_TYPES] = "gHotSpotVMTypes",
    [EXPORT_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
    [EXPORT_TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
    [EXPORT_TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

// The names that a field has had in one release or another. A type alone stands for its size.
static const char *const field_names[VM_FIELD_COUNT][2] = {
    [VM_VERSION] = {"Abstract_VM_Version::_vm_major_version"},
    [VM_RELEASE] = {"Abstract_VM_Version::_s_vm_release"},
    [VM_CODE_HEAPS] = {"CodeCache::_heaps"},
    [VM_CODE_START] = {"CodeCache::_low_bound"},
    [VM_CODE_END] = {"CodeCache::_high_bound"},
    [VM_ARRAY_LENGTH] = {"GrowableArrayBase::_len", "GenericGrowableArray::_len"},
    [VM_ARRAY_ITEMS] = {"GrowableArray<int>::_data"},
    [VM_HEAP_MEMORY] = {"CodeHeap::_memory"},
    [VM_HEAP_SEGMENT_MAP] = {"CodeHeap::_segmap"},
    [VM_HEAP_SEGMENT_SHIFT] = {"CodeHeap::_log2_segment_size"},
    [VM_SPACE_START] = {"VirtualSpace::_low"},
    [VM_SPACE_END] = {"VirtualSpace::_high"},
    [VM_BLOCK_IS_USED] = {"HeapBlock::Header::_used"},
    [VM_SIZE_OF_BLOCK] = {"HeapBlock"},
    [VM_BLOB_NAME] = {"CodeBlob::_name"},
    [VM_BLOB_BYTES] = {"CodeBlob::_size"},
    [VM_BLOB_CODE] = {"CodeBlob::_code_begin", "CodeBlob::_code_offset"},
    [VM_BLOB_FRAME_WORDS] = {"CodeBlob::_frame_size"},
    [VM_BLOB_FRAME_COMPLETE] = {"CodeBlob::_frame_complete_offset"},
    [VM_NMETHOD_METHOD] = {"CompiledMethod::_method", "nmethod::_method"},
    [VM_NMETHOD_COMPILE_ID] = {"nmethod::_compile_id"},
    [VM_NMETHOD_VERIFIED_ENTRY] = {"nmethod::_verified_entry_point",
                                   "nmethod::_verified_entry_offset"},
    [VM_NMETHOD_DEOPT_HANDLER] = {"CompiledMethod::_deopt_handler_begin",
                                  "nmethod::_deopt_handler_offset"},
    [VM_NMETHOD_DEOPT_HANDLE_HANDLER] = {"CompiledMethod::_deopt_mh_handler_begin",
                                         "nmethod::_deopt_mh_handler_offset"},
    [VM_NMETHOD_ORIGINAL_PC] = {"nmethod::_orig_pc_offset"},
    [VM_NMETHOD_PCS] = {"nmethod::_scopes_pcs_offset"},
    [VM_NMETHOD_SCOPES] = {"CompiledMethod::_scopes_data_begin", "nmethod::_scopes_data_offset"},
    [VM_PC_OFFSET] = {"PcDesc::_pc_offset"},
    [VM_PC_SCOPE] = {"PcDesc::_scope_decode_offset"},
    [VM_SIZE_OF_PC] = {"PcDesc"},
    [VM_INTERPRETER] = {"AbstractInterpreter::_code"},
    [VM_QUEUE_BUFFER] = {"StubQueue::_stub_buffer"},
    [VM_QUEUE_END] = {"StubQueue::_queue_end"},
    [VM_CODELET_BYTES] = {"InterpreterCodelet::_size"},
    [VM_CODELET_DESCRIPTION] = {"InterpreterCodelet::_description"},
    [VM_CALL_STUB_RETURN] = {"StubRoutines::_call_stub_return_address"},
    [VM_METHOD_CONSTANT_PART] = {"Method::_constMethod"},
    [VM_METHOD_POOL] = {"ConstMethod::_constants"},
    [VM_METHOD_FLAGS] = {"ConstMethod::_flags", "ConstMethod::_flags._flags"},
    [VM_METHOD_CODE_BYTES] = {"ConstMethod::_code_size"},
    [VM_METHOD_NAME_INDEX] = {"ConstMethod::_name_index"},
    [VM_SIZE_OF_METHOD] = {"ConstMethod"},
    [VM_POOL_CLASS] = {"ConstantPool::_pool_holder"},
    [VM_POOL_LENGTH] = {"ConstantPool::_length"},
    [VM_SIZE_OF_POOL] = {"ConstantPool"},
    [VM_CLASS_NAME] = {"Klass::_name"},
    [VM_SYMBOL_LENGTH] = {"Symbol::_length"},
    [VM_SYMBOL_TEXT] = {"Symbol::_body"},
    [VM_POOL_SOURCE_INDEX] = {"ConstantPool::_source_file_name_index"},
    [VM_CLASS_SOURCE_INDEX] = {"InstanceKlass::_source_file_name_index"},
    [VM_COUNTERS_START] = {"PerfMemory::_start"},
    [VM_COUNTERS_END] = {"PerfMemory::_top"},
    [VM_COUNTERS_FIRST] = {"PerfDataPrologue::entry_offset"},
    [VM_COUNTER_BYTES] = {"PerfDataEntry::entry_length"},
    [VM_COUNTER_NAME] = {"PerfDataEntry::name_offset"},
    [VM_COUNTER_VALUE] = {"PerfDataEntry::data_offset"},
    [VM_NMETHOD_METADATA] = {"nmethod::_metadata_offset"},
    [VM_NMETHOD_DEPENDENCIES] = {"nmethod::_dependencies_offset"},
    [VM_NMETHOD_IMMUTABLE_DATA] = {"nmethod::_immutable_data"},
    [VM_BLOB_MUTABLE_DATA] = {"CodeBlob::_mutable_data"},
    [VM_BLOB_RELOCATION_BYTES] = {"CodeBlob::_relocation_size"},
};

typedef char VmName[MOST_NAME_BYTES];

typedef struct VmTables {
    VmReader *reader;
    uint64_t exports[EXPORT_COUNT]; // their values
    VmField *fields;
    VmName field_types[VM_FIELD_COUNT];
} VmTables;

// VM_FIELD_COUNT for one that is of no interest.
static VmFieldId field_named(const char *name)
{
    VmFieldId field = 0;
    while (field < VM_FIELD_COUNT && strcmp(field_names[field][0], name) != 0 &&
           (field_names[field][1] == NULL || strcmp(field_names[field][1], name) != 0)) {
        field++;
    }
    return field;
}

static uint64_t word_of_entry(VmTables *tables, uint64_t entry, VmExport part)
{
    return vm_word(tables->reader, entry + tables->exports[part]);
}

static bool read_name(VmTables *tables, uint64_t entry, VmExport part, VmName name)
{
    vm_string(tables->reader, word_of_entry(tables, entry, part), name, sizeof(VmName));
    return name[0] != '\0';
}

static bool take_field(VmTables *tables, uint64_t entry)
{
    VmName owner;
    VmName member;
    if (!read_name(tables, entry, EXPORT_FIELD_OWNER, owner) ||
        !read_name(tables, entry, EXPORT_FIELD_NAME, member)) {
        return false;
    }
    char name[sizeof owner + sizeof member + 2];
    snprintf(name, sizeof name, "%s::%s", owner, member);
    const VmFieldId field = field_named(name);
    if (field != VM_FIELD_COUNT) {
        const bool is_static = (uint32_t)word_of_entry(tables, entry, EXPORT_FIELD_IS_STATIC) != 0;
        tables->fields[field] = (VmField){
            word_of_entry(tables, entry, is_static ? EXPORT_FIELD_ADDRESS : EXPORT_FIELD_OFFSET),
            sizeof(uint64_t)};
        read_name(tables, entry, EXPORT_FIELD_TYPE, tables->field_types[field]);
    }
    return true;
}

// A field whose type is not listed is a pointer.
static bool take_type(VmTables *tables, uint64_t entry)
{
    VmName name;
    if (!read_name(tables, entry, EXPORT_TYPE_NAME, name)) {
        return false;
    }
    const uint32_t bytes = (uint32_t)word_of_entry(tables, entry, EXPORT_TYPE_SIZE);
    for (VmFieldId field = 0; field < VM_FIELD_COUNT; field++) {
        if (strcmp(field_names[field][0], name) == 0) {
            tables->fields[field] = (VmField){bytes, bytes};
        } else if (strcmp(tables->field_types[field], name) == 0) {
            tables->fields[field].bytes = bytes;
        }
    }
    return true;
}

static void take_table(VmTables *tables, VmExport table, VmExport stride,
                       bool (*take)(VmTables *, uint64_t entry))
{
    uint64_t entry = tables->exports[table];
    for (int count = 0; count < MOST_ENTRIES && take(tables, entry); count++) {
        entry += tables->exports[stride];
    }
}

// False until the library's constructors have run.
static bool read_tables(VmReader *reader, VmLookup *lookup)
{
    VmTables tables = {reader, .fields = lookup->description.fields};
    for (VmExport each = 0; each < EXPORT_COUNT; each++) {
        tables.exports[each] = vm_word(reader, lookup->exports[each]);
    }
    if (tables.exports[EXPORT_FIELD_STRIDE] == 0 || tables.exports[EXPORT_TYPE_STRIDE] == 0) {
        return false;
    }
    take_table(&tables, EXPORT_FIELDS, EXPORT_FIELD_STRIDE, take_field);
    take_table(&tables, EXPORT_TYPES, EXPORT_TYPE_STRIDE, take_type);
    return true;
}

static bool has_needed_fields(const VmField fields[])
{
    for (VmFieldId field = 0; field < VM_FIRST_OPTIONAL; field++) {
        if (fields[field].bytes == 0) {
            return false;
        }
    }
    return fields[VM_NMETHOD_IMMUTABLE_DATA].bytes != 0
               ? fields[VM_BLOB_MUTABLE_DATA].bytes != 0
               : fields[VM_NMETHOD_METADATA].bytes != 0 &&
                     fields[VM_NMETHOD_DEPENDENCIES].bytes != 0;
}

// Where one of the counters lies that jstat shows, or 0.
static uint64_t find_counter(VmReader *reader, const char *wanted)
{
    const uint64_t end = vm_field(reader, 0, VM_COUNTERS_END);
    uint64_t entry =
        vm_inner_address(reader, vm_field(reader, 0, VM_COUNTERS_START), VM_COUNTERS_FIRST);
    for (int count = 0; count < MOST_ENTRIES && entry < end; count++) {
        VmName name;
        vm_string(reader, vm_inner_address(reader, entry, VM_COUNTER_NAME), name, sizeof name);
        if (strcmp(name, wanted) == 0) {
            return vm_inner_address(reader, entry, VM_COUNTER_VALUE);
        }
        entry += vm_field(reader, entry, VM_COUNTER_BYTES);
    }
    return 0;
}

// The tables leave out the shape of frames and the packing of debug information, so a release that
// is newer than those that were tried is not guessed at.
static VmState look_at_start(VmReader *reader, VmLookup *lookup)
{
    VmDescription *description = &lookup->description;
    description->version = (uint32_t)vm_field(reader, 0, VM_VERSION);
    vm_string(reader, vm_field(reader, 0, VM_RELEASE), lookup->release, sizeof lookup->release);
    if (reader->has_ended) {
        return VM_STARTING;
    }
    if (!has_needed_fields(description->fields) || description->version > NEWEST_VERSION ||
        (description->version != 0 && description->version < OLDEST_VERSION)) {
        return VM_UNSUPPORTED;
    }
    description->code =
        (VmRange){vm_field(reader, 0, VM_CODE_START), vm_field(reader, 0, VM_CODE_END)};
    description->call_stub_return = vm_field(reader, 0, VM_CALL_STUB_RETURN);
    description->unloaded_classes = find_counter(reader, "java.cls.unloadedClasses");
    const bool is_ready = description->version != 0 && description->call_stub_return != 0 &&
                          interpreter_describe(reader, description);
    return is_ready ? VM_READY : VM_STARTING;
}

void vm_look_up(int memory, void *message)
{
    VmLookup *lookup = message;
    VmReader reader;
    vm_reader_start(&reader, memory, &lookup->description);
    if (lookup->state != VM_UNDESCRIBED || read_tables(&reader, lookup)) {
        lookup->state = look_at_start(&reader, lookup);
    }
}
