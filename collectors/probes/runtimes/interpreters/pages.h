// A process's memory for work that runs in the helper of outside.h, and nowhere else. Whole pages
// are kept, so that what lies together is read in one call and at one instant.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Forgets all pages. Each piece of work begins with it.
void pages_open(int memory);
// False unless all the bytes were there.
bool pages_read(uint64_t address, void *out, size_t bytes);
// 0 where there is none.
uint64_t pages_word(uint64_t address);
