/* An SQLite VFS that is the system's own, but for writes and syncs that obey the countdown. */
#include "test/unit/support_faults.h"

#include "common/base/util.h"

#include <sqlite3.h>

/* Lies behind the system's own file structure, whose methods are redirected to this copy. */
struct overlay {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
};

static sqlite3_vfs *real_vfs;

static const sqlite3_io_methods *real_methods(const sqlite3_file *file)
{
    return CONTAINER_OF(file->pMethods, struct overlay, methods)->real;
}

static int write_to(sqlite3_file *file, const void *bytes, int count, sqlite3_int64 offset)
{
    if (!fault_strikes(FAULT_DISK))
        return real_methods(file)->xWrite(file, bytes, count, offset);

    /* A disk that fills up takes what still fits. */
    real_methods(file)->xWrite(file, bytes, count / 2, offset);
    return SQLITE_FULL;
}

static int truncate_to(sqlite3_file *file, sqlite3_int64 size)
{
    return fault_strikes(FAULT_DISK) ? SQLITE_IOERR_TRUNCATE
                                     : real_methods(file)->xTruncate(file, size);
}

/* No test cuts the power, so a real sync would only make them all wait for the disk. */
static int pretend_to_sync(sqlite3_file *file UNUSED, int flags UNUSED)
{
    return fault_strikes(FAULT_DISK) ? SQLITE_IOERR_FSYNC : SQLITE_OK;
}

static int open_file(sqlite3_vfs *vfs UNUSED, const char *name, sqlite3_file *file, int flags,
                     int *granted)
{
    int result = real_vfs->xOpen(real_vfs, name, file, flags, granted);
    if (result != SQLITE_OK)
        return result;

    struct overlay *overlay = (void *)((char *)file + real_vfs->szOsFile);
    *overlay = (struct overlay){*file->pMethods, file->pMethods};
    overlay->methods.xWrite = write_to;
    overlay->methods.xTruncate = truncate_to;
    overlay->methods.xSync = pretend_to_sync;
    file->pMethods = &overlay->methods;
    return SQLITE_OK;
}

void faulty_disk_install(void)
{
    static sqlite3_vfs vfs;
    real_vfs = sqlite3_vfs_find(NULL);
    vfs = *real_vfs;
    vfs.zName = "faulty";
    vfs.szOsFile += (int)sizeof(struct overlay);
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, true);
}
