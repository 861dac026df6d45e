# shellcheck shell=bash
# Completes tacet's commands, options and names by reading --help. In zsh, source it after bashcompinit.
_tacet() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=() help section='' words

  ((COMP_CWORD < 2)) || command=("${COMP_WORDS[1]}")
  if ((COMP_CWORD > 2)) && [[ ${COMP_WORDS[1]} =~ ^(sim|check|job|member)$ ]]; then command+=("${COMP_WORDS[2]}"); fi
  [[ $previous != --quorums ]] || command=(quorums)
  help=$("$1" "${command[@]}" --help 2>/dev/null) || return

  case $previous,$current in
    --format,*) words='table json csv' ;;
    --algorithm,*) section='^Algorithms' ;;
    --detector,*) words="auto $(sed -n 's/^Detectors: //p' <<<"$help")" ;;
    --transport,*) words='threads mpi tcp' ;;
    --kind,* | --quorums,*) section='^Kinds' ;;
    *,-*) words=$(grep '^  -' <<<"$help" | grep -oE -- '--[a-z][a-z-]*' | sort -u) ;;
    *) section='^(Subc|C)ommands:' ;;
  esac
  [[ -z $section ]] ||
    words=$(awk -v section="$section" '/^$/ { on = 0 } on && /^  [a-z]/ { print $1 } $0 ~ section { on = 1 }' <<<"$help")
  # shellcheck disable=SC2207 # These words have no spaces, and zsh has no mapfile.
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _tacet tacet
