/* Downloads of the database and of blobs, for backups and for workers. */
#include "api/v1/handlers.h"
#include "daemon/base/blobs.h"

json_t *get_backup(struct request *request, GError **error)
{
    return reply_file(request, store_snapshot(request->service->store, error));
}

json_t *get_blob(struct request *request, GError **error)
{
    return reply_file(request, blob_open(BLOBS_FOLDER, request->id, error));
}
