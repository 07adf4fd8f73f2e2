/* Reading a column of numbers, as somebody types it or as a spreadsheet saves it. */
#include "server/lab/harness/harness.h"

#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/text.h"

#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * One cell. */

/* The length of the mark between thousands that `text` begins with, or 0. */
static size_t thousands_mark(const char *text, char decimal)
{
    const char *const marks[] = {decimal == '.' ? "," : ".", "'", "\u2019", "\u00a0", "\u202f"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strncmp(text, marks[i], strlen(marks[i])) == 0)
            return strlen(marks[i]);
    return 0;
}

/* Reads a number whose decimal mark is `decimal`. */
static bool read_number(const char *text, char decimal, double *value)
{
    char plain[400], *out = plain, *end;
    if (strlen(text) >= sizeof plain)
        return false;
    if (*text == '-' || *text == '+')
        *out++ = *text++;
    size_t digits = strspn(text, "0123456789"), mark;
    bool may_be_grouped = digits >= 1 && digits <= 3 && *text != '0';
    for (;; text += mark, digits = 3) {
        out = mempcpy(out, text, digits);
        text += digits;
        mark = thousands_mark(text, decimal);
        if (!may_be_grouped || !mark || strspn(text + mark, "0123456789") != 3)
            break;
    }
    if (*text == '.' && decimal != '.')
        return false;
    memcpy(out, text, strlen(text) + 1);
    if (*out == decimal)
        *out = '.';
    *value = strtod(plain, &end);
    return end > plain && !*end;
}

static bool is_number(const char *text)
{
    return read_number(text, '.', &(double){0}) || read_number(text, ',', &(double){0});
}

/* Whether `text` begins with a cell such as #DIV/0!, #NAME? or #N/A, in any language. */
static bool is_error_value(const char *text)
{
    size_t length = strcspn(text, " \t\",;");
    if (strncmp(text, "Err:", strlen("Err:")) == 0)
        return true;
    if (*text != '#' || length < 3 || (text[length] == ' ' && text[length + 1]))
        return false;
    for (size_t i = 0; i < length; i++)
        if (islower((unsigned char)text[i]))
            return false;
    return strchr("!?", text[length - 1]) || memchr(text, '/', length) ||
           strncmp(text, "#NV", length) == 0;
}

static bool is_meant_as_number(const char *text)
{
    return (*text && strchr("+-.0123456789", *text)) || is_error_value(text);
}

/* -------------------------------------------------------------------------------------------------
 * Lines, and the rows of cells in them. */

/* Counts `wanted` outside quotes. */
static size_t count_unquoted(const char *line, char wanted)
{
    size_t count = 0;
    for (bool is_quoted = false; *line; line++) {
        is_quoted ^= *line == '"';
        count += !is_quoted && *line == wanted;
    }
    return count;
}

/* A comment takes a whole line, or follows a number. In a header, `#` is a column's name. */
static char *cut_comment(char *line)
{
    char *start = line + strspn(line, " \t"), *hash = strchr(start, '#');
    if (hash && !is_error_value(hash) &&
        (hash == start ? hash[1] != ',' && hash[1] != ';'
                       : is_meant_as_number(start) && !memchr(start, '"', (size_t)(hash - start))))
        *hash = '\0';
    for (char *end = strchr(line, '\0'); end > line && strchr(" \t", end[-1]);)
        *--end = '\0';
    return strncmp(line, "sep=", strlen("sep=")) == 0 ? strchr(line, '\0') : line;
}

typedef ARRAY(char *) line_array;

/* A comma that is a decimal mark is not quoted, in the countries that have one. So commas divide
 * cells only if a line cannot be one such number, or if a header is divided in the same way. */
static bool commas_divide(const line_array *lines, const char *last)
{
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = lines->items[i] + strspn(lines->items[i], " \t");
        size_t commas = count_unquoted(line, ',');
        if (commas == 0 || read_number(line, ',', &(double){0}))
            continue;
        if (commas == count_unquoted(last, ',') && (!strstr(line, ", ") || strstr(last, ", ")))
            return true;
    }
    return false;
}

/* Goes by the last line, since a title above the header may have any punctuation. A line end stands
 * for no delimiter. */
static unsigned char choose_delimiter(const line_array *lines)
{
    const char *last = "";
    for (size_t i = 0; i < lines->count; i++)
        last = *lines->items[i] ? lines->items[i] : last;
    if (count_unquoted(last, ';') > 0)
        return ';';
    if (count_unquoted(last, '\t') > 0)
        return '\t';
    return commas_divide(lines, last) ? ',' : '\0';
}

struct table {
    json_t *rows; /* Each has its `line` and its `cells`. Empty rows are left out. */
    json_t *cells;
    size_t line, width;
    bool has_text, failed;
    unsigned char delimiter;
};

static void take_cell(void *text, size_t length, void *context)
{
    struct table *table = context;
    const char *trimmed = length > 0 ? text_trim(text) : "";
    table->has_text |= *trimmed != '\0';
    table->failed |= json_array_append_new(table->cells, json_text(trimmed, MASK_CONTROLS)) != 0;
}

static void take_row(int terminator UNUSED, void *context)
{
    struct table *table = context;
    if (table->has_text) {
        table->width = MAX(table->width, json_array_size(table->cells));
        table->failed |= json_array_append_new(table->rows, json_pack("{s:I, s:O}", "line",
                                                                      (json_int_t)table->line,
                                                                      "cells", table->cells)) != 0;
    }
    json_decref(table->cells);
    table->cells = json_array();
    table->has_text = false;
}

static bool read_table(struct table *table, const char *path, char *text, struct fb_error *error)
{
    line_array lines = {0};
    for (char *line; (line = input_next_line(&text));)
        array_push(&lines, cut_comment(line));
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL | CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser, table->delimiter = choose_delimiter(&lines));
    for (size_t i = 0; i < lines.count && !csv_error(&parser); i++) {
        table->line = i + 1;
        csv_parse(&parser, lines.items[i], strlen(lines.items[i]), take_cell, take_row, table);
        if (!csv_error(&parser))
            csv_parse(&parser, "\n", 1, take_cell, take_row, table);
    }
    bool ok = !csv_error(&parser) && csv_fini(&parser, take_cell, take_row, table) == 0;
    if (lines.failed || table->failed || csv_error(&parser) == CSV_ENOMEM)
        ok = fb_fail_memory(error);
    else if (!ok)
        fb_fail(error, FB_INVALID, "%s:%zu: a quote is out of place, or is not closed", path,
                table->line);
    csv_free(&parser);
    array_free(&lines);
    return ok;
}

const char *spreadsheet_cell(const json_t *row, size_t column)
{
    const char *text = json_string_value(json_array_get(json_object_get(row, "cells"), column));
    return text ? text : "";
}

/* -------------------------------------------------------------------------------------------------
 * Choosing the column. */

struct sheet {
    const char *path;
    struct table table;
    size_t first;         /* The first row that has a number. */
    const json_t *header; /* The row before that, or NULL. */
    size_t column;
};

static void find_header(struct sheet *sheet)
{
    for (const json_t *row; (row = json_array_get(sheet->table.rows, sheet->first));
         sheet->first++) {
        for (size_t column = 0; column < sheet->table.width; column++)
            if (is_number(spreadsheet_cell(row, column)) ||
                is_error_value(spreadsheet_cell(row, column)))
                return;
        sheet->header = row;
    }
}

enum contents { NO_NUMBERS, ROW_NUMBERS, SAMPLES };

static enum contents contents_of(const struct sheet *sheet, size_t column)
{
    enum contents contents = NO_NUMBERS;
    long start =
        strcmp(spreadsheet_cell(json_array_get(sheet->table.rows, sheet->first), column), "0") != 0;
    for (size_t i = sheet->first; i < json_array_size(sheet->table.rows); i++) {
        const char *cell = spreadsheet_cell(json_array_get(sheet->table.rows, i), column);
        long expected = start + (long)(i - sheet->first);
        if (text_to_long(cell, expected, expected, &(long){0}))
            contents = ROW_NUMBERS;
        else if (is_number(cell) || is_error_value(cell))
            return SAMPLES;
    }
    return contents;
}

static bool find_named_column(struct sheet *sheet, const char *name)
{
    for (sheet->column = 0; sheet->column < sheet->table.width; sheet->column++)
        if (strcasecmp(spreadsheet_cell(sheet->header, sheet->column), name) == 0)
            return true;
    long number;
    if (!text_to_long(name, 1, (long)sheet->table.width, &number))
        return false;
    sheet->column = (size_t)number - 1;
    return true;
}

/* A column that only numbers the rows is taken if there is no other. */
static bool choose_column(struct sheet *sheet, const char *name, struct fb_error *error)
{
    if (name && find_named_column(sheet, name))
        return true;
    enum contents best = NO_NUMBERS;
    size_t count = 0;
    struct fb_buffer names = {0};
    for (size_t column = 0; column < sheet->table.width; column++) {
        enum contents contents = contents_of(sheet, column);
        if (contents > best) {
            best = contents;
            count = 0;
            sheet->column = column;
        }
        count += contents == best;
        if (contents != NO_NUMBERS)
            fb_buffer_printf(&names, "%s%zu%s%.30s", names.length > 0 ? ", " : "", column + 1,
                             sheet->header ? " " : "", spreadsheet_cell(sheet->header, column));
    }
    bool ok = true;
    if (best == NO_NUMBERS)
        sheet->column = 0;
    else if (name && sheet->table.width > 1)
        ok = fb_fail(error, FB_INVALID, "%s: it has no column `%s`; those with numbers are %s",
                     sheet->path, name, fb_buffer_text(&names));
    else if (count > 1)
        ok = fb_fail(error, FB_INVALID,
                     "%s:%.0f: several columns have numbers; choose one with --column: %s",
                     sheet->path,
                     field_number(json_array_get(sheet->table.rows, sheet->first), "line"),
                     fb_buffer_text(&names));
    fb_buffer_free(&names);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * Reading the column. */

static bool refuse_cell(const struct sheet *sheet, const json_t *row, const char *cause,
                        struct fb_error *error)
{
    return fb_fail(error, FB_INVALID, "%s:%.0f: `%.40s` %s", sheet->path, field_number(row, "line"),
                   spreadsheet_cell(row, sheet->column), cause);
}

/* The first cell that only one mark can explain decides. 1.234 has its point by default, as it does
 * for every program, unless semicolons show that the file is from a country with decimal commas. */
static bool choose_decimal(const struct sheet *sheet, char *decimal, struct fb_error *error)
{
    const json_t *doubtful = NULL, *row;
    bool has_semicolons = sheet->table.delimiter == ';';
    for (size_t i = sheet->first; !*decimal && (row = json_array_get(sheet->table.rows, i)); i++) {
        const char *cell = spreadsheet_cell(row, sheet->column);
        bool by_point = read_number(cell, '.', &(double){0}),
             by_comma = read_number(cell, ',', &(double){0});
        if (by_point != by_comma)
            *decimal = by_point ? '.' : ',';
        else if (by_point && !doubtful && strchr(cell, has_semicolons ? '.' : ','))
            doubtful = row;
    }
    if (!*decimal && doubtful)
        return refuse_cell(sheet, doubtful,
                           "may have a decimal mark or one between thousands; "
                           "give --decimal point or --decimal comma",
                           error);
    if (!*decimal)
        *decimal = has_semicolons ? ',' : '.';
    return true;
}

static bool is_summary(const json_t *row, size_t width)
{
    static const char *const words[] = {"average", "avg", "mean", "median", "sum",
                                        "total",   "min", "max",  "stdev",  "stddev"};
    for (size_t i = 0; i < width * COUNT_OF(words); i++) {
        const char *cell = spreadsheet_cell(row, i / COUNT_OF(words)),
                   *word = words[i % COUNT_OF(words)];
        if (strncasecmp(cell, word, strlen(word)) == 0 && strchr(":", cell[strlen(word)]))
            return true;
    }
    return false;
}

static bool read_row(const struct sheet *sheet, json_t *row, char decimal, struct fb_error *error)
{
    const char *cell = spreadsheet_cell(row, sheet->column);
    double value;
    if (is_error_value(cell))
        return refuse_cell(sheet, row, "is a spreadsheet's error, and not a number", error);
    if (!read_number(cell, decimal, &value))
        return refuse_cell(sheet, row,
                           !is_number(cell) ? "is not a number"
                           : decimal == '.'
                               ? "is not a number with a decimal point, as the others are"
                               : "is not a number with a decimal comma, as the others are",
                           error);
    if (!(fabs(value) <= LARGEST_SAMPLE))
        return refuse_cell(sheet, row, "is not a number from -1e100 to 1e100", error);
    if (is_summary(row, sheet->table.width))
        return refuse_cell(sheet, row, "sums up the samples, and is not one; delete its row",
                           error);
    return json_object_set_new(row, "value", json_real(value)) == 0 || fb_fail_memory(error);
}

/* A mistyped first sample must not pass for a header. */
static bool read_column(const struct sheet *sheet, char decimal, json_t *rows,
                        struct fb_error *error)
{
    json_t *row;
    size_t i;
    json_array_foreach (sheet->table.rows, i, row) {
        const char *cell = spreadsheet_cell(row, sheet->column);
        if (!*cell || (i < sheet->first && !is_meant_as_number(cell)))
            continue;
        if (!read_row(sheet, row, decimal, error))
            return false;
        json_array_append(rows, row);
    }
    return json_array_size(rows) > 0 ||
           fb_fail(error, FB_INVALID, "%s: there are no numbers in it", sheet->path);
}

static bool is_own_csv(const struct sheet *sheet)
{
    for (size_t column = 0; column < CSV_COLUMNS; column++)
        if (strcmp(spreadsheet_cell(sheet->header, column), csv_titles[column]) != 0)
            return false;
    return true;
}

json_t *spreadsheet_read(const char *path, char *text, struct column_choice choice, bool *is_ours,
                         struct fb_error *error)
{
    struct sheet sheet = {.path = path, .table = {.rows = json_array(), .cells = json_array()}};
    json_t *rows = json_array();
    bool ok = read_table(&sheet.table, path, text, error);
    find_header(&sheet);
    *is_ours = is_own_csv(&sheet);
    ok = ok && choose_column(&sheet, *is_ours ? csv_titles[CSV_VALUE] : choice.column, error) &&
         choose_decimal(&sheet, &choice.decimal, error) &&
         read_column(&sheet, choice.decimal, rows, error);
    json_decref(sheet.table.rows);
    json_decref(sheet.table.cells);
    return keep_json_if(ok, rows);
}
