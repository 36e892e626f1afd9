/* Small kernel files (sysfs, procfs, cgroupfs). Failures are a negative errno. */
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

/* Hands a descriptor out of an auto_close variable. */
static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The text from offset 0, terminated, without its final newline. */
int sysfile_pread(int fd, char *text, size_t size);
int sysfile_read(int dir, const char *path, char *text, size_t size);
int sysfile_write(int dir, const char *path, const char *text);
int sysfile_write_u64(int dir, const char *path, uint64_t value);

/* The number after `key` at the start of a line; with an empty key, the first number. */
int sysfile_field(const char *text, const char *key, uint64_t *ret_value);
int sysfile_read_field(int dir, const char *path, const char *key, uint64_t *ret_value);

/* Whether `word` is an item of a list separated by commas or white space. */
int sysfile_has_word(const char *list, const char *word);
