#include "counters/sysfile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int sysfile_pread(int fd, char *text, size_t size)
{
    ssize_t length = pread(fd, text, size - 1, 0);
    if (length < 0)
        return -errno;
    text[length - (length > 0 && text[length - 1] == '\n')] = '\0';
    return 0;
}

int sysfile_read(int dir, const char *path, char *text, size_t size)
{
    text[0] = '\0';
    auto_close int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -errno : sysfile_pread(fd, text, size);
}

int sysfile_write(int dir, const char *path, const char *text)
{
    auto_close int fd = openat(dir, path, O_WRONLY | O_CLOEXEC);
    return fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;
}

int sysfile_write_u64(int dir, const char *path, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, value);
    return sysfile_write(dir, path, text);
}

int sysfile_field(const char *text, const char *key, uint64_t *ret_value)
{
    size_t length = strlen(key);
    while (strncmp(text, key, length) != 0) {
        text = strchr(text, '\n');
        if (!text)
            return -ENODATA;
        text++;
    }
    text += length + strcspn(text + length, "0123456789\n");
    char *end = NULL;
    uint64_t value = strtoull(text, &end, 10);
    if (end == text)
        return -ENODATA;
    *ret_value = value;
    return 0;
}

int sysfile_read_field(int dir, const char *path, const char *key, uint64_t *ret_value)
{
    char text[1024];
    int r = sysfile_read(dir, path, text, sizeof text);
    return r < 0 ? r : sysfile_field(text, key, ret_value);
}

int sysfile_has_word(const char *list, const char *word)
{
    while (*list) {
        size_t length = strcspn(list, ", \t\n");
        if (length == strlen(word) && memcmp(list, word, length) == 0)
            return 1;
        list += length + (list[length] != '\0');
    }
    return 0;
}
