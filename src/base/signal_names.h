// The names of signals, which only recent releases of glibc know.
#pragma once

// "SEGV" for SIGSEGV. NULL for a real-time signal, or for a number that is no signal.
const char *signal_name(int number);
