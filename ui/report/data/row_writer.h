// Rows in a machine format. A row mostly has the values of the one before it, so each field keeps
// its last text, and is neither formatted nor, where that is certain, evaluated again.
#pragma once

#include "base/buffer.h"
#include "model/reading.h"
#include "ui/views/columns.h"

typedef struct Notation {
    // What stands before the value at `place` in its row.
    void (*append_lead)(Buffer *out, const Field *field, size_t place);
    const char *unknown_number;
    // Text, or child rows.
    void (*append_other)(Buffer *out, const Reading *reading, const Field *field);
} Notation;

typedef struct RowWriter RowWriter;

// It serves the rows of one table in one sample.
RowWriter *row_writer_new(const Notation *notation, const TableType *table,
                          const ShownFields *fields);
void row_writer_free(RowWriter *writer);

// A NULL reading knows nothing.
void row_writer_append(RowWriter *writer, Buffer *out, const Reading *reading);
