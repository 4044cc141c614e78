"""`pellucid completion`: a script that completes commands, flags and their values in bash or zsh."""

import argparse
from string import Template

from pellucid.cli.about import COMMANDS
from pellucid.cli.files import print_output
from pellucid.cli.help import flag_groups
from pellucid.pipeline.settings import Setting
from pellucid.spirv.environments import ENVIRONMENTS

ZSH_PREAMBLE = """\
(( $+functions[compdef] )) || { autoload -U compinit && compinit; }
autoload -U bashcompinit && bashcompinit
"""
# bash ends a word at `=` and zsh does not, so the script reads the line itself. File names are the fallback.
SCRIPT = Template("""\
_pellucid() {
    local line=$${COMP_LINE:0:$$COMP_POINT} command=opt offered= prefix=
    local word=$${line##* }
    [[ $${COMP_WORDS[0]} == *pellucid-opt ]] || command=$${COMP_WORDS[1]}
    if [[ $$COMP_CWORD == 1 && $${COMP_WORDS[0]} != *pellucid-opt ]]; then
        offered="$commands --help --version"
    elif [[ $$word == -*=* ]]; then
        case $${word%%=*} in
$choices
        esac
        [[ -z $$ZSH_VERSION ]] || prefix=$${word%%=*}=
        word=$${word#*=}
    elif [[ $$word == -* ]]; then
        case $$command in opt | pipeline | compile | run | check | reduce | explain) offered="$flags" ;; esac
        [[ $$command == opt ]] || offered="$$offered $$("$${COMP_WORDS[0]}" "$$command" --help 2>/dev/null |
            grep -oE -- '(^| )--?[a-z][-a-z]*')"
    elif [[ $$command == completion ]]; then
        offered="bash zsh"
    fi
    COMPREPLY=($$(compgen -P "$$prefix" -W "$$offered" -- "$$word"))
    [[ $${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
}
# zsh has no compopt, and would put a space after `=`.
complete -o default $${ZSH_VERSION:+-o} $${ZSH_VERSION:+nospace} -F _pellucid pellucid pellucid-opt
""")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "pellucid completion", description='Put `eval "$(pellucid completion bash)"` in ~/.bashrc, or the like for zsh.'
    )
    parser.add_argument("shell", choices=["bash", "zsh"])
    shell = parser.parse_args(arguments).shell
    print_output((ZSH_PREAMBLE if shell == "zsh" else "") + script())
    return 0


def script() -> str:
    flags = [setting for group in flag_groups().values() for setting in group]
    choices = {setting.flag: setting.argument.strip("[]<>").split("|") for setting in flags if "|" in setting.argument}
    choices["--target-env"] = list(ENVIRONMENTS)
    return SCRIPT.substitute(
        commands=" ".join(COMMANDS),
        flags=" ".join(map(beginning, flags)),
        choices="\n".join(f'            {flag}) offered="{" ".join(values)}" ;;' for flag, values in choices.items()),
    )


def beginning(setting: Setting) -> str:
    needs_value = setting.argument and not setting.argument.startswith("[") and len(setting.flag) > 2
    return f"{setting.flag}=" if needs_value else setting.flag
