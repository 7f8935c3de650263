# Bash completion for cgsweep and cgcorpus. Commands, flags and choices are read from --help.
# Helpers print one candidate a line, and use the locals of _cgsweep_complete.

_cgsweep_flags() {
    grep -oE -- '^ +(-., )?--[a-z-]+' <<<"$help" | grep -oE -- '--.*'
}

# Prints "VALUE DESCRIPTION" if the flag takes a value.
_cgsweep_describe() {
    [[ $1 =~ ^-[a-z-]+$ ]] &&
        sed -nE "s/^ +($1, --[a-z-]+|(-., )?$1)=([^ ]+) +/\3 /p" <<<"$help" | grep .
}

# A description such as "text, html or json (default: text)" or "Levels, of 0,1,2" is a list.
_cgsweep_choices() {
    local list
    list=$(sed -E 's/ \(default.*//; s/^.*, of //; s/, | or /,/g' <<<"$1")
    [[ $list == *' '* || $list != *,* ]] || tr , '\n' <<<"$list"
}

_cgsweep_targets() {
    local prefix
    prefix=$(dirname "$(readlink -f "$(command -v "$program")")")/..
    printf '%s\n' all native
    awk '$1 ~ /^(default|variant)$/ { sub(/:.*/, "", $2); print $2 }' \
        "$prefix/share/cgsweep/targets.conf"
}

# A shared Redis may be far away or down, and must not hold up the prompt.
_cgsweep_bugs() {
    timeout 2 "$program" "${store[@]}" bugs --all | grep -oE '^[0-9a-f]{6,}'
}

# _cgsweep_values FLAG VALUE DESCRIPTION
_cgsweep_values() {
    case $1:$2 in
    --llvm:*) compgen -c llc- | sed -nE 's/^llc-(1[5-9]|[2-9][0-9])$/\1/p' ;;
    --target:*) _cgsweep_targets ;;
    --grow:*) echo rest ;;
    --merge:*) _cgsweep_bugs ;;
    *:[[:lower:]]*) tr '|' '\n' <<<"$2" ;;
    *:LIST) _cgsweep_choices "$3" | while read -r; do echo "${word%"${word##*,}"}$REPLY"; done ;;
    *) _cgsweep_choices "$3" ;;
    esac
}

# The usage line tells what comes first after a command.
_cgsweep_operands() {
    local first
    if [[ $program == *cgcorpus && -z $verb ]]; then
        sed -nE 's/^  ([a-z]+) .*/\1/p' <<<"$verbs"
    elif [ "$operands" = 0 ]; then
        first=$(sed -nE "2s/.*\] $verb \(?([^ ]+).*/\1/p" <<<"$help")
        case $first in
        ID | ID... | '[ID...]') _cgsweep_bugs ;;
        *'|'*) tr '|' '\n' <<<"$first" ;;
        esac
    fi
}

# Reads the words before the cursor. Bash splits --flag=value, and a URL, at = and :.
_cgsweep_read_line() {
    local at words=() pending
    for ((at = 1; at <= COMP_CWORD; at++)); do
        if ((at > 1)) && [[ ${COMP_WORDS[at]} == [=:] || ${COMP_WORDS[at - 1]} == [=:] ]]; then
            words[-1]+=${COMP_WORDS[at]}
        else
            words+=("${COMP_WORDS[at]}")
        fi
    done
    word=${words[-1]}
    for pending in "${words[@]:0:${#words[@]}-1}"; do
        if [ -n "$flag" ]; then
            [[ ! $flag =~ ^--(config|state|redis|redis-ca|namespace)$ ]] ||
                store+=("$flag" "${pending/#\~/$HOME}")
            flag=
        elif [[ $pending == -* ]]; then
            [[ ! $pending =~ ^--(config|state|redis|redis-ca|namespace)= ]] || store+=("$pending")
            ! _cgsweep_describe "$pending" >/dev/null || flag=$pending
        elif [[ $program == *cgcorpus && -z $verb && $pending =~ ^[a-z]+$ ]]; then
            verb=$pending
            help=$("$program" "$verb" --help)
        else
            operands=$((operands + 1))
        fi
    done
    if [[ $word == --*=* ]]; then
        flag=${word%%=*}
        word=${word#*=}
    fi
}

_cgsweep_candidates() {
    local value description
    if [ -n "$flag" ]; then
        read -r value description < <(_cgsweep_describe "$flag")
        _cgsweep_values "$flag" "$value" "$description"
    elif [[ $word == -* ]]; then
        _cgsweep_flags
    else
        _cgsweep_operands
    fi
}

# With no candidate, bash completes file names.
_cgsweep_complete() {
    local program=${1/#\~/$HOME} help verbs verb='' flag='' word operands=0 store=() candidate
    COMPREPLY=()
    help=$("$program" --help) || return
    if [[ $program == *cgcorpus ]]; then
        verbs=$help
        # The flags that may stand before a command are all that `restore` has.
        help=$("$program" restore --help)
    fi
    _cgsweep_read_line
    while read -r candidate; do
        [[ $candidate != "$word"* ]] || COMPREPLY+=("$candidate")
    done < <(_cgsweep_candidates | sort -u)
} 2>/dev/null

complete -o default -F _cgsweep_complete cgsweep cgcorpus
