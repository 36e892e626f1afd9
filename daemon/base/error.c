#include "daemon/base/error.h"

#include <errno.h>

GQuark error_domain(void)
{
    return g_quark_from_static_string("cyclejudge");
}

void error_set_errno(GError **error, const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *step = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, ERROR_DOMAIN, number == ENOSPC || number == EDQUOT ? ERROR_DISK_FULL : ERROR_INTERNAL,
                "%s: %s", step, g_strerror(number));
}

enum error_code error_code(const GError *error)
{
    return error->domain == ERROR_DOMAIN ? (enum error_code)error->code : ERROR_INTERNAL;
}

static const unsigned statuses[] = {
    [ERROR_INTERNAL] = 500,  [ERROR_MALFORMED] = 400, [ERROR_INVALID] = 422,  [ERROR_UNAUTHORIZED] = 401,
    [ERROR_FORBIDDEN] = 403, [ERROR_NOT_FOUND] = 404, [ERROR_METHOD] = 405,   [ERROR_MEDIA_TYPE] = 415,
    [ERROR_CONFLICT] = 409,  [ERROR_TOO_LARGE] = 413, [ERROR_TOO_MANY] = 429, [ERROR_UNAVAILABLE] = 503,
    [ERROR_DISK_FULL] = 503,
};

unsigned error_status(const GError *error)
{
    return statuses[error_code(error)];
}

enum error_code error_code_of_status(unsigned status)
{
    for (enum error_code code = 0; code < G_N_ELEMENTS(statuses); code++)
        if (statuses[code] == status)
            return code;
    return ERROR_INTERNAL;
}

bool error_is_transient(const GError *error)
{
    return error_code(error) == ERROR_DISK_FULL || error_code(error) == ERROR_UNAVAILABLE;
}
