/* Reading a column of numbers, as somebody types it or as a spreadsheet saves it. */
#include "server/lab/harness/harness.h"

#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/text.h"

#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * One cell. */

#define MINUS_SIGN "\u2212"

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
    if (strncmp(text, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
        *out++ = '-';
        text += strlen(MINUS_SIGN);
    } else if (*text == '-' || *text == '+') {
        *out++ = *text++;
    }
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

/* Whether `text` begins with a cell such as #DIV/0!, #N/A or ####, in any language. */
static bool is_error_value(const char *text)
{
    size_t length = strcspn(text, " \t\",;");
    if (strncmp(text, "Err:", strlen("Err:")) == 0)
        return true;
    if (*text != '#' || length < 3 || (text[length] == ' ' && text[length + 1]) ||
        strchr("+-.=0123456789", text[1]))
        return false;
    for (size_t i = 0; i < length; i++)
        if (islower((unsigned char)text[i]))
            return false;
    return true;
}

static bool is_meant_as_number(const char *text)
{
    return (*text && strchr("+-.~<>0123456789", *text)) || is_error_value(text) ||
           strcasecmp(text, "n/a") == 0;
}

/* -------------------------------------------------------------------------------------------------
 * Lines, and the rows of cells in them. */

/* Counts `wanted` outside quotes and brackets. */
static size_t count_unquoted(const char *line, char wanted)
{
    size_t count = 0;
    for (bool is_quoted = false, is_bracketed = false; *line; line++) {
        is_quoted ^= *line == '"';
        is_bracketed = *line == '(' ? strchr(line, ')') != NULL : is_bracketed && *line != ')';
        count += !is_quoted && !is_bracketed && *line == wanted;
    }
    return count;
}

/* Whether the `length` bytes at `text` are a number, perhaps with spaces or quotes around it. */
static bool is_number_within(const char *text, size_t length)
{
    char cell[64];
    if (snprintf(cell, sizeof cell, "%.*s", (int)length, text) >= (int)sizeof cell)
        return false;
    for (char *quote = cell; (quote = strchr(quote, '"'));)
        *quote = ' ';
    return is_number(text_trim(cell));
}

/* A comment takes a whole line, or follows a lone number. In a header, `#` is a column's name.
 * Above the numbers, a line such as #### or #TODO is a comment too. */
static char *cut_comment(char *line, bool is_above_numbers)
{
    char *start = line + strspn(line, " \t"), *hash = strchr(start, '#');
    bool is_error = hash && is_error_value(hash) && (!is_above_numbers || strpbrk(hash, "!?/"));
    if (hash && !is_error &&
        (hash == start ? !hash[1] || !strchr(",;", hash[1])
                       : is_number_within(start, (size_t)(hash - start))))
        *hash = '\0';
    for (char *end = strchr(line, '\0'); end > line && strchr(" \t", end[-1]);)
        *--end = '\0';
    return strncmp(line, "sep=", strlen("sep=")) == 0 ? strchr(line, '\0') : line;
}

typedef ARRAY(char *) line_array;

/* A title above the header may have any punctuation, so only lines with a number count. */
static bool divides_numbers(const line_array *lines, const char *delimiter)
{
    for (size_t i = 0; i < lines->count; i++) {
        const char *cell = lines->items[i];
        for (bool more = count_unquoted(cell, *delimiter) > 0; more; cell++) {
            size_t length = strcspn(cell, delimiter);
            if (is_number_within(cell, length))
                return true;
            cell += length;
            more = *cell != '\0';
        }
    }
    return false;
}

/* What a file's lines say of its unquoted commas. */
struct commas {
    bool divide;        /* A line cannot be one number, or a header is divided as the rows are. */
    bool may_divide;    /* The header has `, `, or the rows seem to be numbered. */
    bool need_decimals; /* If they do not divide, some comma is a decimal mark. */
    size_t line;        /* The first number that has one, from 1. */
};

static struct commas study_commas(const line_array *lines)
{
    struct commas found = {0};
    size_t most = 0, rows = 0, plain_rows = 0, numbers = 0, counted = 0;
    bool has_spaces = false;
    long number = 0;
    for (size_t i = lines->count; i-- > 0;) {
        const char *line = lines->items[i] + strspn(lines->items[i], " \t");
        size_t commas = count_unquoted(line, ',');
        bool is_one = read_number(line, ',', &(double){0});
        if (commas > 0 && !is_one && (commas == most || rows == 0)) {
            found.divide |= !strstr(line, ", ") || has_spaces || rows == 0;
            found.may_divide |= plain_rows == 0;
        }
        if (commas > 0 && is_one) {
            counted += strtol(line, NULL, 10) == number - 1;
            number = strtol(line, NULL, 10);
            found.need_decimals |= !read_number(line, '.', &(double){0});
            found.line = i + 1;
        }
        most = MAX(most, commas);
        has_spaces |= strstr(line, ", ") != NULL;
        rows += *line != '\0';
        numbers += is_one;
        plain_rows += is_one && commas == 0;
    }
    found.may_divide |= numbers >= 3 && counted + 1 == numbers && number <= 1;
    return found;
}

/* A comma that is a decimal mark is not quoted, in the countries that have one, so `1,95` can be
 * one cell or two. 0 stands for no delimiter. */
static bool choose_delimiter(const line_array *lines, const char *path, struct column_choice choice,
                             unsigned char *delimiter, struct fb_error *error)
{
    struct commas commas = study_commas(lines);
    bool is_doubtful = commas.line > 0 && commas.may_divide;
    if (divides_numbers(lines, ";"))
        *delimiter = ';';
    else if (divides_numbers(lines, "\t"))
        *delimiter = '\t';
    else if (commas.divide || (choice.decimal == '.' && (commas.need_decimals || is_doubtful)) ||
             (choice.column && !choice.decimal &&
              (is_doubtful || text_to_long(choice.column, 2, 2, &(long){0}))))
        *delimiter = ',';
    else if (is_doubtful && !choice.decimal)
        return fb_fail(error, FB_INVALID,
                       "%s:%zu: `%.40s` may be one number or two; give --decimal comma for one, "
                       "or --decimal point for two",
                       path, commas.line, lines->items[commas.line - 1]);
    return true;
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

static bool parse_lines(struct table *table, const char *path, const line_array *lines,
                        struct fb_error *error)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL | CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser, table->delimiter);
    bool is_quoted = false;
    for (size_t i = 0; i < lines->count && !csv_error(&parser); i++) {
        const char *line = lines->items[i];
        table->line = is_quoted ? table->line : i + 1;
        for (const char *quote = line; (quote = strchr(quote, '"')); quote++)
            is_quoted = !is_quoted;
        csv_parse(&parser, line, strlen(line), take_cell, take_row, table);
        if (!csv_error(&parser))
            csv_parse(&parser, "\n", 1, take_cell, take_row, table);
    }
    bool ok = !csv_error(&parser) && csv_fini(&parser, take_cell, take_row, table) == 0;
    if (table->failed || csv_error(&parser) == CSV_ENOMEM)
        ok = fb_fail_memory(error);
    else if (!ok)
        fb_fail(error, FB_INVALID, "%s:%zu: a quote is out of place, or is not closed", path,
                table->line);
    csv_free(&parser);
    return ok;
}

static bool read_table(struct table *table, const char *path, char *text,
                       struct column_choice choice, struct fb_error *error)
{
    line_array lines = {0};
    bool is_above_numbers = true;
    for (char *line; (line = input_next_line(&text));) {
        array_push(&lines, line = cut_comment(line, is_above_numbers));
        is_above_numbers &= !strpbrk(line, "0123456789");
    }
    bool ok = (!lines.failed || fb_fail_memory(error)) &&
              choose_delimiter(&lines, path, choice, &table->delimiter, error) &&
              parse_lines(table, path, &lines, error);
    array_free(&lines);
    return ok;
}

static const char *cell_of(const json_t *row, size_t column)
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
    bool has_row_numbers; /* In its first column. */
    size_t column;
    bool is_named; /* The column is the one that the user asked for. */
};

static void find_header(struct sheet *sheet)
{
    for (const json_t *row; (row = json_array_get(sheet->table.rows, sheet->first));
         sheet->first++) {
        for (size_t column = 0; column < sheet->table.width; column++)
            if (is_number(cell_of(row, column)) || is_error_value(cell_of(row, column)))
                return;
        sheet->header = row;
    }
}

enum contents { NO_NUMBERS, ROW_NUMBERS, SAMPLES };

static enum contents contents_of(const struct sheet *sheet, size_t column)
{
    enum contents contents = NO_NUMBERS;
    long start = strcmp(cell_of(json_array_get(sheet->table.rows, sheet->first), column), "0") != 0;
    for (size_t i = sheet->first; i < json_array_size(sheet->table.rows); i++) {
        const char *cell = cell_of(json_array_get(sheet->table.rows, i), column);
        long expected = start + (long)(i - sheet->first);
        if (text_to_long(cell, expected, expected, &(long){0}))
            contents = ROW_NUMBERS;
        else if (is_number(cell) || is_error_value(cell))
            return SAMPLES;
    }
    return contents;
}

/* Returns the table's width if no column has that title. */
static size_t find_title(const struct sheet *sheet, const char *title)
{
    size_t column = 0;
    while (column < sheet->table.width && strcasecmp(cell_of(sheet->header, column), title) != 0)
        column++;
    return column;
}

static bool find_named_column(struct sheet *sheet, const char *name)
{
    long number;
    sheet->column = find_title(sheet, name);
    if (sheet->column == sheet->table.width &&
        text_to_long(name, 1, (long)sheet->table.width, &number))
        sheet->column = (size_t)number - 1;
    return sheet->is_named = sheet->column < sheet->table.width;
}

/* A column that only numbers the rows is taken if the table has no other. */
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
                             sheet->header ? " " : "", cell_of(sheet->header, column));
    }
    bool ok = true;
    if (best == NO_NUMBERS)
        sheet->column = 0;
    else if (name && sheet->table.width > 1)
        ok = fb_fail(error, FB_INVALID, "%s: it has no column `%s`; those with numbers are %s",
                     sheet->path, name, fb_buffer_text(&names));
    else if (best == ROW_NUMBERS && sheet->table.width > 1)
        ok = fb_fail(
            error, FB_INVALID,
            "%s: its only numbers count the rows; if they are the samples, give --column %zu",
            sheet->path, sheet->column + 1);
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
                   cell_of(row, sheet->column), cause);
}

/* The first cell that only one mark can explain decides. 1.234 has its point by default, as it does
 * for every program, unless semicolons show that the file is from a country with decimal commas, or
 * it stands among numbers such as 998. */
static bool choose_decimal(const struct sheet *sheet, char *decimal, struct fb_error *error)
{
    const json_t *with_point = NULL, *with_comma = NULL, *row;
    bool has_semicolons = sheet->table.delimiter == ';', has_hundreds = false;
    for (size_t i = sheet->first; !*decimal && (row = json_array_get(sheet->table.rows, i)); i++) {
        const char *cell = cell_of(row, sheet->column);
        bool by_point = read_number(cell, '.', &(double){0}),
             by_comma = read_number(cell, ',', &(double){0});
        if (by_point != by_comma)
            *decimal = by_point ? '.' : ',';
        with_point = !with_point && by_point && strchr(cell, '.') ? row : with_point;
        with_comma = !with_comma && by_point && strchr(cell, ',') ? row : with_comma;
        has_hundreds |= text_to_long(cell, 100, 999, &(long){0});
    }
    const json_t *doubtful = has_semicolons                ? with_point
                             : with_comma || !has_hundreds ? with_comma
                                                           : with_point;
    if (!*decimal && doubtful)
        return refuse_cell(sheet, doubtful,
                           "may have a decimal mark or one between thousands; "
                           "give --decimal point or --decimal comma",
                           error);
    if (!*decimal)
        *decimal = has_semicolons ? ',' : '.';
    return true;
}

/* Whether it has a label such as `Average`, or any words under the numbers of the rows. */
static bool is_summary(const struct sheet *sheet, const json_t *row)
{
    static const char *const words[] = {"average", "avg", "mean", "median", "sum",
                                        "total",   "min", "max",  "stdev",  "stddev"};
    for (size_t i = 0; i < sheet->table.width * COUNT_OF(words); i++) {
        const char *cell = cell_of(row, i / COUNT_OF(words)), *word = words[i % COUNT_OF(words)];
        if (strncasecmp(cell, word, strlen(word)) == 0 && strchr(":", cell[strlen(word)]))
            return true;
    }
    return sheet->has_row_numbers && *cell_of(row, 0) && !is_number(cell_of(row, 0));
}

static bool read_row(const struct sheet *sheet, json_t *row, char decimal, struct fb_error *error)
{
    const char *cell = cell_of(row, sheet->column);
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
    if (is_summary(sheet, row))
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
        const char *cell = cell_of(row, sheet->column);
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
    for (size_t i = 0; i < CSV_COLUMNS; i++)
        if (find_title(sheet, csv_titles[i]) == sheet->table.width)
            return false;
    return true;
}

static void name_cells(const struct sheet *sheet, json_t *rows)
{
    for (size_t i = 0; i < CSV_SAMPLE; i++) {
        size_t column = find_title(sheet, csv_titles[i]), n;
        json_t *row;
        json_array_foreach (rows, n, row)
            json_object_set_new(row, csv_titles[i], json_string(cell_of(row, column)));
    }
}

json_t *spreadsheet_read(const char *path, char *text, struct column_choice choice,
                         struct fb_error *error)
{
    struct sheet sheet = {.path = path, .table = {.rows = json_array(), .cells = json_array()}};
    json_t *rows = json_array();
    bool ok = read_table(&sheet.table, path, text, choice, error);
    find_header(&sheet);
    sheet.has_row_numbers = contents_of(&sheet, 0) == ROW_NUMBERS;
    bool is_ours = is_own_csv(&sheet);
    ok = ok && choose_column(&sheet, is_ours ? csv_titles[CSV_VALUE] : choice.column, error) &&
         choose_decimal(&sheet, &choice.decimal, error) &&
         read_column(&sheet, choice.decimal, rows, error);
    if (is_ours)
        name_cells(&sheet, rows);
    json_decref(sheet.table.rows);
    json_decref(sheet.table.cells);
    return keep_json_if(ok, json_pack("{s:o, s:b, s:b}", "rows", rows, "is_ours", is_ours,
                                      "has_column", sheet.is_named));
}
