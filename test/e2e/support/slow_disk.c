/* Preloaded into the program, this makes each sync of a file take 30 ms longer. While the
 * current folder has a file named `stall`, no sync ends. */
#include <sys/syscall.h>
#include <unistd.h>

static int sync_slowly(long call, int fd)
{
    do
        usleep(30000);
    while (access("stall", F_OK) == 0);
    return (int)syscall(call, fd);
}

int fsync(int fd)
{
    return sync_slowly(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return sync_slowly(SYS_fdatasync, fildes);
}
