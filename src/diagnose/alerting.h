// What a check is told to report besides the rules' findings, and what to leave out.
#pragma once

#include "diagnose/conditions.h"
#include "diagnose/ignores.h"
#include "diagnose/scope.h"

typedef struct Finding Finding;

// It starts zeroed, and then changes nothing.
typedef struct Alerting {
    Conditions conditions;
    Ignores ignores;
    TaskScope scope;
} Alerting;

void alerting_free(Alerting *alerting);
// Adds what its conditions and its scope read.
void alerting_want(const Alerting *alerting, Wants *wants);

// Whether a condition is tested on that row: not on usetop, nor on a process outside the scope.
bool alerting_tests_row(const Alerting *alerting, const Reading *row);
// Whether a finding is to be reported. Where that is for tasks of the scope which were not among
// the first few culprits or victims, it lists those too.
bool alerting_admits(const Alerting *alerting, Finding *finding);
