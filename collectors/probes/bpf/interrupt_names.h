// What softirqs and the interrupts without a handler are called.
#pragma once

#include <stdint.h>

// Both give NULL for a number that they do not know.
const char *softirq_name(uint32_t number);
const char *vector_name(uint32_t vector);
