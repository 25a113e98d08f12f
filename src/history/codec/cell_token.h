#pragma once

// What stands for one cell. Any higher token is a change from the base's number.
typedef enum CellToken {
    CELL_SAME = 0,
    CELL_UNKNOWN = 1,
    CELL_LITERAL = 2,
} CellToken;
