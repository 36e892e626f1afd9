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
