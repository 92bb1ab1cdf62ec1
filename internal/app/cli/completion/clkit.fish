# Completion of clkit for fish: clkit completion fish >~/.config/fish/completions/clkit.fish
function __clkit_ask
    set -l words (commandline -opc)
    set -l current (commandline -ct | string unescape)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -e words[1]
    set -g __clkit_answer ($program __complete $words "$current" 2>/dev/null)
    contains -- "$__clkit_answer[1]" $argv
end
complete -c clkit -e
complete -c clkit -f
complete -c clkit -n '__clkit_ask words parts' -a '$__clkit_answer[2..]'
complete -c clkit -n '__clkit_ask files folders' -F
