/* OpenSSL's SHA-256 uses the processor's instructions for it. Its older interface needs no start-up. */
#define OPENSSL_API_COMPAT 10101

#include "daemon/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <openssl/sha.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

static struct hash to_hex(const unsigned char digest[SHA256_DIGEST_LENGTH])
{
    struct hash hash;
    sodium_bin2hex(hash.hex, sizeof hash.hex, digest, SHA256_DIGEST_LENGTH);
    return hash;
}

static struct hash finish_hash(SHA256_CTX *state)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256_Final(digest, state);
    return to_hex(digest);
}

struct hash hash_bytes(const void *bytes, size_t size)
{
    SHA256_CTX state;
    SHA256_Init(&state);
    SHA256_Update(&state, bytes, size);
    return finish_hash(&state);
}

bool hash_file(int fd, struct hash *ret_hash, GError **error)
{
    SHA256_CTX state;
    SHA256_Init(&state);
    unsigned char buffer[65536];
    ssize_t size = 0;
    for (off_t offset = 0; (size = pread(fd, buffer, sizeof buffer, offset)) > 0; offset += size)
        SHA256_Update(&state, buffer, (size_t)size);
    *ret_hash = finish_hash(&state);
    return size == 0 || error_errno(error, "cannot read a file");
}

bool hash_is_valid(const char *hex)
{
    return hex && strlen(hex) == 64 && strspn(hex, "0123456789abcdef") == 64;
}

struct hash hash_random(void)
{
    unsigned char bytes[SHA256_DIGEST_LENGTH];
    randombytes_buf(bytes, sizeof bytes);
    return to_hex(bytes);
}

int64_t file_size(int fd)
{
    struct stat status;
    return fstat(fd, &status) < 0 ? 0 : status.st_size;
}

bool file_write(int fd, const void *bytes, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (written < 0)
            return error_errno(error, "cannot write a file");
        done += (size_t)written;
    }
    return true;
}

GBytes *file_read(int fd, int64_t size_max)
{
    int64_t available = file_size(fd);
    size_t size = (size_t)MIN(available, size_max);
    char *bytes = g_malloc(size + 1);
    ssize_t got = size ? pread(fd, bytes, size, 0) : 0;
    size = got < 0 ? 0 : (size_t)got;
    bytes[size] = '\0';
    return g_bytes_new_take(bytes, size);
}

bool file_copy(int from, int to, GError **error)
{
    for (off_t offset = 0;;) {
        ssize_t sent = TEMP_FAILURE_RETRY(sendfile(to, from, &offset, 1 << 30));
        if (sent <= 0)
            return sent == 0 || error_errno(error, "cannot copy a file");
    }
}

int file_in_memory(const void *bytes, size_t size, GError **error)
{
    auto_close int fd = memfd_create("cyclejudge", MFD_CLOEXEC);
    /* A box that is handed it may open it again through /proc, but only to read or execute. */
    if (fd < 0 || fchmod(fd, 0755) < 0) {
        error_set_errno(error, "cannot create a file in memory");
        return -1;
    }
    return file_write(fd, bytes, size, error) ? take_fd(&fd) : -1;
}

int file_empty(GError **error)
{
    int fd = memfd_create("empty", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        error_set_errno(error, "cannot create a file in memory");
    else
        fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_SEAL);
    return fd;
}

int file_temporary(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        error_set_errno(error, "cannot create a temporary file");
    else
        unlink(path);
    return fd;
}

int file_reopen(int fd, GError **error)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int again = open(path, O_RDONLY | O_CLOEXEC);
    if (again < 0)
        error_set_errno(error, "cannot open a file again");
    return again;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
