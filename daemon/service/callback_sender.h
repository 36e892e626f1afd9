/* Delivers callbacks: signed, at least once, and only to hosts that the admin has allowed. */
#pragma once

#include "daemon/service/service.h"

enum { CALLBACK_ATTEMPTS = 20, CALLBACK_TIMEOUT_S = 10 };

/* NULL if no host is allowed. */
struct callback_sender *callback_sender_start(struct service *service);
void callback_sender_wake(struct callback_sender *sender);
void callback_sender_stop(struct callback_sender *sender);

bool callback_check_url(const struct config *config, const char *url, GError **error);
const char *callback_secret(const struct service *service);
