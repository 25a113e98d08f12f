// The errors that each memory controller has counted. The key is {its number}.
#pragma once

#include "schema/schema.h"

// clang-format off
#define ECC_COLUMNS(COLUMN) \
    COLUMN(ECC_CONTROLLER,  "controller",  TEXT,    RAW_PLAIN) \
    COLUMN(ECC_CORRECTED,   "corrected",   COUNTER, RAW_PLAIN) \
    COLUMN(ECC_UNCORRECTED, "uncorrected", COUNTER, RAW_PLAIN) \
    COLUMN(ECC_MODULE,      "module",      TEXT,    RAW_PLAIN)

#define ECC_FIELDS(FIELD) \
    FIELD(ecc, controller, "CONTROLLER", UNIT_TEXT, "The kernel's name for the memory controller.", \
          CURRENT(ECC_CONTROLLER), .priority = 1) \
    FIELD(ecc, corrected_errors, "CORRECTED", UNIT_COUNT, "Errors that ECC corrected in this interval.", \
          DELTA(ECC_CORRECTED), .priority = 1, .role = USE_ERRORS) \
    FIELD(ecc, uncorrected_errors, "UNCORRECTED", UNIT_COUNT, "Those that it could not correct.", \
          DELTA(ECC_UNCORRECTED), .priority = 1, .role = USE_ERRORS) \
    FIELD(ecc, corrected_errors_ever, "CORREVER", UNIT_COUNT, "Corrected errors since the boot.", \
          CURRENT(ECC_CORRECTED), .priority = 2) \
    FIELD(ecc, uncorrected_errors_ever, "UNCORREVER", UNIT_COUNT, "Uncorrected errors since the boot.", \
          CURRENT(ECC_UNCORRECTED), .priority = 2) \
    FIELD(ecc, module, "MODULE", UNIT_TEXT, "The label of the memory module with the latest errors.", \
          CURRENT(ECC_MODULE), .priority = 2)
// clang-format on

DECLARE_TABLE(ecc, ECC_COLUMNS, ECC_FIELDS);
