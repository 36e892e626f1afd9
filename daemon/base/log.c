#include "daemon/base/log.h"

#include "daemon/base/json.h"

static bool silent;

void log_silence(void)
{
    silent = true;
}

void log_event(const char *event, const char *format, ...)
{
    if (silent)
        return;
    va_list arguments;
    va_start(arguments, format);
    json_auto_t *facts = json_vpack_ex(NULL, 0, format, arguments);
    va_end(arguments);
    json_auto_t *now = json_time(g_get_real_time());
    g_autofree char *text = json_dumps(facts, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
    fprintf(stderr, "%s %s %s\n", json_string_value(now), event, text ? text : "{}");
}
