#include "server/lab/report_text.h"

#include "server/base/json.h"
#include "server/lab/json_fields.h"

#include <string.h>

enum { MEASURE_WIDTH = 36, FIGURE_WIDTH = 11 };

static void print_figures(const char *label, const json_t *finding, const char *key)
{
    const json_t *figure;
    size_t i;
    printf("%-*s", MEASURE_WIDTH, label);
    json_array_foreach (json_object_get(finding, "figures"), i, figure)
        printf(" %*s", FIGURE_WIDTH, field_text(figure, key));
    putchar('\n');
}

void report_text_print(const json_t *report)
{
    const json_t *verdict = json_object_get(report, "verdict"), *each;
    const json_t *findings = json_object_get(verdict, "findings");
    size_t i;
    puts(field_text(verdict, "headline"));
    json_array_foreach (json_object_get(verdict, "reasons"), i, each)
        puts(json_string_value(each));
    if (*field_text(verdict, "run_instead"))
        printf("For more samples, run this on a quiet machine:\n  %s\n",
               field_text(verdict, "run_instead"));

    putchar('\n');
    print_figures("means", json_array_get(findings, 0), "backend");
    json_array_foreach (findings, i, each) {
        print_figures(field_text(each, "measure"), each, "text");
        if (strcmp(field_text(each, "outcome"), "alone") != 0)
            printf("  %s\n", field_text(each, "text"));
    }
}

/* Quotes the word for a shell, if it needs that. */
static void append_word(struct fb_buffer *command, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && word[strspn(word, plain)] == '\0') {
        fb_buffer_printf(command, " %s", word);
        return;
    }
    fb_buffer_puts(command, " '");
    for (; *word; word++) {
        if (*word == '\'')
            fb_buffer_puts(command, "'\\''");
        else
            fb_buffer_append(command, word, 1);
    }
    fb_buffer_puts(command, "'");
}

static void append_option(struct fb_buffer *command, const char *option, const char *value)
{
    append_word(command, option);
    append_word(command, value);
}

static bool has_every_backend(const struct bench *bench)
{
    for (size_t i = 0; i < bench->backend_count; i++)
        if (bench->backends[i] != fb_backend_at(i))
            return false;
    return !fb_backend_at(bench->backend_count) &&
           !config_is_overridden(&bench->config, "allocator.backend");
}

json_t *report_text_command(const struct bench *bench, const struct report_plan *plan)
{
    const struct config_source *source = bench->source;
    struct fb_buffer command = {0};
    fb_buffer_puts(&command, "firebreak bench report");
    if (plan->quick)
        append_word(&command, "--quick");
    if (plan->repeat > 1)
        fb_buffer_printf(&command, " --repeat %ld", plan->repeat);
    if (source->file)
        append_option(&command, "--config", source->file);
    for (size_t i = 0; i < source->override_count; i++)
        append_option(&command, source->overrides[i].option, source->overrides[i].text);
    for (size_t i = 0; !has_every_backend(bench) && i < bench->backend_count; i++)
        append_option(&command, "--backend", bench->backends[i]->name);
    if (strcmp(plan->output, REPORT_DEFAULT_OUTPUT) != 0)
        append_option(&command, "--output", plan->output);
    if (plan->map)
        append_word(&command, plan->map);
    json_t *text = json_text(fb_buffer_text(&command), MASK_CONTROLS);
    fb_buffer_free(&command);
    return text;
}
