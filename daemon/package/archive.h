/* Archives. They are only ever read in a box, by this same program, which sends what it finds down a pipe
 * as records: a header, the path, a link's target, and a file's content in chunks. */
#pragma once

#include "daemon/base/files.h"

/* With this as its only argument, cyclejudge calls archive_unpack. */
#define UNPACK_COMMAND "--unpack"

enum { ARCHIVE_PATH_MAX = 1024, ARCHIVE_CHUNK_MAX = 65536 };

enum record_kind { RECORD_FILE, RECORD_SYMLINK, RECORD_HARDLINK };

/* A file's chunks follow, each after its size as a uint32_t, up to an empty one. */
struct record {
    uint32_t kind, path_size, target_size;
};

/* Hidden files, but for .timelimit, and macOS's resource forks. */
bool archive_ignores(const char *path);

/* From standard input to standard output. Returns the exit status. */
int archive_unpack(void);

/* A folder as a tar file, or else the file itself. Links stay links, and hidden files are left out. */
int archive_open(const char *path, GError **error);
