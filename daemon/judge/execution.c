#include "daemon/judge/execution.h"

#include "counters/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

enum { PIPE_BYTES = 512 * 1024 };

/* If we blocked on the pipe, each of the program's writes would have to wake us, which would add to its cost.
 * So after a small read we sleep this long without watching the pipe. */
#define NAP_NS (150 * NS_PER_US)
/* The box init enforces the limits. This only keeps a stuck box from hanging the thread that waits for it. */
#define BOX_GRACE_NS (60 * NS_PER_S)

struct box_limits box_limits_of(const struct limits *limits)
{
    return (struct box_limits){limits->cpu_ms * NS_PER_MS, limits->wall_ms * NS_PER_MS,
                               limits->memory_mib * MIB, limits->output_mib * MIB, limits->processes};
}

static int null_device(void)
{
    static size_t opened;
    static int fd;
    if (g_once_init_enter(&opened)) {
        fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
        g_once_init_leave(&opened, 1);
    }
    return fd;
}

bool pipe_open(int ends[2], GError **error)
{
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "cannot create a pipe");
    fchmod(ends[0], 0666);
    return true;
}

/* Returns the end to write to. */
static int capture_begin(struct capture *capture, GError **error)
{
    int ends[2];
    if (!pipe_open(ends, error))
        return -1;
    fchmod(ends[0], 0222);
    capture->pipe = ends[0];
    return ends[1];
}

bool execution_start(struct execution *execution, struct sandbox_slot *slot, const struct box_spec *spec,
                     GError **error)
{
    struct box_spec filled = *spec;
    auto_close int input = -1, output = -1, errors = -1;
    if (spec->streams[1] == STREAM_CAPTURED &&
        (filled.streams[1] = output = capture_begin(&execution->output, error)) < 0)
        return false;
    if (spec->streams[2] == STREAM_CAPTURED &&
        (filled.streams[2] = errors = capture_begin(&execution->errors, error)) < 0)
        return false;
    if (spec->streams[2] == STREAM_AS_OUTPUT)
        filled.streams[2] = filled.streams[1];
    if (output >= 0)
        fcntl(output, F_SETPIPE_SZ, PIPE_BYTES);
    for (unsigned i = 0; i < spec->stream_count; i++) {
        /* An empty file of the box's own, since the host's /dev/null would be shared between boxes. */
        if (spec->streams[i] == STREAM_NULL && input < 0 && (input = file_empty(error)) < 0)
            return false;
        if (spec->streams[i] == STREAM_NULL)
            filled.streams[i] = input;
    }

    char fault[BOX_ERROR_MAX];
    execution->keeps_scratch = spec->options & BOX_KEEP_SCRATCH;
    execution->given_up_ns = clock_ns(CLOCK_MONOTONIC) + spec->limits.wall_ns + BOX_GRACE_NS;
    execution->box = sandbox_run(slot, &filled, fault);
    return execution->box >= 0 || error_set(error, ERROR_INTERNAL, "%s", fault);
}

/* Takes what is in the pipe now. Returns the number of bytes, or -1. */
static int64_t capture_drain(struct capture *capture, GError **error)
{
    int64_t before = capture->size;
    while (capture->pipe >= 0 && capture->size - before < PIPE_BYTES) {
        int64_t room = capture->kept_max - capture->size;
        if (room > 0 && capture->spool < 0 && (capture->spool = file_in_memory(NULL, 0, error)) < 0)
            return -1;
        size_t wanted = room > 0 ? (size_t)MIN(room, PIPE_BYTES) : PIPE_BYTES;
        ssize_t moved = splice(capture->pipe, NULL, room > 0 ? capture->spool : null_device(), NULL, wanted,
                               SPLICE_F_NONBLOCK);
        if (moved < 0 && errno != EAGAIN && errno != EINTR) {
            error_set_errno(error, "cannot collect a program's output");
            return -1;
        }
        if (moved == 0)
            close(take_fd(&capture->pipe));
        if (moved <= 0)
            break;
        capture->size += moved;
    }
    return capture->size - before;
}

static bool capture_drain_all(struct capture *capture, GError **error)
{
    struct pollfd event = {capture->pipe, POLLIN, 0};
    while (capture->pipe >= 0 && poll(&event, 1, 0) > 0 && (event.revents & POLLIN))
        if (capture_drain(capture, error) < 0)
            return false;
    return true;
}

static bool collect(struct execution *execution, GError **error)
{
    auto_close int box = take_fd(&execution->box);
    if (sandbox_collect(box, &execution->result, execution->keeps_scratch ? &execution->scratch : NULL) < 0)
        return error_set(error, ERROR_INTERNAL, "the sandbox failed: %s", execution->result.error);
    if (execution->result.killed_by_host)
        return error_set(error, ERROR_INTERNAL,
                         "the program was killed by the host, not for a limit of its own");
    return capture_drain_all(&execution->output, error) && capture_drain_all(&execution->errors, error);
}

enum { EVENTS_EACH = 3 };

/* Returns the bytes read, or -1. */
static int64_t serve_pipes(struct execution *execution, const struct pollfd *events, GError **error)
{
    struct capture *captures[] = {&execution->output, &execution->errors};
    int64_t total = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(captures); i++) {
        short revents = events[1 + i].revents;
        if (revents && !(revents & POLLIN))
            close(take_fd(&captures[i]->pipe));
        int64_t got = revents & POLLIN ? capture_drain(captures[i], error) : 0;
        if (got < 0)
            return -1;
        total += got;
    }
    if (execution->box >= 0 && execution->output.size > execution->output.size_max)
        sandbox_cancel(execution->box);
    return total;
}

bool execution_wait(struct execution *execution, struct execution *other, int64_t deadline_ns, GError **error)
{
    struct execution *both[] = {execution, other};
    size_t count = other ? 2 : 1;
    int64_t until_ns =
        deadline_ns ? deadline_ns : MAX(execution->given_up_ns, other ? other->given_up_ns : 0);
    for (bool napping = false;;) {
        struct pollfd events[2 * EVENTS_EACH + 1], *interrupt = &events[EVENTS_EACH * count];
        *interrupt = (struct pollfd){execution->interrupt, POLLIN, 0};
        for (size_t i = 0; i < count; i++) {
            events[EVENTS_EACH * i] = (struct pollfd){both[i]->box, POLLIN, 0};
            events[EVENTS_EACH * i + 1] = (struct pollfd){napping ? -1 : both[i]->output.pipe, POLLIN, 0};
            events[EVENTS_EACH * i + 2] = (struct pollfd){napping ? -1 : both[i]->errors.pipe, POLLIN, 0};
        }
        int64_t left_ns = until_ns - clock_ns(CLOCK_MONOTONIC), got = 0;
        struct timespec timeout = clock_span(napping ? NAP_NS : left_ns);
        if (ppoll(events, EVENTS_EACH * count + 1, &timeout, NULL) < 0 && errno != EINTR)
            return error_errno(error, "cannot wait for a box");
        if (interrupt->revents)
            return error_set(error, ERROR_CONFLICT, "the run was interrupted");
        for (size_t i = 0; i < count; i++) {
            if (events[EVENTS_EACH * i].revents)
                return collect(both[i], error);
            int64_t part = serve_pipes(both[i], &events[EVENTS_EACH * i], error);
            if (part < 0)
                return false;
            got += part;
        }
        if (left_ns <= 0)
            return deadline_ns ||
                   error_set(error, ERROR_INTERNAL, "a box did not end at its wall clock limit");
        napping = got > 0 && got < PIPE_BYTES / 4;
    }
}

bool execution_run(struct execution *execution, struct sandbox_slot *slot, const struct box_spec *spec,
                   GError **error)
{
    return execution_start(execution, slot, spec, error) && execution_wait(execution, NULL, 0, error);
}

void execution_clear(struct execution *execution)
{
    /* The next run must not start on a core that this one still uses. */
    if (execution->box >= 0) {
        sandbox_cancel(execution->box);
        poll(&(struct pollfd){execution->box, POLLIN, 0}, 1, 1000);
    }
    int *fds[] = {&execution->box,          &execution->scratch,     &execution->output.pipe,
                  &execution->output.spool, &execution->errors.pipe, &execution->errors.spool};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        close_pointer(fds[i]);
        *fds[i] = -1;
    }
}

int execution_open_file(const struct execution *execution, const char *name)
{
    /* The program chose what lies there: no link is followed, and no pipe is waited for. */
    auto_close int fd =
        strchr(name, '/') ? -1
                          : openat(execution->scratch, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? take_fd(&fd) : -1;
}

GBytes *capture_bytes(const struct capture *capture, int64_t size_max)
{
    return capture->spool < 0 ? g_bytes_new_static("", 0) : file_read(capture->spool, size_max);
}

int capture_open(const struct capture *capture, GError **error)
{
    return capture->spool < 0 ? file_empty(error) : file_reopen(capture->spool, error);
}
