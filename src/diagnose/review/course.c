#include "diagnose/review/course.h"

#include "model/evaluate.h"

static CoursePart sum_of(const CoursePart parts[], size_t count)
{
    CoursePart total = {};
    for (size_t index = 0; index < count; index++) {
        total.sum += parts[index].sum;
        total.known_count += parts[index].known_count;
    }
    return total;
}

static void join_neighbours(Course *course)
{
    for (size_t index = 0; index < COURSE_PARTS; index++) {
        course->parts[index] =
            index < COURSE_PARTS / 2 ? sum_of(&course->parts[2 * index], 2) : (CoursePart){};
    }
    course->doublings++;
}

void course_add(Course *course, double value)
{
    if (course->value_count >> course->doublings == COURSE_PARTS) {
        join_neighbours(course);
    }
    CoursePart *part = &course->parts[course->value_count++ >> course->doublings];
    part->sum += known_or_zero(value);
    part->known_count += !isnan(value);
}

Halves course_halves(const Course *course)
{
    const size_t middle = course->value_count / 2 >> course->doublings;
    const CoursePart earlier = sum_of(course->parts, middle);
    const CoursePart later = sum_of(course->parts + middle, COURSE_PARTS - middle);
    return (Halves){divide(earlier.sum, earlier.known_count), divide(later.sum, later.known_count)};
}
