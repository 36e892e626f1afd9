/* Finding the cgroup we were started in, and making and removing our home beneath it. */
#include "sandbox/cgroup.h"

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

#define HOME_PREFIX "cyclejudge-"
#define LEAF "daemon"

static int open_dir(int dir, const char *path)
{
    return openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Our cgroup in the hierarchy of a version 1 controller or, with "", in the version 2 one. */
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

/* The kernel refuses while a group has processes or children. */
static void remove_group(int dir, const char *name)
{
    unlinkat(dir, name, AT_REMOVEDIR);
}

static void remove_if_abandoned(int parent, const char *name)
{
    auto_close int dir = open_dir(parent, name);
    if (dir < 0 || flock(dir, LOCK_EX | LOCK_NB) < 0)
        return;
    visit_children(dir, "", remove_group);
    remove_group(parent, name);
}

static int make_home(int parent, const char *name)
{
    /* The parent's lock keeps another launcher from sweeping a home that is not locked yet. */
    flock(parent, LOCK_EX);
    visit_children(parent, HOME_PREFIX, remove_if_abandoned);
    int dir = mkdirat(parent, name, 0755) < 0 && errno != EEXIST ? -1 : open_dir(parent, name);
    if (dir < 0 || flock(dir, LOCK_SH) < 0)
        dir = fail("cannot create a cgroup; run as root, with the cgroup file system writable");
    flock(parent, LOCK_UN);
    return dir;
}

static int create_version_1(struct cgroup_home *home)
{
    static const char *const names[CONTROLLER_COUNT] = {"memory", "pids", "cpuacct"};
    for (int i = 0; i < CONTROLLER_COUNT; i++) {
        home->parents[i] = open_own(names[i], i == CONTROLLER_CPU ? &home->cpu_root : NULL);
        home->dirs[i] = home->parents[i] < 0 ? home->parents[i] : make_home(home->parents[i], home->name);
        if (home->dirs[i] < 0)
            return home->dirs[i];
    }
    /* Runs inherit both: no swap, which would turn MLE into TLE, and an OOM killer that kills. */
    int r = sysfile_write(home->dirs[CONTROLLER_MEMORY], "memory.swappiness", "0");
    if (r == 0)
        r = sysfile_write(home->dirs[CONTROLLER_MEMORY], "memory.oom_control", "0");
    return r < 0 ? fail_with(r, "configure the memory cgroup") : 0;
}

/* Whether nothing but the daemon and this launcher lives in `dir`, with the controllers we need. */
static bool is_ours(int dir)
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

static int create_version_2(struct cgroup_home *home)
{
    int parent = home->parents[0] = open_own("", NULL);
    if (parent < 0)
        return parent;
    /* Only the root may both hold processes and hand controllers down. */
    bool is_root = faccessat(parent, "cgroup.type", F_OK, 0) < 0;
    if (!is_root && !is_ours(parent))
        return fail_with(-EBUSY, "our cgroup is shared, or lacks the memory and pids controllers; start "
                                 "cyclejudge alone in a delegated cgroup (with systemd, Delegate=yes)");
    int dir = home->dirs[0] = make_home(parent, home->name);
    if (dir < 0)
        return dir;
    int r = 0;
    if (!is_root) {
        home->moved = true;
        r = mkdirat(dir, LEAF, 0755) < 0 ? -errno
                                         : move_processes(parent, "cgroup.procs", dir, LEAF "/cgroup.procs");
    }
    if (r == 0)
        r = sysfile_write(parent, "cgroup.subtree_control", "+memory +pids");
    if (r == 0)
        r = sysfile_write(dir, "cgroup.subtree_control", "+memory +pids");
    if (r < 0)
        return fail_with(r, "enable the memory and pids controllers");

    /* The home's ban on swap covers every run beneath it. */
    uint64_t swap_kib = 0;
    sysfile_read_field(AT_FDCWD, "/proc/meminfo", "SwapTotal:", &swap_kib);
    r = sysfile_write(dir, "memory.swap.max", "0");
    return r < 0 && swap_kib
               ? fail_with(r, "cannot keep runs out of swap; boot with swapaccount=1, or run swapoff -a")
               : 0;
}

int cgroup_home_create(struct cgroup_home *home)
{
    char path[PATH_MAX];
    uint16_t salt = 0; /* process ids repeat across containers */
    if (getrandom(&salt, sizeof salt, GRND_INSECURE) < 0)
        return fail("getrandom");
    *home = (struct cgroup_home){.version = own_path("memory", path) ? 1 : 2, .dirs = {-1, -1, -1}};
    snprintf(home->name, sizeof home->name, HOME_PREFIX "%d-%04x", getpid(), salt);
    int r = home->version == 1 ? create_version_1(home) : create_version_2(home);
    if (r < 0)
        cgroup_home_remove(home);
    return r;
}

void cgroup_home_remove(const struct cgroup_home *home)
{
    for (int i = 0; i < CONTROLLER_COUNT && home->dirs[i] >= 0; i++) {
        if (home->moved) {
            visit_children(home->dirs[i], "run-", remove_group);
            sysfile_write(home->dirs[i], "cgroup.subtree_control", "-memory -pids");
            sysfile_write(home->parents[i], "cgroup.subtree_control", "-memory -pids");
            move_processes(home->dirs[i], LEAF "/cgroup.procs", home->parents[i], "cgroup.procs");
        }
        visit_children(home->dirs[i], "", remove_group);
        remove_group(home->parents[i], home->name);
    }
}
