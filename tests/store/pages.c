// store_pages put|get STORE NAME FOLDER, or attach STORE FILE, or detach STORE ID: the calls of the
// store that only `bench` and `publish` make.
#include <stdio.h>
#include <string.h>

#include "base/folders.h"
#include "store/store.h"

static bool act(Store *store, char **argv, Error *error) {
    ObjectId id;
    if (!strcmp(argv[1], "put"))
        return store_put_pages(store, argv[3], argv[4], error) && store_flush(store, NULL, error);
    if (!strcmp(argv[1], "get"))
        return store_get_pages(store, argv[3], argv[4], error);
    if (!strcmp(argv[1], "attach"))
        return store_put_attachment(store, argv[3], &id, error) &&
               store_flush(store, NULL, error) && printf("%s", id.text);
    Text content = {0};
    const char *path = store_attachment(store, argv[3], error);
    bool ok = path && file_read_whole(path, &content, error);
    fputs(text_string(&content), stdout);
    text_release(&content);
    return ok;
}

int main(int argc, char **argv) {
    Error error = {.message = "too few arguments"};
    Store *store = argc > 3 ? store_open(argv[2], &error) : NULL;
    bool ok = store && act(store, argv, &error);
    store_close(store);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return !ok;
}
