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

static void require_no_password(struct span line)
{
    if (fuzz_begins_with(line, "Password: "))
        REQUIRE(fbi_span_is(line, "Password: \r\n") || fbi_span_is(line, "Password: "));
}

/* What the client has typed comes back as it was sent, so it need not be UTF-8. It is shown after a
 * prompt, or anywhere if the client asked for an echo. */
static void require_sound_line(char *line, size_t size, bool may_echo)
{
    struct span whole = {line, size};
    if (may_echo || fuzz_begins_with(whole, "> ") || fuzz_begins_with(whole, "Name: "))
        for (size_t i = 0; i < size; i++)
            line[i] = (char)(line[i] & 0x80 ? '?' : line[i]);
    fuzz_require_text(line, size, may_echo ? "\r\n\b" : "\r\n");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fb_buffer sent = {0};
    playground_connect(telnet_protocol, (struct span){(const char *)data, size}, &sent);

    size_t length = 0;
    for (size_t at = 0, skipped; at < sent.length; at += MAX(skipped, 1)) {
        skipped = control_size(sent.data + at);
        REQUIRE(skipped <= sent.length - at);
        if (skipped == 0)
            sent.data[length++] = sent.data[at];
    }

    static const uint8_t do_echo[] = {TELNET_IAC, TELNET_DO, TELNET_TELOPT_ECHO};
    bool may_echo = memmem(data, size, do_echo, sizeof do_echo) != NULL;

    /* An echo of typing that has a colon could look like the password's prompt. */
    bool may_imitate_prompt = may_echo && memchr(data, ':', size);
    for (struct span rest = {sent.data, length}, line; fuzz_next_line(&rest, &line);) {
        if (!may_imitate_prompt)
            require_no_password(line);
        require_sound_line(sent.data + (line.text - sent.data), line.length, may_echo);
    }
    fb_buffer_free(&sent);
    return 0;
}
