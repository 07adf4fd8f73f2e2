/* system.h - the few things that the program asks of Linux directly. Any thread. */
#ifndef SERVER_BASE_SYSTEM_H
#define SERVER_BASE_SYSTEM_H

#include "common/base/file.h"

#include <pthread.h>
#include <stdint.h>

/* The process's resident memory, or 0 if /proc cannot tell. */
size_t system_resident_bytes(void);
size_t system_peak_resident_bytes(void);

/* Lets the process open as many files as it is allowed to. */
void system_raise_file_limit(void);

/* How many files the process may have open, and how many it has. */
size_t system_file_limit(void);
size_t system_open_files(void);

/* Starts a thread that leaves signals to the main one. */
bool system_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Blocks until all is written. Returns false, with errno set, if the file will take no more. */
bool system_write_all(int file, const void *bytes, size_t count);

/* Asks that this thread be given the processor for this long at a time, and returns the previous
 * length. A shorter slice makes a thread run sooner when it wakes, but gives it no larger share.
 * Where the slice cannot be chosen, as before Linux 6.12, this does nothing and returns 0. */
uint64_t system_set_time_slice(uint64_t nanoseconds);

#endif
