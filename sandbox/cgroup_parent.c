#include "sandbox/cgroup_parent.h"

#include "counters/sysfile.h"
#include "sandbox/failure.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>

#define PARENT_PREFIX "cyclejudge-"
#define LEAF "daemon"

static int open_dir(int dir, const char *path)
{
    return openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Finds the path of our cgroup in the hierarchy of a version 1 controller or, given "", in version 2. */
static bool own_path(const char *controller, char path[PATH_MAX])
{
    char text[16384], *lines = text;
    sysfile_read(AT_FDCWD, "/proc/self/cgroup", text, sizeof text);
    for (char *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (*controller ? sysfile_has_word(controllers, controller) : !*controllers))
            return snprintf(path, PATH_MAX, "%s", line) > 0;
    }
    return false;
}

static int open_own(const char *controller, int *ret_root)
{
    char path[PATH_MAX], line[2 * PATH_MAX], root[1024], point[1024], type[32], options[1024];
    FILE *mounts = own_path(controller, path) ? fopen("/proc/self/mountinfo", "re") : NULL;
    int dir = -1;
    while (mounts && dir < 0 && fgets(line, sizeof line, mounts)) {
        const char *tail = strstr(line, " - ");
        if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", root, point) != 2 ||
            sscanf(tail, " - %31s %*s %1023s", type, options) != 2 ||
            strcmp(type, *controller ? "cgroup" : "cgroup2") != 0 ||
            (*controller && !sysfile_has_word(options, controller)))
            continue;
        size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
        if (strncmp(path, root, hidden) != 0)
            continue;
        snprintf(line, sizeof line, "%s%s", point, path + hidden);
        dir = open_dir(AT_FDCWD, line);
        if (dir >= 0 && ret_root)
            *ret_root = open_dir(AT_FDCWD, point);
    }
    if (mounts)
        fclose(mounts);
    return dir >= 0 ? dir
                    : fail_with(-ENOENT, "no cgroup %s hierarchy is mounted; mount cgroup2 at /sys/fs/cgroup",
                                *controller ? controller : "version 2");
}

static void visit_children(int dir, const char *prefix, void (*visit)(int dir, const char *name))
{
    struct dirent **entries = NULL;
    int count = scandirat(dir, ".", &entries, NULL, NULL);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (entries[i]->d_type == DT_DIR && name[0] != '.' && strncmp(name, prefix, strlen(prefix)) == 0)
            visit(dir, name);
        free(entries[i]);
    }
    free(entries);
}

/* This is safe to try on any cgroup: the kernel refuses to remove one that has processes or children. */
static void remove_group(int dir, const char *name)
{
    unlinkat(dir, name, AT_REMOVEDIR);
}

static void remove_if_abandoned(int start_dir, const char *name)
{
    auto_close int dir = open_dir(start_dir, name);
    if (dir < 0 || flock(dir, LOCK_EX | LOCK_NB) < 0)
        return;
    visit_children(dir, "", remove_group);
    remove_group(start_dir, name);
}

static int create_and_lock(int start_dir, const char *name)
{
    /* Locking the enclosing cgroup keeps another launcher from removing our new one as abandoned before we
     * have locked it. */
    flock(start_dir, LOCK_EX);
    visit_children(start_dir, PARENT_PREFIX, remove_if_abandoned);
    int dir = mkdirat(start_dir, name, 0755) < 0 && errno != EEXIST ? -1 : open_dir(start_dir, name);
    if (dir < 0 || flock(dir, LOCK_SH) < 0)
        dir = fail("cannot create a cgroup; run as root, with the cgroup file system writable");
    flock(start_dir, LOCK_UN);
    return dir;
}

static int create_version_1(struct cgroup_parent *parent)
{
    static const char *const names[CONTROLLER_COUNT] = {"memory", "pids", "cpuacct"};
    for (int i = 0; i < CONTROLLER_COUNT; i++) {
        parent->start_dirs[i] = open_own(names[i], i == CONTROLLER_CPU ? &parent->cpu_root : NULL);
        parent->dirs[i] = parent->start_dirs[i] < 0 ? parent->start_dirs[i]
                                                    : create_and_lock(parent->start_dirs[i], parent->name);
        if (parent->dirs[i] < 0)
            return parent->dirs[i];
    }
    /* Runs inherit both settings. Swap is off because it would turn MLE into TLE, and the OOM killer is on
     * because a run would otherwise hang at its limit. */
    int r = sysfile_write(parent->dirs[CONTROLLER_MEMORY], "memory.swappiness", "0");
    if (r == 0)
        r = sysfile_write(parent->dirs[CONTROLLER_MEMORY], "memory.oom_control", "0");
    return r < 0 ? fail_with(r, "configure the memory cgroup") : 0;
}

/* Returns whether `dir` has the controllers that we need, and no process but the daemon and this
 * launcher. */
static bool is_delegated(int dir)
{
    char text[256], *lines = text;
    sysfile_read(dir, "cgroup.controllers", text, sizeof text);
    if (!sysfile_has_word(text, "memory") || !sysfile_has_word(text, "pids"))
        return false;
    sysfile_read(dir, "cgroup.procs", text, sizeof text);
    for (const char *line; (line = strsep(&lines, "\n"));) {
        long pid = strtol(line, NULL, 10);
        if (pid != getpid() && pid != getppid())
            return false;
    }
    return true;
}

static int move_processes(int from_dir, const char *from, int to_dir, const char *to)
{
    char text[256], *lines = text;
    int r = sysfile_read(from_dir, from, text, sizeof text);
    for (const char *pid; r == 0 && (pid = strsep(&lines, "\n"));)
        r = sysfile_write(to_dir, to, pid);
    return r;
}

static int create_version_2(struct cgroup_parent *parent)
{
    int start_dir = parent->start_dirs[0] = open_own("", NULL);
    if (start_dir < 0)
        return start_dir;
    /* Only the root cgroup may both hold processes and enable controllers for its children. Anywhere else,
     * our processes must move into a leaf first. */
    bool is_root = faccessat(start_dir, "cgroup.type", F_OK, 0) < 0;
    if (!is_root && !is_delegated(start_dir))
        return fail_with(-EBUSY, "our cgroup is shared, or lacks the memory and pids controllers; start "
                                 "cyclejudge alone in a delegated cgroup (with systemd, Delegate=yes)");
    int dir = parent->dirs[0] = create_and_lock(start_dir, parent->name);
    if (dir < 0)
        return dir;
    int r = 0;
    if (!is_root) {
        parent->moved = true;
        r = mkdirat(dir, LEAF, 0755) < 0
                ? -errno
                : move_processes(start_dir, "cgroup.procs", dir, LEAF "/cgroup.procs");
    }
    if (r == 0)
        r = sysfile_write(start_dir, "cgroup.subtree_control", "+memory +pids");
    if (r == 0)
        r = sysfile_write(dir, "cgroup.subtree_control", "+memory +pids");
    if (r < 0)
        return fail_with(r, "enable the memory and pids controllers");

    /* Forbidding swap in the parent cgroup forbids it for every run. */
    uint64_t swap_kib = 0;
    sysfile_read_field(AT_FDCWD, "/proc/meminfo", "SwapTotal:", &swap_kib);
    r = sysfile_write(dir, "memory.swap.max", "0");
    return r < 0 && swap_kib
               ? fail_with(r, "cannot keep runs out of swap; boot with swapaccount=1, or run swapoff -a")
               : 0;
}

int cgroup_parent_create(struct cgroup_parent *parent)
{
    char path[PATH_MAX];
    uint16_t salt = 0; /* process ids repeat across containers */
    if (getrandom(&salt, sizeof salt, GRND_INSECURE) < 0)
        return fail("getrandom");
    *parent = (struct cgroup_parent){.version = own_path("memory", path) ? 1 : 2, .dirs = {-1, -1, -1}};
    snprintf(parent->name, sizeof parent->name, PARENT_PREFIX "%d-%04x", getpid(), salt);
    int r = parent->version == 1 ? create_version_1(parent) : create_version_2(parent);
    if (r < 0)
        cgroup_parent_remove(parent);
    return r;
}

void cgroup_parent_remove(const struct cgroup_parent *parent)
{
    for (int i = 0; i < CONTROLLER_COUNT && parent->dirs[i] >= 0; i++) {
        if (parent->moved) {
            visit_children(parent->dirs[i], "run-", remove_group);
            sysfile_write(parent->dirs[i], "cgroup.subtree_control", "-memory -pids");
            sysfile_write(parent->start_dirs[i], "cgroup.subtree_control", "-memory -pids");
            move_processes(parent->dirs[i], LEAF "/cgroup.procs", parent->start_dirs[i], "cgroup.procs");
        }
        visit_children(parent->dirs[i], "", remove_group);
        remove_group(parent->start_dirs[i], parent->name);
    }
}
