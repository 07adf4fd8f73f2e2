/* firebreak store recover */
#include "server/cli/cli.h"

#include <firebreak/player.h>

#include "server/commands/login.h"
#include "server/commands/password.h"

#include <string.h>
#include <unistd.h>

/* Room for a line that is too long to be typed at a login, so that it can be told from the rest. */
enum { PASSWORD_SIZE = MAX_COMMAND + 3 };

static void read_password(const char *prompt, char password[PASSWORD_SIZE])
{
    *password = '\0';
    if (isatty(STDIN_FILENO)) {
        char *typed = getpass(prompt);
        if (typed) {
            snprintf(password, PASSWORD_SIZE, "%s", typed);
            sodium_memzero(typed, strlen(typed));
        }
    } else if (fgets(password, PASSWORD_SIZE, stdin)) {
        password[strcspn(password, "\r\n")] = '\0';
    }
}

static bool ask_for_password(char hash[PASSWORD_HASH_SIZE], struct fb_error *error)
{
    char password[PASSWORD_SIZE], again[PASSWORD_SIZE];
    read_password("New password: ", password);
    bool ok = (*password || fb_fail(error, FB_INVALID, "the password cannot be empty")) &&
              (strlen(password) <= MAX_COMMAND ||
               fb_fail(error, FB_INVALID, "a password has at most %d bytes", MAX_COMMAND));
    if (ok && isatty(STDIN_FILENO)) {
        read_password("Repeat password: ", again);
        ok = strcmp(password, again) == 0 ||
             fb_fail(error, FB_INVALID, "the passwords do not match");
    }
    ok = ok && (sodium_init() >= 0 || fb_fail(error, FB_IO, "libsodium cannot start")) &&
         (password_hash(password, hash) == PASSWORD_OK || fb_fail_memory(error));
    sodium_memzero(password, sizeof password);
    sodium_memzero(again, sizeof again);
    return ok;
}

static bool check_name(const char *name, struct fb_error *error)
{
    return login_is_character_name(name) || strcmp(name, OPERATOR_NAME) == 0 ||
           fb_fail(error, FB_INVALID, "nobody could log in as `%s`; give another name with --as",
                   name);
}

static void report(const struct fb_recovery *result, bool has_new_password)
{
    if (result->outcome == FB_RECOVERED_RECORD)
        cli_print_safe(stdout, "recovered %s with %zu object%s", result->name, result->objects,
                       result->objects == 1 ? "" : "s");
    else if (result->outcome == FB_RECOVERED_NAME)
        cli_print_safe(stdout, "recovered %s with no objects, because no record was left",
                       result->name);
    else
        cli_print_safe(stdout, "%s is not damaged, so there is nothing to recover", result->name);
    if (result->unreadable_bytes > 0)
        printf("%zu bytes cannot be read, and stay in the table `damaged`\n",
               result->unreadable_bytes);
    if (result->outcome == FB_RECOVERED_RECORD)
        puts("damage can remove or alter an object without a trace, so have its player check");
    if (has_new_password)
        puts("the new password is set");
    else if (result->outcome == FB_RECOVERED_RECORD)
        cli_print_safe(
            stdout,
            "if the old password no longer works, run `firebreak store recover --password '%s'`",
            result->name);
}

static enum exit_status recover(struct invocation *invocation)
{
    cli_prepare_for_store(&invocation->config);
    char hash[PASSWORD_HASH_SIZE];
    struct fb_recovery_options options = {.state = invocation->config.state,
                                          .name = invocation->operands[0],
                                          .new_name = cli_text(invocation, "as"),
                                          .secret = cli_flag(invocation, "password") ? hash : NULL,
                                          .warnings = {cli_warn, NULL}};
    struct fb_error error;
    if (!check_name(options.new_name ? options.new_name : options.name, &error) ||
        (options.secret && !ask_for_password(hash, &error)))
        return cli_fail(&error);
    struct fb_folder *folder = config_open_folder(&invocation->config, NULL, &error);
    if (!folder)
        return cli_fail(&error);
    options.folder = folder;
    struct fb_recovery result;
    bool ok = fb_store_recover_player(&options, &result, &error);
    fb_folder_close(folder);
    if (!ok) {
        cli_print_safe(stderr, "firebreak: nothing was recovered: %s%s", error.message,
                       error.status == FB_BUSY      ? "; stop it first"
                       : error.status == FB_INVALID ? "; see --password and --as in --help"
                                                    : "");
        return EXIT_FAILED;
    }
    report(&result, options.secret != NULL);
    return EXIT_FINE;
}

const struct subcommand store_recover_command = {
    .name = "store recover",
    .operands = "NAME",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "bring back a character whose record is damaged or lost",
    .description =
        "Brings back the character NAME with its private maps, and with every object that can\n"
        "still be read. Until then nobody can use the name. The server must be stopped.\n"
        "Nothing is ever recovered twice. If NAME is not damaged, only --password has any effect.",
    .options =
        (const struct cli_option[]){
            {"password", NULL, "set a new password, from the terminal or a line of standard input"},
            {"as", "NEW", "name it NEW, if NAME is garbled or another character has it now"},
            {0},
        },
    .run = recover,
};
