// The readers of a JVM's memory, on a file that stands for it.
#include "base/allocate.h"
#include "collectors/probes/runtimes/hotspot/code_heap.h"
#include "collectors/probes/runtimes/hotspot/description.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/support/expect.h"

enum { MEMORY_BYTES = 8192, START = 1024 };

static int memory_with(const void *bytes, size_t count)
{
    const int memory = memfd_create("jvm", MFD_CLOEXEC);
    assert_int_equal(ftruncate(memory, MEMORY_BYTES), 0);
    assert_int_equal(pwrite(memory, bytes, count, START), count);
    return memory;
}

static void expect_packed(uint32_t version, const char *bytes, uint32_t number)
{
    const VmDescription description = {.version = version};
    VmReader reader;
    vm_reader_start(&reader, memory_with(bytes, strlen(bytes)), &description);
    uint64_t address = START;
    assert_int_equal(vm_take_packed(&reader, &address), number);
    assert_int_equal(address, START + strlen(bytes));
    close(reader.memory);
}

static void packed_numbers_lose_their_zero_bytes_in_java_20(void **)
{
    expect_packed(17, "\xbf", 191);
    expect_packed(17, "\xc1\x02", 193 + 2 * 64);
    expect_packed(17, "\xc0\xc0\x01", 192 + 192 * 64 + 4096);
    expect_packed(21, "\x01", 0);
    expect_packed(21, "\xbf", 190);
    expect_packed(21, "\xc1\x02", 192 + 64);
}

static void lines_are_steps_that_may_go_back(void **)
{
    const VmDescription description = {
        .fields = {[VM_METHOD_CONSTANT_PART] = {0, 2},
                   [VM_METHOD_FLAGS] = {2, 1},
                   [VM_METHOD_CODE_BYTES] = {3, 1},
                   [VM_SIZE_OF_METHOD] = {4, 4}},
        .version = 17,
    };
    // After one bytecode: line 40 from 0, line 42 from 5, and line 39 from 45.
    const uint8_t method[] = {0, START >> 8, 1, 1, 0xb1, 0xff, 0, 80, 5 << 3 | 2, 0xff, 80, 5, 0};
    VmReader reader;
    vm_reader_start(&reader, memory_with(method, sizeof method), &description);
    JavaLine lines[MOST_JAVA_LINES];
    const size_t count = java_method_lines(&reader, START, lines);
    assert_int_equal(count, 3);
    assert_int_equal(java_line_of(lines, count, 4), 40);
    assert_int_equal(java_line_of(lines, count, 5), 42);
    assert_int_equal(java_line_of(lines, count, 100), 39);
    assert_int_equal(java_line_of(lines, count, UNKNOWN_BYTECODE), 0);
    close(reader.memory);
}

// Every word points back into the memory, so that each list is a ring and each table is endless.
static int tangled_memory(unsigned seed)
{
    uint64_t words[(MEMORY_BYTES - START) / sizeof(uint64_t)];
    for (size_t index = 0; index < LENGTH_OF(words); index++) {
        words[index] = START + (size_t)rand_r(&seed) % (LENGTH_OF(words) / 2) * sizeof words[0];
    }
    return memory_with(words, sizeof words);
}

static void nonsense_is_read_to_an_end(void **)
{
    size_t described = 0;
    for (unsigned seed = 0; seed < 20; seed++) {
        const int memory = tangled_memory(seed);
        VmLookup lookup = {};
        for (VmExport each = 0; each < EXPORT_COUNT; each++) {
            lookup.exports[each] = START + each * sizeof(uint64_t);
        }
        vm_look_up(memory, &lookup);
        assert_int_not_equal(lookup.state, VM_READY);

        for (VmFieldId field = 0; field < VM_FIELD_COUNT; field++) {
            lookup.description.fields[field] = (VmField){(field + 1) * sizeof(uint64_t), 4};
        }
        VmReader reader;
        vm_reader_start(&reader, memory, &lookup.description);
        for (uint64_t pc = START; pc < MEMORY_BYTES; pc += 61) {
            JavaScopes scopes = {};
            java_scopes_at(&reader, pc / 8 * 8, pc, &scopes);
            assert_true(scopes.count <= MOST_JAVA_SCOPES);
            described += scopes.count;
            JavaName name;
            assert_false(java_method_name(&reader, pc / 8 * 8, &name, &(VmWitnesses){}));
        }
        close(memory);
    }
    assert_true(described > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_numbers_lose_their_zero_bytes_in_java_20),
        cmocka_unit_test(lines_are_steps_that_may_go_back),
        cmocka_unit_test(nonsense_is_read_to_an_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
