# Completion of warpgauge for bash. The program itself knows what may come next.
# shellcheck shell=bash

_warpgauge() {
    # Not COMP_WORDS, which is also split at '=' and ':'.
    local typed=${COMP_LINE:0:COMP_POINT} words line name
    # shellcheck disable=SC2162 # a backslash keeps a space inside its word
    read -a words <<<"${typed}_"
    words[-1]=${words[-1]%_}
    local kept=${words[-1]%"$2"}
    COMPREPLY=()
    while IFS=$'\t' read -r line _; do
        case $line in
        :files) compopt -o default 2>/dev/null ;;
        :folders) compopt -o dirnames 2>/dev/null ;;
        :program*)
            compopt -o default 2>/dev/null
            if ((${line#* } == ${#words[@]} - 1)) && [[ $2 && $2 != */* ]]; then
                while IFS= read -r name; do COMPREPLY+=("$name"); done < <(compgen -c -- "$2")
            fi
            ;;
        *)
            COMPREPLY+=("${line#"$kept"}")
            [[ $line != *= ]] || compopt -o nospace 2>/dev/null
            ;;
        esac
    done < <("${words[0]/#\~/$HOME}" completion next -- "${words[@]:1}" 2>/dev/null)
}

complete -F _warpgauge warpgauge
