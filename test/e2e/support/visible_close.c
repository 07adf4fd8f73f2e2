/* visible_close.c - preloaded into a program that is built with TSan.
 *
 * libuv closes a socket with syscall(SYS_close), which TSan does not intercept. TSan would keep the
 * socket's history, and report a race when another thread's file is given the same number. This
 * turns that one call into close(), which TSan sees. So no report about a descriptor is
 * suppressed. */
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 6 };

static long (*real_syscall)(long sysno, ...);

__attribute__((constructor)) static void find_real_syscall(void)
{
    *(void **)&real_syscall = dlsym(RTLD_NEXT, "syscall");
}

long syscall(long sysno, ...)
{
    long words[MOST_ARGUMENTS];
    va_list arguments;
    va_start(arguments, sysno);
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);

    if (sysno == SYS_close)
        return close((int)words[0]);
    if (!real_syscall) /* jemalloc calls this before the constructors have run. */
        find_real_syscall();
    return real_syscall(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}
