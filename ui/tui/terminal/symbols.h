// The characters that are not letters, in Unicode and in ASCII. Each is one column wide.
#pragma once

#include <wchar.h>

enum { RISE_STEPS = 8, HEAT_STEPS = 5, METER_PARTS = 3 };

typedef struct Symbols {
    const wchar_t *rises; // from empty, in RISE_STEPS to a full cell
    const wchar_t *heats; // from nothing, in HEAT_STEPS to the most
    const wchar_t *meter; // its METER_PARTS
    // From none to four dots, standing and hanging, where there is no braille. Else NULL.
    const wchar_t *coarse_dots[2];
    wchar_t bar, bar_half, bar_track;
    wchar_t rule, axis;
    wchar_t ellipsis, dot;
    wchar_t calm, note, warning, critical, victim;
    wchar_t up, down;
    wchar_t falling, rising; // the order of a sorted column
    wchar_t trunk, branch, last_branch, folded;
    wchar_t chosen;
} Symbols;

// Those that the locale can show.
const Symbols *symbols(void);
