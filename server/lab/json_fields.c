#include "server/lab/json_fields.h"

#include <stdlib.h>

bool field_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

double field_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

const char *field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

struct keyed {
    double key;
    json_t *object;
};

static int descending(const void *left, const void *right)
{
    const struct keyed *a = left, *b = right;
    return (a->key < b->key) - (a->key > b->key);
}

json_t *sorted_by_field(const json_t *list, const char *key)
{
    size_t count = json_array_size(list), i;
    struct keyed *entries = calloc(count + 1, sizeof *entries);
    if (!entries)
        return NULL;
    json_t *object, *sorted = json_array();
    json_array_foreach (list, i, object)
        entries[i] = (struct keyed){field_number(object, key), object};
    qsort(entries, count, sizeof *entries, descending);
    for (i = 0; i < count; i++)
        json_array_append(sorted, entries[i].object);
    free(entries);
    return sorted;
}

void field_append(json_t *object, const char *key, double value)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), json_real(value));
}

struct summary field_summarise(const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    size_t count = json_array_size(list);
    double *values = count > 0 ? calloc(count, sizeof *values) : NULL;
    if (!values)
        return (struct summary){.n = 1};
    for (size_t i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(list, i));
    struct summary summary = stats_summarise(values, count);
    free(values);
    return summary;
}

json_t *keep_json_if(bool ok, json_t *json)
{
    if (!ok)
        json_decref(json);
    return ok ? json : NULL;
}
