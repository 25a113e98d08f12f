// The few rows with the highest scores.
#pragma once

#include "model/sample.h"

enum { MAX_LEADERS = 5 };

typedef struct Leader {
    const Reading *reading;
    double score;
} Leader;

// It starts zeroed.
typedef struct Leaders {
    Leader items[MAX_LEADERS]; // highest first; of equals, the one offered first
    size_t count;
} Leaders;

// Scores that are unknown or not above 0 are passed over.
void leaders_offer(Leaders *leaders, const Reading *reading, double score);

// Among the rows that moved, and among all.
Leaders leaders_moved(const Sample *sample, const TableType *table, const Field *field);
Leaders leaders_of_all(const Sample *sample, const TableType *table, const Field *field);
