// An internet address with its port, as people write it.
#pragma once

#include <netinet/in.h>

typedef struct Endpoint {
    char text[INET6_ADDRSTRLEN + sizeof "[]:65535"];
} Endpoint;

// An IPv4 address that is mapped into IPv6 is shown as the IPv4 address that it is, and port 0 as
// *.
Endpoint endpoint_text(int family, const uint32_t *words, uint16_t port);
