#include "collectors/probes/symbols/jit_symbols.h"
#include "collectors/probes/symbols/mappings.h"
#include "collectors/probes/symbols/symbol_table.h"
#include "tests/unit/support/expect.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *name_at(const SymbolTable *table, uint64_t address)
{
    const Symbol *symbol = symbol_table_find(table, address);
    return symbol != NULL ? symbol_name(table, symbol) : "none";
}

TEST(the_plainest_name_covers_its_size_and_no_more)
{
    SymbolTable table = {};
    symbol_table_add(&table, 200, 0, span_of("unsized"));
    symbol_table_add(&table, 100, 0, span_of(""));
    symbol_table_add(&table, 100, 50, span_of("__libc_free"));
    symbol_table_add(&table, 100, 50, span_of("free"));
    symbol_table_add(&table, 100, 50, span_of("cf@OLD"));
    symbol_table_add(&table, 120, 0, span_of("")); // a second unwinding entry inside it
    symbol_table_sort(&table);
    assert_string_equal(name_at(&table, 99), "none");
    assert_string_equal(name_at(&table, 149), "free");
    assert_string_equal(name_at(&table, 150), "none");
    assert_string_equal(name_at(&table, 900), "unsized");
    symbol_table_free(&table);
}

TEST(only_executable_lines_are_mappings)
{
    Mappings mappings = {};
    mappings_parse(&mappings, span_of("1000-2000 r--p 00000000 fd:01 7   /bin/a\n"
                                      "2000-3000 r-xp 00001000 fd:01 7   /bin/a b (deleted)\n"
                                      "5000-6000 rwxp 00000000 00:00 0 \nnonsense\n"));
    assert_int_equal(mappings.count, 2);
    assert_string_equal(mappings_find(&mappings, 0x2fff)->path, "/bin/a b (deleted)");
    assert_int_equal(mappings_find(&mappings, 0x2000)->offset, 0x1000);
    assert_null(mappings_find(&mappings, 0x3000));
    mappings_free(&mappings);
}

TEST(the_latest_mapping_of_an_address_holds)
{
    enum { ADDRESSES = 64 };
    uint64_t offsets[ADDRESSES] = {}; // 0 where nothing is mapped
    Mappings mappings = {};
    uint64_t seed = 7;
    for (uint64_t turn = 1; turn < 500; turn++) {
        const uint64_t start = roll(&seed, ADDRESSES - 12);
        const Mapping mapping = {start, start + roll(&seed, 12), turn * 100, .path = "file"};
        mappings_add(&mappings, &mapping);
        for (uint64_t address = 0; address < ADDRESSES; address++) {
            if (address >= start && address < mapping.end) {
                offsets[address] = mapping.offset + address - start;
            }
            const Mapping *found = mappings_find(&mappings, address);
            assert_int_equal(found != NULL ? found->offset + address - found->start : 0,
                             offsets[address]);
        }
    }
    mappings_free(&mappings);
}

TEST(a_jit_map_is_followed_as_it_grows)
{
    char *path = format_string("/tmp/perf-%d.map", getpid());
    FILE *file = fopen(path, "wxe");
    assert_non_null(file);
    setvbuf(file, NULL, _IONBF, 0);
    FunctionSet set = {};
    JitSymbols *jit = jit_symbols_new(getpid());

    fputs("ff0 20 JS:*first a.js:1\nnonsense\n0x0000000000005000 0x10 ha", file);
    const Function *first = jit_symbols_find(jit, &set, 0x100f);
    unlink(path);
    assert_string_equal(first->symbol, "JS:*first a.js:1");
    assert_null(jit_symbols_find(jit, &set, 0x1010));
    assert_null(jit_symbols_find(jit, &set, 0x5000));

    fputs("lf written\n1000 8 second\n", file);
    usleep(2000); // After a miss, the file is left alone for a millisecond.
    assert_string_equal(jit_symbols_find(jit, &set, 0x5000)->symbol, "half written");
    assert_string_equal(jit_symbols_find(jit, &set, 0x1000)->symbol, "second");

    jit_symbols_free(jit);
    function_set_free(&set);
    fclose(file);
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_plainest_name_covers_its_size_and_no_more),
        cmocka_unit_test(only_executable_lines_are_mappings),
        cmocka_unit_test(the_latest_mapping_of_an_address_holds),
        cmocka_unit_test(a_jit_map_is_followed_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
