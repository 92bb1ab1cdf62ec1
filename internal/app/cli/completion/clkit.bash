# Completion of clkit for bash. In ~/.bashrc: eval "$(clkit completion bash)"
_clkit() {
    local kind line
    COMPREPLY=()
    {
        read -r kind
        while IFS= read -r line; do COMPREPLY+=("${line%%$'\t'*}"); done
    } < <("${1/#\~/$HOME}" __complete_line "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
    case $kind in
    parts) compopt -o nospace ;;
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    esac 2>/dev/null # the bash of macOS has no compopt
    return 0
}
if type compopt >/dev/null 2>&1; then
    complete -F _clkit clkit
else
    complete -o default -F _clkit clkit
fi
