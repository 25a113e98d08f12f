#include "base/spelling.h"

#include <ctype.h>
#include <sys/param.h>

enum {
    MAX_COMPARED_LETTERS = 64,
    // What one wrong letter costs, against 1 for each letter of a word that was left unfinished.
    EDIT_COST = 8
};

static bool is_alike(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

size_t spelling_distance(Span word, Span candidate)
{
    const size_t rows = MIN(word.length, MAX_COMPARED_LETTERS);
    const size_t columns = MIN(candidate.length, MAX_COMPARED_LETTERS);
    size_t edits[MAX_COMPARED_LETTERS + 1][MAX_COMPARED_LETTERS + 1];
    size_t distance = SIZE_MAX;
    for (size_t column = 0; column <= columns; column++) {
        for (size_t row = 0; row <= rows; row++) {
            if (row == 0 || column == 0) {
                edits[row][column] = row + column;
                continue;
            }
            const char *typed = &word.bytes[row - 1];
            const char *valid = &candidate.bytes[column - 1];
            size_t least = MIN(edits[row - 1][column], edits[row][column - 1]) + 1;
            least = MIN(least, edits[row - 1][column - 1] + !is_alike(*typed, *valid));
            if (row > 1 && column > 1 && is_alike(typed[0], valid[-1]) &&
                is_alike(typed[-1], valid[0])) {
                least = MIN(least, edits[row - 2][column - 2] + 1);
            }
            edits[row][column] = least;
        }
        distance = MIN(distance, edits[rows][column] * EDIT_COST + (columns - column));
    }
    return distance;
}
