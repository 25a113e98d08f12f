// The calls that lead to a function. Each is confirmed by reading the whole of its caller.
#pragma once

#include "collectors/probes/code/body.h"

typedef ARRAY_OF(uint64_t) Addresses;

// Appends the slots in which the dynamic linker puts the address of this symbol.
void linkage_slots_find(const ElfFile *file, const char *symbol, Addresses *slots);

// Appends the calls to one of `callees`, which are entries or such slots; up to `most` in all.
// Those by way of a slot are found on x86-64 only.
void callers_find(const Code *code, const Addresses *callees, size_t most, Steps *calls);

// The call whose return address this is. False if there is none.
bool call_ending_at(const Code *code, uint64_t address, Instruction *call);
