#include "server/lab/answers.h"

#include "common/base/util.h"

#include <string.h>
#include <sys/socket.h>

enum { READ_SIZE = 16384 };

void answers_watch(int socket)
{
    setsockopt(socket, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));
}

void answers_expect(struct answers *answers, unanswered_array *unanswered)
{
    answers->late += unanswered->count > 0;
    array_push(unanswered, clock_ns(CLOCK_REALTIME));
}

void answers_settle(struct answers *answers, unanswered_array *unanswered, size_t most,
                    int64_t time)
{
    size_t kept = 0;
    for (size_t i = 0; i < unanswered->count; i++) {
        int64_t sent = unanswered->items[i];
        if (i < most && sent < time)
            array_push(&answers->waits_ms, (double)(time - sent) / 1e6);
        else
            unanswered->items[kept++] = sent;
    }
    array_truncate(unanswered, kept);
}

/* Appends one read to `text`, and sets `*arrived`. Returns whether there may be more. */
static bool read_some(int socket, struct fb_buffer *text, int64_t *arrived)
{
    char bytes[READ_SIZE];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct timespec))];
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, sizeof bytes},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t count = recvmsg(socket, &message, MSG_DONTWAIT);
    if (count <= 0)
        return false;
    fb_buffer_append(text, bytes, (size_t)count);

    /* The kernel takes a moment to start recording, so the first data may come without a time. */
    const struct cmsghdr *stamp = CMSG_FIRSTHDR(&message);
    struct timespec time;
    if (stamp)
        memcpy(&time, CMSG_DATA(stamp), sizeof time);
    *arrived = stamp ? time.tv_sec * INT64_C(1000000000) + time.tv_nsec : clock_ns(CLOCK_REALTIME);
    return count == READ_SIZE;
}

size_t answers_read(struct answers *answers, int socket, unanswered_array *unanswered)
{
    struct fb_buffer *text = &answers->text;
    int64_t arrived = 0;
    fb_buffer_truncate(text, 0);
    while (read_some(socket, text, &arrived))
        continue;

    /* The server sends these only after the view that a command has led to: an acknowledgement, or
     * a prompt with telnet's Go Ahead. */
    const char *mark = answers->graphical ? "\x0b"
                                            "comc "
                                          : "> \xff\xf9";
    size_t marks = 0;
    const char *at = fb_buffer_text(text), *end = at + text->length;
    for (; (at = memmem(at, (size_t)(end - at), mark, strlen(mark))); at++)
        marks++;
    answers_settle(answers, unanswered, marks, arrived);
    return text->length;
}

void answers_free(struct answers *answers)
{
    array_free(&answers->waits_ms);
    fb_buffer_free(&answers->text);
}
