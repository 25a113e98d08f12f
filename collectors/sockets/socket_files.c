// "0: LOCAL:PORT PEER:PORT STATE SEND:RECEIVE TIMER RETRIES UID TIMEOUT INODE REFS POINTER DROPS",
// in hexadecimal up to the uid. An address is the words of the socket as they lie in memory.
#include "collectors/sockets/socket_files.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DIGITS_PER_WORD = 8, ADDRESS_WORDS = 4 };

static bool take_end(Span *line, uint32_t address[ADDRESS_WORDS], uint16_t *port)
{
    Span word;
    Span digits;
    uint64_t number = 0;
    if (!span_take_word(line, &word) || !span_take_until(&word, ':', &digits)) {
        return false;
    }
    for (size_t place = 0; place < ADDRESS_WORDS && place < digits.length / DIGITS_PER_WORD;
         place++) {
        span_take_hex(&(Span){digits.bytes + place * DIGITS_PER_WORD, DIGITS_PER_WORD}, &number);
        address[place] = (uint32_t)number;
    }
    const bool has_port = span_take_hex(&word, &number);
    *port = htons((uint16_t)number);
    return has_port;
}

static bool skip_words(Span *line, size_t count)
{
    Span word;
    while (count > 0 && span_take_word(line, &word)) {
        count--;
    }
    return count == 0;
}

bool socket_line_take(Span *line, struct inet_diag_msg *socket)
{
    struct inet_diag_sockid *id = &socket->id;
    uint64_t state = 0;
    uint64_t unsent = 0;
    uint64_t unread = 0;
    uint64_t uid = 0;
    uint64_t inode = 0;
    if (!skip_words(line, 1) || !take_end(line, id->idiag_src, &id->idiag_sport) ||
        !take_end(line, id->idiag_dst, &id->idiag_dport) || !span_take_hex(line, &state) ||
        !span_take_hex(line, &unsent) || !span_take_prefix(line, ":") ||
        !span_take_hex(line, &unread) || !skip_words(line, 2) || !span_take_unsigned(line, &uid) ||
        !skip_words(line, 1) || !span_take_unsigned(line, &inode)) {
        return false;
    }
    socket->idiag_state = (uint8_t)state;
    socket->idiag_wqueue = (uint32_t)unsent;
    socket->idiag_rqueue = (uint32_t)unread;
    socket->idiag_uid = (uint32_t)uid;
    socket->idiag_inode = (uint32_t)inode;
    return true;
}

// TCP's listeners come first, so the connections are never read.
static void read_listing(FILE *file, uint8_t family, uint8_t protocol, ListedSocketVisitor visit,
                         void *context)
{
    char text[256];
    while (fgets(text, sizeof text, file) != NULL) {
        Span line = span_of(text);
        struct inet_diag_msg socket = {family};
        if (!socket_line_take(&line, &socket)) {
            continue;
        }
        if (protocol == IPPROTO_TCP && socket.idiag_state != TCP_LISTEN) {
            return;
        }
        int64_t drops = -1;
        if (protocol == IPPROTO_UDP && skip_words(&line, 2)) {
            span_take_signed(&line, &drops);
        }
        visit(&(SocketReport){&socket, .cookie = socket.idiag_inode}, drops, context);
    }
}

void socket_files_read(KernelFiles *files, const char *folder, uint8_t protocol,
                       ListedSocketVisitor visit, void *context)
{
    static const uint8_t families[] = {AF_INET, AF_INET6};
    for (size_t index = 0; index < LENGTH_OF(families); index++) {
        const int descriptor =
            kernel_open(files, "%s/%s%s", folder, protocol == IPPROTO_TCP ? "tcp" : "udp",
                        families[index] == AF_INET6 ? "6" : "");
        FILE *file = descriptor >= 0 ? fdopen(descriptor, "r") : NULL;
        if (file != NULL) {
            read_listing(file, families[index], protocol, visit, context);
            fclose(file);
        } else if (descriptor >= 0) {
            close(descriptor);
        }
    }
}
