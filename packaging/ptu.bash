# Completion of ptu and ptu-tui. Commands, views and options come from the programs' own --help.

# Prints the first word of each entry under a heading of the help on standard input.
_ptu_entries() {
    sed -n "/^$1:/,/^\$/s/^  \([a-z][a-z-]*\).*/\1/p"
}

_ptu_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -d -- "$current"; compgen -f -X "!$1" -- "$current")
}

_ptu() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command=${COMP_WORDS[1]} help words i
    if [[ $1 == *ptu-tui ]]; then
        command=tui
        help=$("$1" --help 2>/dev/null)
    elif ((COMP_CWORD == 1)); then
        words="$("$1" --help 2>/dev/null | _ptu_entries Commands) --help --version"
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
        return
    else
        help=$("$1" help "$command" 2>/dev/null)
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        ((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$current")
        return
    done
    case $previous:$command:$current in
    -i:* | --input:*) _ptu_files '*.ptu'; return ;;
    -a:* | --analysis:*) words=$("$1" help collect | _ptu_entries Analyses) ;;
    --format:*) words='text csv json' ;;
    --color:*) words='auto always never' ;;
    --by:diff:*) words=$(sed -n 's/^Keys: --by //p' <<<"$help" | tr '|' ' ') ;;
    --by:*) words=$(sed -n "/^  ${COMP_WORDS[2]//[^a-z-]/} /{n;s/^ *--by //p}" <<<"$help" | tr '|' ' ') ;;
    *:-*) words=$(grep -oE -e '^  (-[a-zA-Z], )?--[a-z-]+' <<<"$help" | grep -oE -e '--.*') ;;
    report:report:*) words=$(_ptu_entries Views <<<"$help") ;;
    export:export:*) words='folded pprof trace html' ;;
    *:diff:* | *:tui:*) _ptu_files '*.ptu'; return ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _ptu ptu ptu-tui
