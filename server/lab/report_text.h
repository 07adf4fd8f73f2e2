/* report_text.h - the report's verdict for a terminal, and the command line that makes a report. */
#ifndef SERVER_LAB_REPORT_TEXT_H
#define SERVER_LAB_REPORT_TEXT_H

#include "server/lab/report.h"

/* Prints the verdict, and then the figures that it rests on. */
void report_text_print(const json_t *report);

/* The shell command that runs `plan` with the same config and backends, as a string for the caller
 * to free. */
json_t *report_text_command(const struct bench *bench, const struct report_plan *plan);

#endif
