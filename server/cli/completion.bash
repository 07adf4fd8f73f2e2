# Bash completion for firebreak(1).
# shellcheck shell=bash

_firebreak() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
    local -A groups=([store]="plan move aside give verify backup restore recover" [bench]="load storm walk bystander rss levels alloc host replay compare report")
    local group=${groups[${COMP_WORDS[1]:-none}]:-}

    if ((COMP_CWORD == 1)); then
        choices="play serve ctl check cat compile import ${!groups[*]} --help --version"
    elif ((COMP_CWORD == 2)) && [[ $group ]]; then
        choices=$group
    elif [[ ${COMP_WORDS[1]} == ctl && $word != -* ]] &&
        [[ $previous == ctl || ${COMP_WORDS[COMP_CWORD - 2]} == -* && $previous != -* ]]; then
        choices="password who help mapinfo maps memory lag status swap reset reload characters announce kick ban unban shutdown"
    elif [[ $previous == --backend ]]; then
        choices="pool calloc jemalloc mimalloc tcmalloc"
    elif [[ $previous == --exclude ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -d -- "$word")
        return
    elif [[ $word == -* ]]; then
        # The program knows its own options best.
        choices=$("$1" "${COMP_WORDS[1]}" ${group:+"${COMP_WORDS[2]}"} --help 2>/dev/null |
            sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _firebreak firebreak
