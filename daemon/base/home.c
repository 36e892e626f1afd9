#include "daemon/base/home.h"

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "sandbox/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#define DEFAULT_USER "cyclejudge"

enum { SECRET_MIN_BYTES = 16, SECRET_MAX_BYTES = 256 };

static bool choose_user(const char *name, struct home *home, GError **error)
{
    const struct passwd *account = getpwnam(name ? name : DEFAULT_USER);
    if (name && (!account || account->pw_uid == 0))
        return error_set(error, ERROR_INVALID, "[daemon] user: '%s' must be an account other than root",
                         name);
    home->uid = account ? account->pw_uid : SANDBOX_UID_BASE;
    home->gid = account ? account->pw_gid : SANDBOX_UID_BASE;
    return true;
}

bool home_open(const struct config *config, struct home *ret_home, GError **error)
{
    struct home home = {0};
    if (geteuid() != 0)
        return error_set(error, ERROR_FORBIDDEN, "only root can set up the sandbox; run this with sudo");
    if (!config->data || !choose_user(config->user, &home, error))
        return config->data ? false : error_set(error, ERROR_INVALID, "data: must name a folder");
    auto_close int folder = g_mkdir_with_parents(config->data, 0700) < 0
                                ? -1
                                : open(config->data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    auto_close int store = folder < 0 || (mkdirat(folder, HOME_STORE, 0700) < 0 && errno != EEXIST)
                               ? -1
                               : openat(folder, HOME_STORE, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (store < 0 || fsync(folder) < 0)
        return error_errno(error, "cannot use %s as the data folder", config->data);
    if (flock(store, LOCK_EX | LOCK_NB) < 0)
        return error_set(error, ERROR_CONFLICT, "%s is in use: another cyclejudge is already running on it",
                         config->data);
    home.folder = take_fd(&folder);
    home.store = take_fd(&store);
    *ret_home = home;
    return true;
}

static bool create_secret(int folder, const char *name, GError **error)
{
    g_autofree char *draft = g_strconcat(name, ".new", NULL),
                    *line = g_strconcat(hash_random().hex, "\n", NULL);
    unlinkat(folder, draft, 0);
    auto_close int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (fd >= 0 && file_write(fd, line, strlen(line), NULL) && fsync(fd) == 0 &&
            renameat(folder, draft, folder, name) == 0 && fsync(folder) == 0) ||
           error_errno(error, "cannot create %s", name);
}

char *home_secret(const struct home *home, const char *name, GError **error)
{
    if (faccessat(home->folder, name, F_OK, AT_SYMLINK_NOFOLLOW) < 0 &&
        !create_secret(home->folder, name, error))
        return NULL;
    auto_close int fd = openat(home->folder, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    g_autoptr(GBytes) bytes = file_read(fd, SECRET_MAX_BYTES);
    g_autofree char *secret = text_trimmed(g_bytes_get_data(bytes, NULL));
    if (strlen(secret) >= SECRET_MIN_BYTES)
        return g_steal_pointer(&secret);
    g_set_error(error, ERROR_DOMAIN, ERROR_INVALID,
                "%s is unreadable or too short; remove it to get a new one", name);
    return NULL;
}

static const struct home *new_owner;

/* A file with a second name could be anybody's. */
static int hand_over(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    bool plain = S_ISDIR(status->st_mode) || (S_ISREG(status->st_mode) && status->st_nlink == 1);
    return plain ? lchown(path, new_owner->uid, new_owner->gid) : 0;
}

bool home_enter(struct home *home, GError **error)
{
    struct stat status;
    new_owner = home;
    /* A new or restored store is somebody else's. The folder itself changes hands last, so this is redone if
     * it is cut off. */
    if (fchdir(home->store) < 0 || fstat(home->store, &status) < 0 || fchmod(home->store, 0700) < 0 ||
        (status.st_uid != home->uid && nftw(".", hand_over, 16, FTW_PHYS | FTW_MOUNT | FTW_DEPTH) != 0))
        return error_errno(error, "cannot take over the data folder");
    close(take_fd(&home->folder));
    umask(077);
    if (setgroups(0, NULL) < 0 || setresgid(home->gid, home->gid, home->gid) < 0 ||
        setresuid(home->uid, home->uid, home->uid) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return error_errno(error, "cannot give up root");
    return true;
}
