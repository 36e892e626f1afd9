/* Reads and writes small kernel files (sysfs, procfs, cgroupfs). A failure returns a negative errno. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

static inline void close_pointer(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}
#define auto_close __attribute__((cleanup(close_pointer)))

/* Moves a descriptor out of an auto_close variable, so that it stays open. */
static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Reads the file from offset 0 as a string, without its final newline. */
int sysfile_pread(int fd, char *text, size_t size);
int sysfile_read(int dir, const char *path, char *text, size_t size);
int sysfile_write(int dir, const char *path, const char *text);
int sysfile_write_u64(int dir, const char *path, uint64_t value);

/* Parses the number after `key`, which must start a line. An empty key gives the first number. */
int sysfile_field(const char *text, const char *key, uint64_t *ret_value);
int sysfile_read_field(int dir, const char *path, const char *key, uint64_t *ret_value);

/* Returns whether `word` is an item of a list separated by commas or white space. */
int sysfile_has_word(const char *list, const char *word);
