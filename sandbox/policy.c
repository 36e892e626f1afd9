#include "sandbox/policy.h"

#include "counters/sysfile.h"
#include "sandbox/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* System calls that this architecture lacks are skipped. */
static const struct {
    uint32_t action;
    const char *names;
} lists[] = {
    /* Files and pipes. */
    {SCMP_ACT_ALLOW,
     "read write readv writev pread64 pwrite64 preadv pwritev lseek open openat creat close close_range dup "
     "dup2 "
     "dup3 pipe pipe2 stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink "
     "readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat "
     "renameat2 link linkat symlink symlinkat chmod fchmod fchmodat umask truncate ftruncate fallocate fsync "
     "fdatasync utimensat sendfile poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl "
     "epoll_wait "
     "epoll_pwait eventfd2"},
    /* Memory. */
    {SCMP_ACT_ALLOW, "brk mmap munmap mremap mprotect madvise msync"},
    /* Processes and threads. */
    {SCMP_ACT_ALLOW,
     "fork vfork execve execveat exit exit_group wait4 waitid futex set_tid_address set_robust_list rseq "
     "arch_prctl sched_yield sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_max "
     "sched_get_priority_min getpriority getcpu getpid getppid gettid getpgrp getpgid setpgid getsid setsid "
     "getuid geteuid getgid getegid getresuid getresgid getgroups getrlimit getrusage times uname sysinfo "
     "getrandom restart_syscall"},
    /* Signals and time. */
    {SCMP_ACT_ALLOW,
     "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack pause "
     "alarm getitimer setitimer nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time"},
    /* These are safe because the only sockets that a program can create are socket pairs. */
    {SCMP_ACT_ALLOW, "recvfrom shutdown"},
    /* flock pretends to succeed, because a real lock on a toolchain file would be visible to other
     * boxes. */
    {SCMP_ACT_ERRNO(0), "flock"},
    /* These are forbidden, because no solution has a use for them. */
    {SCMP_ACT_NOTIFY,
     "ptrace process_vm_readv process_vm_writev pidfd_getfd bpf perf_event_open userfaultfd add_key "
     "request_key "
     "keyctl mount umount2 pivot_root chroot fsopen fsmount open_tree move_mount mount_setattr unshare setns "
     "open_by_handle_at init_module finit_module delete_module kexec_load reboot swapon swapoff syslog "
     "settimeofday clock_settime sethostname iopl ioperm"},
};

#define NAMESPACES                                                                                \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | \
     CLONE_NEWNET)
#define INT_IS(argument, value) argument, UINT32_MAX, value
#define HAS_FLAG(argument, flag) argument, flag, flag

/* Calls whose class depends on an argument. */
static const struct {
    int call;
    uint32_t action;
    unsigned argument;
    uint64_t mask, value;
} rules[] = {
    {SYS_clone, SCMP_ACT_ALLOW, 0, NAMESPACES, 0},
    {SYS_clone, SCMP_ACT_NOTIFY, HAS_FLAG(0, CLONE_NEWUSER)},
    {SYS_fcntl, SCMP_ACT_ALLOW, 1, UINT32_MAX & ~3U, 0}, /* F_DUPFD, F_GETFD, F_SETFD, F_GETFL */
    {SYS_fcntl, SCMP_ACT_ALLOW, INT_IS(1, F_SETFL)},
    {SYS_fcntl, SCMP_ACT_ALLOW, INT_IS(1, F_DUPFD_CLOEXEC)},
    {SYS_ioctl, SCMP_ACT_ALLOW, INT_IS(1, TCGETS)},
    {SYS_ioctl, SCMP_ACT_ALLOW, INT_IS(1, TIOCGWINSZ)},
    {SYS_ioctl, SCMP_ACT_ALLOW, INT_IS(1, FIONREAD)},
    {SYS_ioctl, SCMP_ACT_ALLOW, INT_IS(1, FIONBIO)},
    {SYS_ioctl, SCMP_ACT_ALLOW, INT_IS(1, FIOCLEX)},
    {SYS_ioctl, SCMP_ACT_ALLOW, INT_IS(1, FIONCLEX)},
    {SYS_prctl, SCMP_ACT_ALLOW, INT_IS(0, PR_SET_NAME)},
    {SYS_prctl, SCMP_ACT_ALLOW, INT_IS(0, PR_GET_NAME)},
    /* A program may read any limit and set these. It may not set a CPU time limit, because the resulting
     * SIGKILL would look as if the host had sent it. */
    {SYS_prlimit64, SCMP_ACT_ALLOW, 2, UINT64_MAX, 0},
    {SYS_prlimit64, SCMP_ACT_ALLOW, INT_IS(1, RLIMIT_STACK)},
    {SYS_prlimit64, SCMP_ACT_ALLOW, INT_IS(1, RLIMIT_NOFILE)},
    {SYS_prlimit64, SCMP_ACT_ALLOW, INT_IS(1, RLIMIT_FSIZE)},
    {SYS_prlimit64, SCMP_ACT_ALLOW, INT_IS(1, RLIMIT_CORE)},
    {SYS_prlimit64, SCMP_ACT_ALLOW, INT_IS(1, RLIMIT_AS)},
    {SYS_socketpair, SCMP_ACT_ALLOW, INT_IS(0, AF_UNIX)},
    /* libc tries a local socket when it looks up a user. Other families fail too, with ENOSYS. */
    {SYS_socket, SCMP_ACT_ERRNO(EACCES), INT_IS(0, AF_UNIX)},
    {SYS_socket, SCMP_ACT_NOTIFY, INT_IS(0, AF_INET)},
    {SYS_socket, SCMP_ACT_NOTIFY, INT_IS(0, AF_INET6)},
    {SYS_socket, SCMP_ACT_NOTIFY, INT_IS(0, AF_PACKET)},
    {SYS_socket, SCMP_ACT_NOTIFY, INT_IS(0, AF_VSOCK)},
};

/* A SIGKILL or SIGSTOP is blamed on the host unless the program sent it, so calls that send them are
 * reported to the box init. The filter can only compare masked bits. These two bits match both signals, and
 * none of those that language runtimes send all the time. */
enum { WATCHED_SIGNAL_MASK = 5, WATCHED_SIGNAL_BITS = 1 };
static const struct {
    int call;
    unsigned argument;
} signal_calls[] = {{SYS_kill, 1}, {SYS_tkill, 1}, {SYS_tgkill, 2}};

static int add_masked(scmp_filter_ctx filter, int call, uint32_t action, unsigned argument, uint64_t mask,
                      uint64_t value)
{
    return seccomp_rule_add(filter, action, call, 1, SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value));
}

static int add_list(scmp_filter_ctx filter, uint32_t action, const char *names)
{
    int r = 0, length = 0;
    for (char name[32]; r == 0 && sscanf(names, "%31s%n", name, &length) == 1; names += length) {
        int call = seccomp_syscall_resolve_name(name);
        if (call >= 0)
            r = seccomp_rule_add(filter, action, call, 0);
    }
    return r;
}

static int add_rules(scmp_filter_ctx filter)
{
    int r = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_NOTIFY);
    if (r == 0)
        r = seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
    for (size_t i = 0; r == 0 && i < COUNT_OF(lists); i++)
        r = add_list(filter, lists[i].action, lists[i].names);
    for (size_t i = 0; r == 0 && i < COUNT_OF(rules); i++)
        r = add_masked(filter, rules[i].call, rules[i].action, rules[i].argument, rules[i].mask,
                       rules[i].value);
    for (size_t i = 0; i < COUNT_OF(signal_calls); i++)
        for (unsigned bits = 0; r == 0 && bits <= WATCHED_SIGNAL_MASK; bits++)
            if ((bits & WATCHED_SIGNAL_MASK) == bits)
                r = add_masked(filter, signal_calls[i].call,
                               bits == WATCHED_SIGNAL_BITS ? SCMP_ACT_NOTIFY : SCMP_ACT_ALLOW,
                               signal_calls[i].argument, WATCHED_SIGNAL_MASK, bits);
    return r;
}

int policy_compile(struct sock_fprog *ret_filter)
{
    static struct sock_filter program[BPF_MAXINSNS];
    auto_close int file = memfd_create("filter", MFD_CLOEXEC);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int r = file < 0 || !filter ? -ENOMEM : add_rules(filter);
    if (r == 0)
        r = seccomp_export_bpf(filter, file);
    seccomp_release(filter);
    ssize_t size = r < 0 ? 0 : pread(file, program, sizeof program, 0);
    if (size <= 0)
        return fail_with(r < 0 ? r : -EIO,
                         "compile the seccomp filter; the kernel needs CONFIG_SECCOMP_FILTER");
    *ret_filter = (struct sock_fprog){(unsigned short)((size_t)size / sizeof *program), program};
    return 0;
}

int policy_load(const struct sock_fprog *filter)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return fail("give up new privileges");
    /* Without SPEC_ALLOW, kernels before 5.16 slow the program's stores down. */
    int listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW, filter);
    return listener < 0 ? fail("load the seccomp filter") : listener;
}

int policy_signal_sent(const struct seccomp_data *call)
{
    for (size_t i = 0; call->arch == seccomp_arch_native() && i < COUNT_OF(signal_calls); i++)
        if (call->nr == signal_calls[i].call)
            return (int)call->args[signal_calls[i].argument];
    return 0;
}

void policy_name_call(const struct seccomp_data *call, char *name, size_t size)
{
    char *known =
        call->arch == seccomp_arch_native() ? seccomp_syscall_resolve_num_arch(call->arch, call->nr) : NULL;
    if (known)
        snprintf(name, size, "%s", known);
    else
        snprintf(name, size, "number %d of a foreign ABI", call->nr & 0xffff);
    free(known);
}
