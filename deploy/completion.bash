# shellcheck shell=bash
# Bash completion for kochab. It asks the program's own help for commands and flags.

_kochab_commands() {
    sed -En '/^(Commands|Verbs):$/,/^$/ s/^  ([a-z][a-z-]*) .*/\1/p' <<<"$1"
}

_kochab_flags() {
    sed -En 's/^  (-., )?(--[a-z0-9-]+).*/\2/p' <<<"$1"
}

_kochab() {
    local command=("${1/#\~\//$HOME/}") word help choices

    # Only words that the help lists are passed on, so nothing but help is ever run.
    help=$("${command[@]}" --help 2>/dev/null)
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        _kochab_commands "$help" | grep -qxF -e "$word" || break
        command+=("$word")
        help=$("${command[@]}" --help 2>/dev/null)
    done

    if [[ $2 == -* ]]; then
        choices=$(_kochab_flags "$help")
    else
        choices=$(_kochab_commands "$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$2")
}

complete -o default -F _kochab kochab
