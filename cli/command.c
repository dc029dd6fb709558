#include "cli/command.h"

const Command *commands_find(const Command *commands, const char *name)
{
    for (const Command *command = commands; command->name; command++)
        if (g_str_equal(command->name, name))
            return command;
    return NULL;
}

void commands_print(const Command *commands, FILE *out)
{
    int width = 0;

    for (const Command *command = commands; command->name; command++)
        width = MAX(width, (int)strlen(command->name));
    for (const Command *command = commands; command->name; command++)
        fprintf(out, "  %-*s  %s\n", width, command->name, command->summary);
}

bool asks_for_help(const char *argument)
{
    return g_str_equal(argument, "--help") || g_str_equal(argument, "-h");
}
