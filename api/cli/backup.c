/* A backup is laid out as a data folder. Its database is replaced last, so a backup that is cut off leaves
 * the one before it whole. */
#include "api/cli/remote.h"
#include "daemon/base/data_folder.h"
#include "daemon/store/store.h"

#include <fcntl.h>
#include <sys/file.h>

static void show_download(int64_t done, int64_t total)
{
    progress_show("copying the database", done, total);
}

static bool enter(const char *folder, GError **error)
{
    g_autofree char *store = g_build_filename(folder, STORE_FOLDER, NULL),
                    *token = g_build_filename(folder, "admin.token", NULL);
    if (g_file_test(token, G_FILE_TEST_EXISTS))
        return error_set(error, ERROR_CONFLICT, "%s is a daemon's own data folder; back up into another",
                         folder);
    int lock =
        g_mkdir_with_parents(store, 0700) < 0 || chdir(store) < 0 ? -1 : open(".", O_RDONLY | O_CLOEXEC);
    if (lock < 0)
        return error_errno(error, "cannot use %s", folder);
    return (flock(lock, LOCK_EX | LOCK_NB) == 0 ||
            error_set(error, ERROR_CONFLICT, "%s is in use", folder)) &&
           blobs_prepare(BLOBS_FOLDER, error);
}

/* Downloads the blobs that the backup lacks. Returns their number, or -1. */
static int64_t fetch_blobs(const GPtrArray *blobs, GError **error)
{
    int64_t fetched = 0;
    for (size_t i = 0; i < blobs->len; i++) {
        const char *hex = blobs->pdata[i];
        g_auto(BlobWriter) file = {0};
        progress_show("copying the tests", (int64_t)i, (int64_t)blobs->len);
        if (blob_touch(BLOBS_FOLDER, hex))
            continue;
        if (!blob_begin(BLOBS_FOLDER, &file, error) ||
            !client_fetch_blob(remote_client(NULL), hex, &file, error))
            return -1;
        fetched++;
    }
    return blobs_sync(BLOBS_FOLDER, error) ? fetched : -1;
}

static json_t *back_up(GError **error)
{
    g_auto(BlobWriter) copy = {0};
    if (!blob_begin(BLOBS_FOLDER, &copy, error))
        return NULL;
    json_auto_t *reply = remote_call(
        &(struct call){
            .path = "/v1/backup", .download = &copy.fd, .timeout_s = 86400, .progress = show_download},
        error);
    g_autoptr(GPtrArray) blobs = reply ? snapshot_list_blobs(copy.path, error) : NULL;
    int64_t fetched = blobs ? fetch_blobs(blobs, error) : -1;
    if (fetched < 0)
        return NULL;
    if (fsync(copy.fd) < 0 || rename(copy.path, DATABASE_FILE) < 0)
        error_set_errno(error, "cannot store the database");
    else if (blobs_sync(".", error))
        return json_pack("{sI sI sI}", "database_bytes", (json_int_t)file_size(copy.fd), "blobs",
                         (json_int_t)blobs->len, "blobs_fetched", (json_int_t)fetched);
    return NULL;
}

int backup_main(struct invocation *invocation)
{
    invocation_parse(invocation,
                     &(struct syntax){"DIR", 1, 1, OPTION_JSON,
                                      "A later backup into the same folder fetches only new tests. To "
                                      "restore, copy DIR and serve --data the copy."},
                     NULL);
    g_autoptr(GError) error = NULL;
    json_auto_t *report =
        remote_client(&error) && enter(invocation->words[0], &error) ? back_up(&error) : NULL;
    if (remote_wants_text(invocation, report))
        print("%s: a database of %.1f MiB and %" PRId64 " files of tests, %" PRId64 " of them new\n",
              invocation->words[0], get_real(report, "database_bytes") / MIB, get_integer(report, "blobs"),
              get_integer(report, "blobs_fetched"));
    return exit_status(error);
}
