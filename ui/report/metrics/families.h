// A report's tables as Prometheus metric families, worked out from their declarations.
#pragma once

#include "ui/report/report.h"

typedef enum FamilySource {
    FAMILY_OF_COUNTER, // a raw column
    FAMILY_OF_FIELD,
    FAMILY_OF_TEXTS, // always 1, with the row's texts as labels
    FAMILY_OF_OWN,   // its writer supplies the values
} FamilySource;

typedef struct Family {
    char *name; // of a counter, without _total
    char *help;
    const char *unit; // the end of its name, or NULL
    FamilySource source;
    ColumnId column;
    const Field *field;
} Family;

typedef ARRAY_OF(const Field *) FieldList;

// The families of one section, which are neighbours in the list.
typedef struct FamilyGroup {
    const Section *section;
    FieldList labels; // which tell its rows apart
    FieldList texts;
    bool gives_rates; // of the last interval, where there are no raw counters to give
    size_t first;
    size_t count;
} FamilyGroup;

typedef struct Families {
    ARRAY_OF(Family) all;
    ARRAY_OF(FamilyGroup) groups;
} Families;

// The finding table's two families.
enum { FAMILY_OF_SEVERITIES, FAMILY_OF_FINDINGS };

Families families_of(const Report *report);
void families_free(Families *families);

typedef enum Dialect {
    DIALECT_OPENMETRICS,
    DIALECT_TEXTFILE, // Prometheus's text format 0.0.4
} Dialect;

void family_append_heading(Buffer *out, const Family *family, Dialect dialect);
// The name, the labels and a space.
void family_append_series(Buffer *out, const Family *family, Span labels);

// Adds `name="value"` to a list of labels. An unknown or empty value is left out.
void labels_add(Buffer *labels, const char *name, const char *value);
