// A process's sockets in words. /proc/PID/net shows its own network namespace, which sock_diag
// does not. These files list every socket there, so each is read only as far as needed.
#include "collectors/inspection/look.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>

enum {
    MAX_LINES = 250000, // of each file
    MAX_WORDS = 10,
    HEX_DIGITS_PER_WORD = 8,
};

// The address is the bytes as 32-bit words of this machine, then ":" and the port, all in hex.
static void append_endpoint(Buffer *out, Span text)
{
    Span digits = {};
    span_take_until(&text, ':', &digits);
    uint32_t words[4] = {};
    const size_t count = digits.length / HEX_DIGITS_PER_WORD == LENGTH_OF(words) ? 4 : 1;
    for (size_t index = 0; index < count && digits.length >= HEX_DIGITS_PER_WORD; index++) {
        Span word = {digits.bytes + index * HEX_DIGITS_PER_WORD, HEX_DIGITS_PER_WORD};
        uint64_t number = 0;
        span_take_hex(&word, &number);
        words[index] = (uint32_t)number;
    }
    uint64_t port = 0;
    span_take_hex(&text, &port);
    char address[INET6_ADDRSTRLEN];
    inet_ntop(count == 1 ? AF_INET : AF_INET6, words, address, sizeof address);
    buffer_printf(out, count == 1 ? "%s:%u" : "[%s]:%u", address, (unsigned)port);
}

static void describe_internet(Buffer *out, const Span words[], Span)
{
    append_endpoint(out, words[1]);
    Span state_text = words[3];
    uint64_t state = 0;
    span_take_hex(&state_text, &state);
    if (state == TCP_LISTEN) {
        buffer_append_string(out, " (listening)");
    } else if (state != TCP_CLOSE) {
        buffer_append_string(out, " -> ");
        append_endpoint(out, words[2]);
        buffer_append_string(out, state == TCP_CLOSE_WAIT ? " (closed by the peer)" : "");
        buffer_append_string(out, state == TCP_SYN_SENT ? " (connecting)" : "");
    }
}

static void describe_unix(Buffer *out, const Span[], Span rest)
{
    const Span path = span_trim(rest);
    buffer_append(out, path.bytes, path.length);
}

typedef struct SocketFile {
    const char *file;
    const char *type;
    size_t inode_word;
    // `rest` is what follows the inode.
    void (*describe)(Buffer *out, const Span words[], Span rest);
} SocketFile;

static void take_line(const SocketFile *listing, Span line, KeyMap *by_inode)
{
    Span words[MAX_WORDS];
    for (size_t index = 0; index <= listing->inode_word; index++) {
        if (!span_take_word(&line, &words[index])) {
            return;
        }
    }
    Key key = {};
    if (!span_take_unsigned(&words[listing->inode_word], &key.major)) {
        return;
    }
    for (Row *row; (row = key_map_remove(by_inode, key)) != NULL; key.minor++) {
        Buffer target = {};
        listing->describe(&target, words, line);
        row_set_string(row, DESCRIPTOR_TYPE, listing->type);
        if (target.length > 0) {
            row_set_text(row, DESCRIPTOR_TARGET, buffer_span(&target));
        }
        buffer_free(&target);
    }
}

static void read_listing(const InspectionRead *look, const SocketFile *listing, KeyMap *by_inode)
{
    const int descriptor = kernel_open(look->files, "proc/%d/net/%s", look->pid, listing->file);
    if (descriptor < 0) {
        return;
    }
    FILE *file = allocation_checked(fdopen(descriptor, "r"));
    char line[512];
    for (int count = 0; count < MAX_LINES && by_inode->count > 0 && fgets(line, sizeof line, file);
         count++) {
        take_line(listing, span_of(line), by_inode);
    }
    fclose(file);
}

void describe_sockets(const InspectionRead *look, KeyMap *by_inode)
{
    static const SocketFile listings[] = {
        {"unix", "unix", 6, describe_unix},    {"udp", "udp", 9, describe_internet},
        {"udp6", "udp", 9, describe_internet}, {"tcp", "tcp", 9, describe_internet},
        {"tcp6", "tcp", 9, describe_internet},
    };
    for (size_t index = 0; index < LENGTH_OF(listings) && by_inode->count > 0; index++) {
        read_listing(look, &listings[index], by_inode);
    }
}
