// The tables and notes of usetop why.
#pragma once

#include "collectors/probes/why/chain.h"
#include "collectors/probes/why/hot_code.h"

void spent_results(const Expenses *expenses, const WaitTree *tree, ProbeResults *results);
void chain_results(const WaitChain *chain, const HotCode *hot_code, ProbeResults *results);
// `hidden` has bits of Hidden.
void note_hidden(unsigned hidden, ProbeResults *results);
