#compdef warpgauge
# Completion of warpgauge for zsh. The program itself knows what may come next.

_warpgauge() {
    local line entry rest
    local -a whole unfinished
    for line in ${(f)"$(${~words[1]} completion next -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"}; do
        entry=${${line%%$'\t'*}//:/\\:}
        [[ $line != *$'\t'* ]] || entry+=:${line#*$'\t'}
        case ${line%%$'\t'*} in
        :*) rest=$line ;;
        *=) unfinished+=("$entry") ;;
        *) whole+=("$entry") ;;
        esac
    done
    (( $#whole + $#unfinished )) && _describe warpgauge whole -- unfinished -S '' && return
    case $rest in
    :files) compset -P '--[^=]#='; _files ;;
    :folders) compset -P '--[^=]#='; _files -/ ;;
    :program*) shift ${rest#* } words; (( CURRENT -= ${rest#* } )); _normal ;;
    *) return 1 ;;
    esac
}

# Loaded from $fpath, this file is the function's body; sourced, it has to register it.
if [[ $funcstack[1] == _warpgauge ]]; then
    _warpgauge "$@"
else
    compdef _warpgauge warpgauge
fi
