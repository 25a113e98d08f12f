// Finds the sound frames in one volume of a store, and steps over whatever lies between them.
#pragma once

#include "history/store.h"

enum {
    // What has no frame this far in is not a recording.
    MAX_BYTES_BEFORE_A_FRAME = 16 << 20
};

// It starts zeroed but for the store and the place.
typedef struct Scanner {
    Store *store;
    Place place;       // of the next byte to look at
    Place frame_place; // of the frame that was returned last
    uint64_t limit;    // no frame is looked for from this offset on; 0 for none
    // More may be written, so a frame that is not whole is waited for instead of being damage.
    bool awaits_more;

    uint64_t skipped_bytes; // the caller resets these two
    int error_number;
    bool is_pipe_closed;

    Buffer window;
    size_t passed; // bytes of the window before `place`
    uint64_t suspect_until;
} Scanner;

void scanner_free(Scanner *scanner);
void scanner_move(Scanner *scanner, Place place);

// False when there is no further frame for now. The payload is valid until the next call.
bool scanner_next(Scanner *scanner, Frame *frame);
// Makes the frame that was just returned the next one again.
void scanner_put_back(Scanner *scanner, const Frame *frame);
