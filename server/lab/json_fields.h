/* json_fields.h - reading and updating the fields of the JSON objects that hold results. */
#ifndef SERVER_LAB_JSON_FIELDS_H
#define SERVER_LAB_JSON_FIELDS_H

#include "server/lab/stats.h"

#include <jansson.h>

/* A missing field reads as false, 0 or "". Text is borrowed from the object. */
bool field_flag(const json_t *object, const char *key);
double field_number(const json_t *object, const char *key);
const char *field_text(const json_t *object, const char *key);

/* Appends to a field that is a list of numbers, making the list if it is missing. */
void field_append(json_t *object, const char *key, double value);

/* Summarises such a list. An empty one counts as a single 0. */
struct summary field_summarise(const json_t *object, const char *key);

/* A new list of the same objects, from the greatest `key` to the least. NULL if memory ran out. */
json_t *sorted_by_field(const json_t *list, const char *key);

/* Returns `json` if `ok`, and otherwise frees it and returns NULL. */
json_t *keep_json_if(bool ok, json_t *json);

#endif
