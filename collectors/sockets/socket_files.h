// The listeners and UDP sockets of a namespace that cannot be entered, from its /proc/net. Those
// files are expensive, and tell neither a listener's backlog nor a buffer's size.
#pragma once

#include "collectors/reading/kernel_files.h"
#include "collectors/sockets/diag.h"

// A line of such a file, or false for the heading. Leaves what follows the inode in `line`.
bool socket_line_take(Span *line, struct inet_diag_msg *socket);

// `drops` is negative where the file has none.
typedef void (*ListedSocketVisitor)(const SocketReport *report, int64_t drops, void *context);

void socket_files_read(KernelFiles *files, const char *folder, uint8_t protocol,
                       ListedSocketVisitor visit, void *context);
