#include "collectors/reading/endpoint.h"

#include <arpa/inet.h>
#include <stdio.h>

Endpoint endpoint_text(int family, const uint32_t *words, uint16_t port)
{
    const bool is_mapped =
        family == AF_INET6 && words[0] == 0 && words[1] == 0 && words[2] == htonl(0xffff);
    const bool is_short = family == AF_INET || is_mapped;
    char address[INET6_ADDRSTRLEN] = "";
    inet_ntop(is_short ? AF_INET : AF_INET6, is_mapped ? &words[3] : words, address,
              sizeof address);
    char number[sizeof "65535"] = "*";
    if (port != 0) {
        snprintf(number, sizeof number, "%u", port);
    }
    Endpoint endpoint;
    snprintf(endpoint.text, sizeof endpoint.text, is_short ? "%s:%s" : "[%s]:%s", address, number);
    return endpoint;
}
