/* The web page and the API's description, compiled into the program. */
#pragma once

#include "api/http/route.h"

extern const struct route_table web_routes;
