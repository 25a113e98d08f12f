#include "tables/socket.h"

#include "model/evaluate.h"
#include "tables/birth.h"
#include "tables/define.h"
#include "tables/netns.h"

#include <netinet/tcp.h>

static const char *protocol_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {
        [SOCKET_LISTENER] = "tcp",
        [SOCKET_CONNECTION] = "tcp",
        [SOCKET_UDP] = "udp",
    };
    return reading_choice(reading, SOCKET_KIND, names, LENGTH_OF(names));
}

static const char *state_name(const Reading *reading, const Field *)
{
    static const char *const names[] = {
        [TCP_ESTABLISHED] = "established", [TCP_SYN_SENT] = "syn-sent",
        [TCP_SYN_RECV] = "syn-recv",       [TCP_FIN_WAIT1] = "fin-wait-1",
        [TCP_FIN_WAIT2] = "fin-wait-2",    [TCP_TIME_WAIT] = "time-wait",
        [TCP_CLOSE] = "unconnected",       [TCP_CLOSE_WAIT] = "close-wait",
        [TCP_LAST_ACK] = "last-ack",       [TCP_LISTEN] = "listen",
        [TCP_CLOSING] = "closing",
    };
    return reading_choice(reading, SOCKET_STATE, names, LENGTH_OF(names));
}

bool is_loopback_address(const char *address)
{
    return span_starts_with(span_of(address), "127.") ||
           span_starts_with(span_of(address), "[::1]");
}

bool listens_on_any_address(const Reading *listener)
{
    const char *address = reading_text(listener, &socket_local);
    return address == NULL || span_starts_with(span_of(address), "0.0.0.0:") ||
           span_starts_with(span_of(address), "[::]:");
}

DEFINE_TABLE(socket, SOCKET_COLUMNS, SOCKET_FIELDS,
             .help = "Each TCP and UDP socket, with its queues, traffic and owner.",
             .source = "sock_diag", .expensive = true, .starts_from_zero = key_tells_birth);
