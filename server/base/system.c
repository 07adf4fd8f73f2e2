/* System calls, and reading /proc. */
#include "server/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

size_t system_resident_bytes(void)
{
    /* The second number in the file counts the resident pages. */
    struct fb_buffer text = {0};
    struct fb_error ignored;
    const char *second = NULL;
    if (fbi_read_file("/proc/self/statm", &text, 1024, &ignored))
        second = strchr(fb_buffer_text(&text), ' ');
    size_t pages = second ? strtoul(second, NULL, 10) : 0;
    fb_buffer_free(&text);
    return pages * (size_t)sysconf(_SC_PAGESIZE);
}

size_t system_peak_resident_bytes(void)
{
    /* The peak that getrusage() gives may be that of the parent, from before exec(). */
    struct fb_buffer text = {0};
    struct fb_error ignored;
    fbi_read_file("/proc/self/status", &text, 65536, &ignored);
    const char *line = strstr(fb_buffer_text(&text), "VmHWM:");
    size_t kibibytes = line ? strtoul(line + strlen("VmHWM:"), NULL, 10) : 0;
    fb_buffer_free(&text);
    return kibibytes * 1024;
}

void system_raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

size_t system_file_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : 0;
}

size_t system_open_files(void)
{
    /* Listing /proc/self/fd would need a descriptor, and none may be free. Linux always gives out
     * the lowest free number, so a long run of unused numbers means that no more are open. */
    enum { LONG_GAP = 256 };
    size_t count = 0;
    for (int file = 0, last = 0; file < last + LONG_GAP; file++) {
        if (fcntl(file, F_GETFD) >= 0) {
            count++;
            last = file;
        }
    }
    return count;
}

bool system_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_setname_np(*thread, name);
    return started;
}

uint64_t system_set_time_slice(uint64_t nanoseconds)
{
    /* The kernel's struct sched_attr, which glibc declares only from 2.41 on. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t niceness;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } settings = {0};
    if (syscall(SYS_sched_getattr, 0, &settings, sizeof settings, 0) != 0 ||
        settings.policy != SCHED_OTHER)
        return 0;
    uint64_t before = settings.slice_ns;
    settings.slice_ns = nanoseconds;
    return syscall(SYS_sched_setattr, 0, &settings, 0) == 0 ? before : 0;
}

bool system_write_all(int file, const void *bytes, size_t count)
{
    for (const char *at = bytes; count > 0;) {
        ssize_t written = write(file, at, count);
        if (written >= 0) {
            at += written;
            count -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}
