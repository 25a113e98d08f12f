#include "diagnose/leaders.h"

void leaders_offer(Leaders *leaders, const Reading *reading, double score)
{
    const bool is_full = leaders->count == MAX_LEADERS;
    if (!(score > (is_full ? leaders->items[MAX_LEADERS - 1].score : 0))) {
        return;
    }
    size_t place = is_full ? MAX_LEADERS - 1 : leaders->count++;
    for (; place > 0 && leaders->items[place - 1].score < score; place--) {
        leaders->items[place] = leaders->items[place - 1];
    }
    leaders->items[place] = (Leader){reading, score};
}

Leaders leaders_moved(const Sample *sample, const TableType *table, const Field *field)
{
    const Readings *readings = sample_table(sample, table);
    Leaders leaders = {};
    for (size_t index = 0; index < readings->moved_count; index++) {
        const Reading *reading = moved_reading(readings, index);
        leaders_offer(&leaders, reading, reading_number(reading, field));
    }
    return leaders;
}

Leaders leaders_of_all(const Sample *sample, const TableType *table, const Field *field)
{
    const Readings *readings = sample_table(sample, table);
    Leaders leaders = {};
    for (size_t index = 0; index < readings->count; index++) {
        const Reading *reading = &readings->items[index];
        leaders_offer(&leaders, reading, reading_number(reading, field));
    }
    return leaders;
}
