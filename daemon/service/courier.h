/* Delivers callbacks: signed, at least once, and only to hosts that the admin has allowed. */
#pragma once

#include "daemon/service/service.h"

enum { CALLBACK_ATTEMPTS = 20, CALLBACK_TIMEOUT_S = 10 };

/* NULL if no host is allowed. */
struct courier *courier_start(struct service *service);
void courier_wake(struct courier *courier);
void courier_stop(struct courier *courier);

bool courier_check_url(const struct config *config, const char *url, GError **error);
const char *courier_secret(const struct service *service);
