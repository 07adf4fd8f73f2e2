/* Any bytes on a telnet connection leave the game sound. They are answered with whole telnet
 * commands and with text, whose only escape sequences are colours. */
#include "test/fuzz/playground.h"

#include "server/net/telnet.h"

#include <libtelnet.h>
#include <string.h>

/* Returns the size of the telnet command or the colour at `bytes`, or 0 if text is there. */
static size_t control_size(const char *bytes)
{
    if (bytes[0] == '\033') {
        REQUIRE(bytes[1] == '[');
        size_t size = 2 + strspn(bytes + 2, "0123456789;");
        REQUIRE(bytes[size] == 'm');
        return size + 1;
    }
    if ((uint8_t)bytes[0] != TELNET_IAC)
        return 0;
    uint8_t command = (uint8_t)bytes[1];
    REQUIRE(command == TELNET_GA || command == TELNET_EOR || command >= TELNET_WILL);
    return command >= TELNET_WILL && command <= TELNET_DONT ? 3 : 2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fb_buffer sent = {0};
    playground_connect(telnet_protocol, (struct span){(const char *)data, size}, &sent);

    /* A client that asks for an echo gets its own bytes back, which need not be UTF-8. */
    static const uint8_t do_echo[] = {TELNET_IAC, TELNET_DO, TELNET_TELOPT_ECHO};
    bool may_echo = memmem(data, size, do_echo, sizeof do_echo) != NULL;

    size_t length = 0;
    for (size_t at = 0, skipped; at < sent.length; at += MAX(skipped, 1)) {
        skipped = control_size(sent.data + at);
        REQUIRE(skipped <= sent.length - at);
        if (skipped == 0 && !(may_echo && sent.data[at] & 0x80))
            sent.data[length++] = sent.data[at];
    }
    fuzz_require_text(sent.data, length, may_echo ? "\r\n\b" : "\r\n");
    fb_buffer_free(&sent);
    return 0;
}
