/* plot.h - a dot plot for the terminal: a symbol for each sample, and under those a bar for each
 * set, one standard deviation either side of its average (A), with its median (M). */
#ifndef SERVER_LAB_PLOT_H
#define SERVER_LAB_PLOT_H

#include <jansson.h>

/* What stands for a sample of set number `set`. */
char plot_symbol(size_t set);

/* Each of `sets` is an object with a list of at least one number under `key`. */
void plot_print(const json_t *sets, const char *key);

#endif
