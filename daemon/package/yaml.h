/* A YAML mapping as a JSON object. Every scalar becomes a string, but for an empty or null one. */
#pragma once

#include "daemon/base/json.h"

/* An empty document is an empty object. */
json_t *yaml_to_object(const char *text, GError **error);
