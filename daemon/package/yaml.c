#include "daemon/package/yaml.h"

#include <yaml.h>

enum { DEPTH_MAX = 16, EVENTS_MAX = 100000 };

struct yaml_reader {
    yaml_parser_t parser;
    json_t *anchors; /* an alias shares its anchor's value, so nothing is ever expanded */
    int events;
    GError **error;
};

static json_t *refuse(struct yaml_reader *reader, const char *why)
{
    g_set_error(reader->error, ERROR_DOMAIN, ERROR_INVALID, "line %zu: %s",
                (reader->parser.problem ? reader->parser.problem_mark : reader->parser.mark).line + 1, why);
    return NULL;
}

static json_t *scalar(const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    bool null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                (!*text || g_str_equal(text, "~") || !g_ascii_strcasecmp(text, "null"));
    return null ? json_null() : json_text(text);
}

static json_t *read_node(struct yaml_reader *reader, int depth);

/* read_node returns JSON's false at the end of a collection. No YAML value becomes false, since scalars are
 * strings. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by DEPTH_MAX
static json_t *read_collection(struct yaml_reader *reader, bool is_mapping, int depth)
{
    json_auto_t *collection = is_mapping ? json_object() : json_array();
    for (;;) {
        json_auto_t *item = read_node(reader, depth);
        if (!item || json_is_false(item))
            return item ? g_steal_pointer(&collection) : NULL;
        const char *key = json_string_value(item);
        if (is_mapping && (!key || json_object_get(collection, key)))
            return refuse(reader, key ? "a key is there twice" : "a key must be text");
        json_auto_t *value = is_mapping ? read_node(reader, depth) : NULL;
        if (!is_mapping)
            json_array_append(collection, item);
        else if (!value)
            return NULL;
        else if (g_str_equal(key, "<<"))
            json_object_update_missing(collection, value);
        else
            json_object_set(collection, key, value);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static json_t *read_event(struct yaml_reader *reader, const yaml_event_t *event, int depth)
{
    json_t *node = NULL;
    const yaml_char_t *anchor = NULL;
    switch (event->type) {
    case YAML_STREAM_START_EVENT:
    case YAML_DOCUMENT_START_EVENT:
        return read_node(reader, depth);
    case YAML_ALIAS_EVENT:
        node = json_incref(json_object_get(reader->anchors, (const char *)event->data.alias.anchor));
        return node ? node : refuse(reader, "an alias has no anchor");
    case YAML_SCALAR_EVENT:
        node = scalar(event);
        anchor = event->data.scalar.anchor;
        break;
    case YAML_MAPPING_START_EVENT:
    case YAML_SEQUENCE_START_EVENT:
        node = read_collection(reader, event->type == YAML_MAPPING_START_EVENT, depth + 1);
        anchor = event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor
                                                         : event->data.sequence_start.anchor;
        break;
    default:
        return json_false();
    }
    if (node && anchor)
        json_object_set(reader->anchors, (const char *)anchor, node);
    return node;
}

// NOLINTNEXTLINE(misc-no-recursion)
static json_t *read_node(struct yaml_reader *reader, int depth)
{
    yaml_event_t event;
    if (depth > DEPTH_MAX || ++reader->events > EVENTS_MAX)
        return refuse(reader, "it is too deep or too long");
    if (!yaml_parser_parse(&reader->parser, &event))
        return refuse(reader, reader->parser.problem ? reader->parser.problem : "it is not YAML");
    json_t *node = read_event(reader, &event, depth);
    yaml_event_delete(&event);
    return node;
}

json_t *yaml_to_object(const char *text, GError **error)
{
    json_auto_t *anchors = json_object();
    struct yaml_reader reader = {.anchors = anchors, .error = error};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, strlen(text));
    json_auto_t *root = read_node(&reader, 0);
    yaml_parser_delete(&reader.parser);
    if (json_is_false(root) || json_is_null(root))
        return json_object();
    if (root && !json_is_object(root))
        g_set_error(error, ERROR_DOMAIN, ERROR_INVALID, "must be a mapping of keys to values");
    return json_is_object(root) ? g_steal_pointer(&root) : NULL;
}
