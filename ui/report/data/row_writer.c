#include "ui/report/data/row_writer.h"

#include "model/sample.h"
#include "tables/catalog.h"
#include "ui/report/plain.h"

#include <stdlib.h>

// What two neighbouring rows have in common.
typedef enum RowOverlap {
    LIKE_IN_REST = 1 << 0,  // neither changed, and they know the same columns
    LIKE_IN_OWNER = 1 << 1, // they are threads of one process
} RowOverlap;

typedef struct CachedField {
    const Field *field;
    bool is_number;
    unsigned repeats_with; // the likeness under which its value is the same
    size_t lead_length;
    uint64_t number_bits;
    Buffer text; // the lead and the last value
} CachedField;

struct RowWriter {
    const Notation *notation;
    const Reading *last;
    const Reading *last_owner;
    ARRAY_OF(CachedField) slots;
};

static unsigned likeness_that_repeats(const TableType *table, const Field *field)
{
    const bool is_rise = field->derivation == DERIVE_DELTA || field->derivation == DERIVE_RATE;
    if ((!is_rise && field->derivation != DERIVE_CURRENT) || field->less.count > 0) {
        return 0;
    }
    size_t own = 0;
    for (size_t index = 0; index < field->of.count; index++) {
        own += field->of.columns[index] < table->column_count;
    }
    if (own == 0) {
        return LIKE_IN_OWNER;
    }
    return is_rise && own == field->of.count ? LIKE_IN_REST : 0;
}

RowWriter *row_writer_new(const Notation *notation, const TableType *table,
                          const ShownFields *fields)
{
    RowWriter *writer = NEW(RowWriter);
    writer->notation = notation;
    for (size_t index = 0; index < fields->count; index++) {
        const Field *field = fields->items[index].field;
        CachedField slot = {field, field_is_number(field), likeness_that_repeats(table, field)};
        notation->append_lead(&slot.text, field, index);
        slot.lead_length = slot.text.length;
        if (slot.is_number) {
            plain_append_value(&slot.text, field->unit, 0);
        }
        ARRAY_PUSH(&writer->slots, slot);
    }
    return writer;
}

void row_writer_free(RowWriter *writer)
{
    for (size_t index = 0; index < writer->slots.count; index++) {
        buffer_free(&writer->slots.items[index].text);
    }
    free(writer->slots.items);
    free(writer);
}

static bool rest_alike(const Reading *left, const Reading *right)
{
    return left->now == left->before && right->now == right->before &&
           memcmp(left->now->known, right->now->known, sizeof left->now->known) == 0;
}

static unsigned likeness_to_last(RowWriter *writer, const Reading *reading)
{
    const Reading *last = writer->last;
    const Reading *last_owner = writer->last_owner;
    writer->last = reading;
    writer->last_owner = reading != NULL ? reading_owner(reading) : NULL;
    if (reading == NULL || last == NULL || reading->seconds != last->seconds) {
        return 0;
    }
    return (rest_alike(reading, last) ? LIKE_IN_REST : 0) |
           (last_owner != NULL && last_owner == writer->last_owner ? LIKE_IN_OWNER : 0);
}

static void renew(CachedField *slot, const Notation *notation, const Reading *reading)
{
    if (!slot->is_number) {
        slot->text.length = slot->lead_length;
        notation->append_other(&slot->text, reading, slot->field);
        return;
    }
    const double number = reading_number(reading, slot->field);
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    if (bits == slot->number_bits) {
        return;
    }
    slot->number_bits = bits;
    slot->text.length = slot->lead_length;
    if (isnan(number)) {
        buffer_append_string(&slot->text, notation->unknown_number);
    } else {
        plain_append_value(&slot->text, slot->field->unit, number);
    }
}

void row_writer_append(RowWriter *writer, Buffer *out, const Reading *reading)
{
    const unsigned likeness = likeness_to_last(writer, reading);
    for (size_t index = 0; index < writer->slots.count; index++) {
        CachedField *slot = &writer->slots.items[index];
        if ((slot->repeats_with & likeness) == 0) {
            renew(slot, writer->notation, reading);
        }
        buffer_append(out, slot->text.bytes, slot->text.length);
    }
}
