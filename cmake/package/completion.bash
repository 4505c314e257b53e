# shellcheck shell=bash
# Completes assay and assay-opt from their own --help, so that it cannot fall out of date.

_assay() {
    local word=${COMP_WORDS[COMP_CWORD]} help=("$1") choices
    if [[ ${1##*/} == assay ]] && ((COMP_CWORD == 1)); then
        choices=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\).*/\1/p')
    elif [[ $word == -* ]]; then
        [[ ${1##*/} == assay ]] && help+=("${COMP_WORDS[1]}")
        choices=$("${help[@]}" --help 2>/dev/null | grep -oE '(^| )--?[A-Za-z][A-Za-z0-9-]*')
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _assay assay assay-opt
