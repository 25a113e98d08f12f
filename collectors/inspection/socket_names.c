// A process's sockets in words. /proc/PID/net shows its own network namespace, which sock_diag
// does not. These files list every socket there, so each is read only as far as needed.
#include "collectors/inspection/look.h"
#include "collectors/reading/endpoint.h"
#include "collectors/sockets/socket_files.h"

#include <netinet/tcp.h>
#include <stdio.h>

enum {
    MAX_LINES = 250000, // of each file
    WORDS_BEFORE_UNIX_INODE = 6,
};

typedef struct SocketFile {
    const char *file;
    const char *type;
    uint8_t family;
} SocketFile;

static void describe_internet(Buffer *out, const struct inet_diag_msg *socket)
{
    const struct inet_diag_sockid *id = &socket->id;
    const uint8_t state = socket->idiag_state;
    buffer_append_string(
        out, endpoint_text(socket->idiag_family, id->idiag_src, ntohs(id->idiag_sport)).text);
    if (state == TCP_LISTEN) {
        buffer_append_string(out, " (listening)");
    } else if (state != TCP_CLOSE) {
        buffer_printf(
            out, " -> %s",
            endpoint_text(socket->idiag_family, id->idiag_dst, ntohs(id->idiag_dport)).text);
        buffer_append_string(out, state == TCP_CLOSE_WAIT ? " (closed by the peer)" : "");
        buffer_append_string(out, state == TCP_SYN_SENT ? " (connecting)" : "");
    }
}

// Names every descriptor that leads to the socket.
static void name_socket(KeyMap *by_inode, uint64_t inode, const char *type, Span target)
{
    Key key = {inode};
    for (Row *row; (row = key_map_remove(by_inode, key)) != NULL; key.minor++) {
        row_set_string(row, DESCRIPTOR_TYPE, type);
        if (target.length > 0) {
            row_set_text(row, DESCRIPTOR_TARGET, target);
        }
    }
}

static void take_unix_line(const SocketFile *listing, Span line, KeyMap *by_inode)
{
    for (size_t index = 0; index < WORDS_BEFORE_UNIX_INODE; index++) {
        span_take_word(&line, &(Span){});
    }
    uint64_t inode = 0;
    if (span_take_unsigned(&line, &inode)) {
        name_socket(by_inode, inode, listing->type, span_trim(line));
    }
}

static void take_internet_line(const SocketFile *listing, Span line, KeyMap *by_inode)
{
    struct inet_diag_msg socket = {listing->family};
    if (socket_line_take(&line, &socket) &&
        key_map_get(by_inode, (Key){socket.idiag_inode}) != NULL) {
        Buffer target = {};
        describe_internet(&target, &socket);
        name_socket(by_inode, socket.idiag_inode, listing->type, buffer_span(&target));
        buffer_free(&target);
    }
}

static void read_listing(const InspectionRead *look, const SocketFile *listing, KeyMap *by_inode)
{
    const int descriptor =
        kernel_open(look->files, "proc/%d/net/%s", look->living_id, listing->file);
    if (descriptor < 0) {
        return;
    }
    FILE *file = allocation_checked(fdopen(descriptor, "r"));
    char line[512];
    for (int count = 0; count < MAX_LINES && by_inode->count > 0 && fgets(line, sizeof line, file);
         count++) {
        if (listing->family == AF_UNIX) {
            take_unix_line(listing, span_of(line), by_inode);
        } else {
            take_internet_line(listing, span_of(line), by_inode);
        }
    }
    fclose(file);
}

void describe_sockets(const InspectionRead *look, KeyMap *by_inode)
{
    static const SocketFile listings[] = {
        {"unix", "unix", AF_UNIX}, {"udp", "udp", AF_INET},   {"udp6", "udp", AF_INET6},
        {"tcp", "tcp", AF_INET},   {"tcp6", "tcp", AF_INET6},
    };
    for (size_t index = 0; index < LENGTH_OF(listings) && by_inode->count > 0; index++) {
        read_listing(look, &listings[index], by_inode);
    }
}
