/* Preloaded into the program, this makes each sync of a file take 30 ms longer. */
#include <sys/syscall.h>
#include <unistd.h>

static int sync_slowly(long call, int fd)
{
    usleep(30000);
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
