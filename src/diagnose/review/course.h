// How one figure went over a period of any length, in constant memory.
#pragma once

#include <stddef.h>

enum { COURSE_PARTS = 512 };

typedef struct CoursePart {
    double sum;
    double known_count;
} CoursePart;

// It starts zeroed. Each part holds 2 to the power of `doublings` values in a row.
typedef struct Course {
    CoursePart parts[COURSE_PARTS];
    size_t value_count;
    unsigned doublings;
} Course;

// The means of a course's two halves; NAN for one in which nothing is known.
typedef struct Halves {
    double earlier;
    double later;
} Halves;

// `value` is NAN where it is not known.
void course_add(Course *course, double value);
Halves course_halves(const Course *course);
