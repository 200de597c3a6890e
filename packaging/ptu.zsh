#compdef ptu ptu-tui
# Commands, views and options come from the programs' own --help.

local program=$words[1]
local -a entries

# Sets `entries` to NAME:DESCRIPTION for what stands under a heading in the output of a command.
_ptu_entries() {
    entries=(${(f)"$("${@:2}" 2>/dev/null |
        sed -n "/^$1:/,/^\$/s/^  \([a-z][a-z-]*\)\( FUNCTION\)\? *\(.*\)/\1:\3/p")"})
}

if [[ $service == ptu-tui ]]; then
    _arguments '*:experiment:_files -g "*.ptu"' --
    return
elif ((CURRENT == 2)); then
    _ptu_entries Commands $program --help
    _describe command entries
    return
fi

local command=$words[2] dashes=$words[(i)--]
if ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
fi

case $words[CURRENT-1]:$command:$PREFIX in
-i:* | --input:*) _files -g '*.ptu' ;;
-a:* | --analysis:*) _ptu_entries Analyses $program help collect; _describe analysis entries ;;
--format:*) compadd text csv json ;;
--color:*) compadd auto always never ;;
--by:diff:*) compadd -- ${(s:|:)"$($program help diff | sed -n 's/^Keys: --by //p')"} ;;
--by:*) compadd -- ${(s:|:)"$($program help report |
    sed -n "/^  ${words[3]//[^a-z-]/} /{n;s/^ *--by //p}")"} ;;
*:-*)
    entries=(${(f)"$($program help $command 2>/dev/null |
        sed -n 's/^  \(-[a-zA-Z], \)\?\(--[a-z-]*\)[^ ]* *\(.*\)/\2:\3/p')"})
    _describe option entries
    ;;
report:report:*) _ptu_entries Views $program help report; _describe view entries ;;
export:export:*) compadd folded pprof trace html ;;
*:diff:*) _files -g '*.ptu' ;;
*) _files ;;
esac
