// An INI file as lines, so that a bad one has a number and a change leaves the others as they are.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum IniLineKind {
    INI_REMARK, // blank, or a comment
    INI_SECTION,
    INI_ENTRY,
    INI_CONTINUATION, // of a list that ended in a comma; its entry has the whole value
    INI_FAULTY,
} IniLineKind;

// Sections and keys are in lower case, with underscores for hyphens and spaces.
typedef struct IniLine {
    IniLineKind kind;
    char *text;    // as it stands, with its line end
    char *section; // that it stands in; "" before the first, and NULL below a faulty heading
    char *key;
    char *value;        // without quotes or a comment
    bool is_heading;    // good or faulty
    size_t value_start; // where in the text the value stands, or all that a continuation adds
    size_t value_end;
} IniLine;

typedef ARRAY_OF(IniLine) IniFile;

// On failure errno says why, too.
bool ini_file_read(IniFile *file, const char *path, Error *error);
void ini_file_free(IniFile *file);

// Changes the key's last entry, or adds one. Entries above the first heading count as the
// section `first_section`'s.
void ini_file_set(IniFile *file, const char *first_section, const char *section, const char *key,
                  const char *value);
bool ini_file_write(const IniFile *file, const char *path, Error *error);
