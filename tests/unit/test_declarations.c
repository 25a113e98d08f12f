// Walks every declared table, column and field.
#include "tables/catalog.h"
#include "tests/unit/support/expect.h"

#define EXPECT_OF(field, condition)                                                      \
    do {                                                                                 \
        if (!(condition)) {                                                              \
            print_error("%s.%s: %s\n", (field)->table->name, (field)->name, #condition); \
            broken++;                                                                    \
        }                                                                                \
    } while (0)

// Every breach is printed before the test fails.
static size_t broken;

static void check_every_field(void (*check)(const TableType *, const Field *))
{
    broken = 0;
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        for (size_t index = 0; index < all_tables[id]->field_count; index++) {
            check(all_tables[id], all_tables[id]->fields[index]);
        }
    }
    assert_int_equal(broken, 0);
}

static bool is_name(const char *name)
{
    return name[0] >= 'a' && name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0';
}

static bool is_sentence(const char *help)
{
    return help != NULL && span_ends_with(span_of(help), ".");
}

// The first that fits counts. Other units have no ending.
static bool ends_in_its_unit(const Field *field)
{
    static const struct {
        const char *ending;
        Unit unit;
    } endings[] = {
        {"bytes_per_s", UNIT_BYTES_PER_SECOND},
        {"_per_s", UNIT_PER_SECOND},
        {"_pct", UNIT_PERCENT},
        {"_bytes", UNIT_BYTES},
        {"_seconds", UNIT_SECONDS},
        {"_hertz", UNIT_HERTZ},
        {"_celsius", UNIT_CELSIUS},
        {"_watts", UNIT_WATTS},
    };
    const Unit unit = field->unit == UNIT_CPU_TIME ? UNIT_SECONDS : field->unit;
    for (size_t index = 0; index < LENGTH_OF(endings); index++) {
        const bool has_ending = span_ends_with(span_of(field->name), endings[index].ending);
        if (has_ending || unit == endings[index].unit) {
            return has_ending && unit == endings[index].unit;
        }
    }
    return true;
}

static void check_words(const TableType *table, const Field *field)
{
    EXPECT_OF(field, is_name(field->name));
    EXPECT_OF(field, ends_in_its_unit(field));
    EXPECT_OF(field, field->title[0] != '\0');
    EXPECT_OF(field, is_sentence(field->help));
    EXPECT_OF(field, field_source(field) != NULL);
    EXPECT_OF(field, field_called(table, span_of(field->name)) == field);
    EXPECT_OF(field, field->alias == NULL || field_called(table, span_of(field->alias)) == field);
}

TEST(every_field_is_named_and_explained)
{
    check_every_field(check_words);
}

#define KIND(kind) (1U << (kind))

static bool all_are(const Field *field, const Operands *operands, unsigned kinds)
{
    for (size_t index = 0; index < operands->count; index++) {
        const ColumnId column = operands->columns[index];
        if (column >= field->table->column_count ||
            (KIND(field->table->columns[column].kind) & kinds) == 0) {
            return false;
        }
    }
    return true;
}

static unsigned kinds_for(const Field *field)
{
    const unsigned counters = KIND(COUNTER) | KIND(COUNTER32);
    if (field->derivation == DERIVE_FORMULA) {
        return ~0U;
    }
    if (field->derivation == DERIVE_RATE || field->derivation == DERIVE_DELTA) {
        return counters;
    }
    if (field->unit == UNIT_TEXT || field->unit == UNIT_ROWS) {
        return field->unit == UNIT_TEXT ? KIND(TEXT) : KIND(ROWS);
    }
    return counters | KIND(GAUGE) | KIND(LABEL) | KIND(REAL);
}

static void check_operands(const TableType *table, const Field *field)
{
    EXPECT_OF(field, field_belongs_to(field, table));
    EXPECT_OF(field, all_are(field, &field->of, kinds_for(field)));
    EXPECT_OF(field, all_are(field, &field->less, kinds_for(field)));
    EXPECT_OF(field, all_are(field, &field->per, kinds_for(field)));
    if (field->derivation == DERIVE_TOTAL || field->derivation == DERIVE_PEAK) {
        EXPECT_OF(field, field->over->unit == field->unit);
        EXPECT_OF(field, field->derivation == DERIVE_PEAK || field->over->table->totalled);
    } else if (field->derivation == DERIVE_FORMULA) {
        EXPECT_OF(field, field_is_number(field) == (field->formula != NULL));
    } else {
        EXPECT_OF(field, field->of.count > 0);
        EXPECT_OF(field, (field->per.count > 0) == (field->derivation == DERIVE_RATIO));
    }
}

TEST(every_field_derives_from_the_right_kind_of_column)
{
    check_every_field(check_operands);
}

TEST(every_table_and_column_has_a_name_of_its_own)
{
    for (size_t id = 0; id < TABLE_COUNT; id++) {
        const TableType *table = all_tables[id];
        assert_int_equal(table->id, id);
        assert_true(is_name(table->name) && is_sentence(table->help));
        assert_ptr_equal(table_named(span_of(table->name)), table);
        for (ColumnId column = 0; column < table->column_count; column++) {
            assert_true(is_name(table->columns[column].name));
            for (ColumnId other = 0; other < column; other++) {
                assert_string_not_equal(table->columns[column].name, table->columns[other].name);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_is_named_and_explained),
        cmocka_unit_test(every_field_derives_from_the_right_kind_of_column),
        cmocka_unit_test(every_table_and_column_has_a_name_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
