# Completion of warpgauge for fish. The program itself knows what may come next.

function __warpgauge_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l option (string match -r -- '^--[^=]*=' "$typed")
    set -l value (string replace -r -- '^--[^=]*=' '' "$typed")
    for line in ($words[1] completion next -- $words[2..-1] "$typed" 2>/dev/null)
        switch $line
            case :files
                printf '%s\n' "$option"(__fish_complete_path "$value")
            case :folders
                printf '%s\n' "$option"(__fish_complete_directories "$value")
            case ':program *'
                set -l first (math 1 + (string split ' ' $line)[2])
                complete -C (string join ' ' -- (string escape -- $words[$first..]) "$typed")
            case '*'
                printf '%s\n' $line
        end
    end
end

complete -c warpgauge -f -a '(__warpgauge_complete)'
