#compdef clkit
# Completion of clkit for zsh. In ~/.zshrc, after compinit: eval "$(clkit completion zsh)"
# Or save it as _clkit in a folder of $fpath.
_clkit() {
    local -a lines choices
    local line
    lines=("${(@f)$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
    for line in "${(@)lines[2,-1]}"; do
        # _describe wants VALUE:MEANING, with the value's own colons escaped.
        choices+=("${${line%%$'\t'*}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}")
    done
    case $lines[1] in
    words) _describe clkit choices ;;
    parts) _describe clkit choices -S '' ;;
    files) compset -P '*='; _files ;;
    folders) compset -P '-*='; _files -/ ;;
    esac
}
if [[ $funcstack[1] == _clkit ]]; then
    _clkit "$@"
else
    compdef _clkit clkit
fi
