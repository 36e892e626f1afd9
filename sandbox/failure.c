#include "sandbox/failure.h"

#include "sandbox/protocol.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char text[BOX_ERROR_MAX];

int fail_with(int error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t length = strlen(text);
    snprintf(text + length, sizeof text - length, " (%s)", strerror(-error));
    return error;
}

const char *failure_text(void)
{
    return text;
}
