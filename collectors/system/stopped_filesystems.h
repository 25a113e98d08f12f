// Follows what the kernel's log says of filesystems that an error has stopped.
#pragma once

#include "base/key_map.h"
#include "base/span.h"

// Takes each message in turn. `stopped` is as in Notes, and its values need no freeing.
void follow_filesystem_message(KeyMap *stopped, Span text);
